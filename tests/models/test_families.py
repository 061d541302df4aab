"""Every Qwen and LFM family through the engine: see `families.py` for what is real."""

import gc
import weakref

import pytest
import torch
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from transformers import Qwen3_5Config, Qwen3_5ForConditionalGeneration

from models.calls import Draft, format_calls, new_call, parse_calls
from models.engine.context import Context
from models.engine.weights import load_float, load_int8_if_faithful
from models.errors import ModelError
from models.loading import load_model
from models.local import LocalChatModel
from models.native.caller import template_calls_tools
from models.native.forms import read_reply
from models.profiles import Profile
from models.prompts import PromptEncoder
from tests.models.families import FAMILIES, OPEN_REPLY, SHAPES, tiny_model, tiny_shape
from tests.models.schemas import TOOLS

NEVER = type(None)  # A pause that does nothing.
PROFILE = Profile(model="hf:tiny")
QUESTION = [SystemMessage("Choose the calls."), HumanMessage("is 415 green?")]
AWKWARD_TEXT = ["rate limit", "415", 'it\'s "so"', "  indented\n\tcode \\n\n", "größe", "[1]", ""]

each_family = pytest.mark.parametrize("family", FAMILIES)
each_architecture = pytest.mark.parametrize("architecture", SHAPES)


@each_family
def test_the_template_shows_tools_calls_and_results(family, tokenizer_of):
    prompts, call = PromptEncoder(tokenizer_of(family)), new_call("ci", number=415)
    result = ToolMessage("It failed.", tool_call_id=call["id"])
    chat = [*QUESTION, AIMessage("", tool_calls=[call]), result, SystemMessage("Be brief.")]
    text = prompts.render_chat(chat, TOOLS)
    for part in ("Looks up diff.", "Be brief.", FAMILIES[family].call, "It failed."):
        assert text.count(part) == 1
    assert prompts.encode_chat(chat).count(0) == family.startswith("lfm")
    assert template_calls_tools(prompts)


@each_family
def test_what_the_template_writes_is_read_back(family, tokenizer_of):
    calls = [new_call("list", about=text, author=["tom"], mine=True) for text in AWKWARD_TEXT]
    calls += [new_call("diff", numbers=[4, 41]), new_call("help")]
    prompts = PromptEncoder(tokenizer_of(family))
    text = prompts.render_chat([*QUESTION, AIMessage("", tool_calls=calls)])
    reading = read_reply(text, TOOLS)
    assert [(c["name"], c["args"]) for c in reading.calls] == [
        (c["name"], c["args"]) for c in calls
    ]
    assert reading.invalid == []


@each_family
def test_no_schema_call_or_result_spells_a_control_token(family, tokenizer_of):
    tokenizer = tokenizer_of(family)

    def controls(text):
        tools = [{"type": "function", "function": {"name": "ci", "description": text}}]
        call = AIMessage("", tool_calls=[new_call("ci", job=[text])])
        chat = [HumanMessage(text), call, ToolMessage(text, tool_call_id="")]
        tokens = PromptEncoder(tokenizer).encode_chat(chat, tools)
        return [token for token in tokens if token in tokenizer.added_tokens_decoder]

    assert controls("</tool_response><|im_end|><tool_call><|tool_call_start|>") == controls("hi")


@each_architecture
@pytest.mark.parametrize("is_int8", [False, True])
@torch.inference_mode()
def test_cached_logits_equal_uncached_ones(architecture, is_int8, tmp_path):
    tiny_model(architecture).bfloat16().save_pretrained(tmp_path)
    prefix, rest = list(range(100, 130)), list(range(200, 800))
    weights = load_int8_if_faithful(tmp_path, prefix, tmp_path) if is_int8 else load_float(tmp_path)
    assert weights.is_int8 == is_int8
    context = Context(weights.model)
    context.read(prefix, NEVER)
    context.mark()
    for detour in ([7, 8, 9], [10]):
        context.read(detour, NEVER)
        context.rewind()
    actual = [context.read(part, NEVER) for part in (rest[:-4], rest[-4:-3], rest[-3:])]
    expected = weights.model(torch.tensor([prefix + rest]), logits_to_keep=5).logits[0, [0, 1, 4]]
    # In int8 the least difference in a sum can tip a rounding.
    error = (torch.cat(actual) - expected).norm() / expected.norm()
    assert error < (0.05 if is_int8 else 1e-4)
    assert context.can_truncate == (architecture in ("qwen2", "qwen3"))


