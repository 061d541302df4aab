import pytest

from models.calls import format_calls
from models.thinking import without_thinking
from tests.models.families import FAMILIES, OPEN_REPLY
from tests.models.schemas import TOOLS

CLOSED = "</think>\n\n"
# Qwen3 opens its own thought, the next two find it open, and SmolLM2 has no tokens for the tags.
THINKERS = ["qwen3", "qwen3.5", "lfm2.5-2.6b", "smollm2"]


def thinking(thought, answer):
    return {
        CLOSED: answer,
        "<think>\n": thought,
        "<think>": f"\n{thought}",
        OPEN_REPLY: f"<think>\n{thought}",
    }


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<think>hm</think>\nYes.", "Yes."),
        ("hm</think>Yes.", "Yes."),
        ("<think>hm", ""),
        ("Yes.<think>hm", "Yes."),
        ("<think>a</think><think>b</think>Yes.", "Yes."),
    ],
)
def test_thoughts_are_removed(text, shown):
    assert without_thinking(text) == shown


@pytest.mark.parametrize("family", THINKERS)
@pytest.mark.parametrize(
    "thought", [f"A secret.{CLOSED}", "A secret." * 99, "A secret."], ids=["ends", "long", "stops"]
)
async def test_an_answer_follows_any_thought(family, thought, puppet_of):
    chat, puppet = puppet_of(family, thinking=True, thinking_tokens=20)
    puppet.lines = thinking(thought, "It passed.")
    reply = await chat.ainvoke("Did it pass?", max_tokens=8)
    assert (reply.text, reply.response_metadata["finish_reason"]) == ("It passed.", "stop")
    assert "A secret." in puppet.has_read
    # What follows the answer is a rejected draft.
    assert puppet.has_read.partition("It passed")[0].count("</think>") == 1
    assert reply.usage_metadata["output_tokens"] < 20 + 20


@pytest.mark.parametrize("family", THINKERS)
async def test_without_thinking_a_thought_is_closed_at_once(family, puppet_of):
    chat, puppet = puppet_of(family)
    puppet.lines = thinking("A secret.", "It passed.")
    assert (await chat.ainvoke("Did it pass?")).text == "It passed."
    assert "secret" not in puppet.has_read


async def test_thinking_leaves_the_answer_room_in_the_context(puppet_of):
    chat, puppet = puppet_of("qwen3", thinking=True, context=60)
    puppet.lines = thinking("A secret." * 99, "It passed.")
    assert (await chat.ainvoke("Did it pass?", max_tokens=8)).text == "It passed."


@pytest.mark.parametrize("family", THINKERS[:3])
async def test_a_call_within_a_thought_is_not_made(family, puppet_of):
    chat, puppet = puppet_of(family, thinking=True)
    call = FAMILIES[family].call
    puppet.lines = thinking(call.replace("415", "7") + CLOSED, call)
    reply = await chat.bind_tools(TOOLS).ainvoke("is 415 green?")
    assert (reply.text, format_calls(reply.tool_calls, TOOLS)) == ("", "ci(415)")