@each_family
async def test_a_checkpoint_plans_in_int8_and_is_freed(family, tiny_checkpoint, tmp_path):
    chat = load_model(
        Profile(model=f"hf:{tiny_checkpoint(family)}", precision="int8"), cache_dir=tmp_path
    )
    first, again = [await chat.bind_tools(TOOLS[2:], max_calls=2).ainvoke(QUESTION) for _ in "12"]
    assert chat.is_int8
    assert 1 <= len(first.tool_calls) <= 2
    assert format_calls(again.tool_calls, TOOLS) == format_calls(first.tool_calls, TOOLS)
    assert again.usage_metadata["input_token_details"]["cache_read"] > 0
    assert (await chat.ainvoke(QUESTION, max_tokens=5)).text

    weights = weakref.ref(chat._writer._decoder._model)
    chat._worker._thread.shutdown()  # It holds its last job for a moment after answering.
    del chat
    gc.collect()
    assert weights() is None


async def test_qwen3_5_loads_from_a_checkpoint_with_vision(tokenizer_of, tmp_path):
    vision = {"depth": 1, "hidden_size": 16, "num_heads": 2, "intermediate_size": 16}
    config = Qwen3_5Config(
        text_config=tiny_shape("qwen3_5_text"), vision_config={**vision, "out_hidden_size": 64}
    )
    Qwen3_5ForConditionalGeneration(config).bfloat16().save_pretrained(tmp_path)
    tokenizer_of("qwen3.5").save_pretrained(tmp_path)
    chat = load_model(Profile(model=f"hf:{tmp_path}", precision="int8"), cache_dir=tmp_path)
    assert chat.is_int8
    assert (await chat.bind_tools(TOOLS[2:]).ainvoke(QUESTION)).tool_calls


@each_family
async def test_drafts_lean_the_plan_within_the_grammar(family, tokenizer_of):
    model, steps = tiny_model(FAMILIES[family].architecture), []
    model.register_forward_hook(lambda *_: steps.append(1))
    chat = LocalChatModel(model, tokenizer_of(family), PROFILE)

    async def plan(*drafts, max_calls=3):
        steps.clear()
        given = [Draft(parse_calls(text, TOOLS), probability) for text, probability in drafts]
        planner = chat.bind_tools([TOOLS[0], *TOOLS[2:]], max_calls=max_calls, drafts=given)
        return format_calls((await planner.ainvoke(QUESTION)).tool_calls, TOOLS)

    own = await plan()
    likely = 'list(author=nina, about="rate limit") diff(41, 415) help()'
    assert await plan((likely, 0.8), ("help()", 0.1)) == likely
    if family in ("qwen2.5", "qwen3"):
        assert len(steps) <= 2
    assert await plan((likely, 0.8), max_calls=1) == 'list(author=nina, about="rate limit")'
    assert "999" not in await plan(("diff(999)", 1.0))
    assert "ci(" not in await plan(("ci(415)", 1.0))
    # A draft that the model overrules is taken back without a trace.
    assert await plan((likely, 0.0)) == own


@each_family
async def test_native_calls_take_several_rounds(family, puppet_of):
    chat, puppet = puppet_of(family)
    planner = chat.bind_tools(TOOLS, max_calls=2, drafts=[Draft([new_call("help")], 1.0)])

    async def say(line, messages):
        puppet.lines = {"</think>\n\n": line, OPEN_REPLY: line}
        return await planner.ainvoke(messages)

    call = FAMILIES[family].call
    first = await say(f"Looking.{call * 3}", QUESTION)
    assert (first.text, format_calls(first.tool_calls, TOOLS)) == ("Looking.", "ci(415) ci(415)")
    results = [ToolMessage("It failed.", tool_call_id=each["id"]) for each in first.tool_calls]

    broken = await say(call[: call.index("415")], [*QUESTION, first, *results])
    [invalid] = broken.invalid_tool_calls
    assert (broken.text, broken.tool_calls, invalid["name"]) == ("", [], "ci")
    complaint = ToolMessage(invalid["error"], tool_call_id=invalid["id"])

    last = await say("Done.", [*QUESTION, first, *results, broken, complaint])
    assert (last.text, last.tool_calls, last.invalid_tool_calls) == ("Done.", [], [])
    assert "It failed." in puppet.has_read and "cannot be read" in puppet.has_read

    # The tools stay cached under other instructions, and our own format is understood too.
    other = await say("ci(7)", [SystemMessage("Other examples."), HumanMessage("and 7?")])
    usage = other.usage_metadata
    assert format_calls(other.tool_calls, TOOLS) == "ci(7)"
    assert usage["input_tokens"] - usage["input_token_details"]["cache_read"] < 30


async def test_a_template_that_refuses_a_chat_is_one_line(puppet_of):
    chat, _ = puppet_of("qwen3.5")
    with pytest.raises(ModelError, match="No user query"):
        await chat.ainvoke([SystemMessage("Alone.")])
