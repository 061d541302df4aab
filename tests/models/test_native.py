"""The readers of native calls, and the JSON action of a template without tools."""

import json
import random

import pytest
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from graphs.planner.vocabulary import schemas
from models.calls import format_calls
from models.native.action import NUDGE, describe_tools, read_action
from models.native.forms import read_reply
from tests.models.families import OPEN_REPLY
from tests.models.schemas import TOOLS

ACTION = '{"tool": "ci", "arguments": {"number": 415}}'
QUESTION = [SystemMessage("Choose the calls."), HumanMessage("is 415 green?")]
PIECES = [*"ab 7\n\t\"'\\{}[]()<>=,:é𝄞", "null", "True", "</", "\x00"]


def as_json(name, arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


def as_xml(name, arguments):
    written = {k: v if isinstance(v, str) else json.dumps(v) for k, v in arguments.items()}
    given = "".join(f"<parameter={key}>\n{text}\n</parameter>\n" for key, text in written.items())
    return f"<tool_call>\n<function={name}>\n{given}</function>\n</tool_call>"


def as_python(name, arguments):
    given = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    return f"<|tool_call_start|>[{name}({given})]<|tool_call_end|>"


def as_action(name, arguments):
    return f"```json\n{json.dumps({'tool': name, 'arguments': arguments})}\n```"


FORMS = [as_json, as_xml, as_python, as_action]


def read(form, text):
    return read_action(text) if form is as_action else read_reply(text, TOOLS)


def random_call(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(8)))

    name, arguments = rng.choice(
        [
            ("list", {"author": [text(), text()], "about": text(), "mine": rng.random() < 0.5}),
            ("ci", {"number": rng.randrange(-9, 999), "job": text()}),
            ("diff", {"numbers": rng.sample(range(99), rng.randrange(3)), "file": text()}),
        ]
    )
    return name, dict(rng.sample(list(arguments.items()), rng.randrange(len(arguments) + 1)))


@pytest.mark.parametrize("form", FORMS)
def test_any_call_is_read_back(form):
    rng = random.Random(0)
    for _ in range(500):
        call = random_call(rng)
        reading = read(form, form(*call))
        assert [(each["name"], each["args"]) for each in reading.calls] == [call]
        assert (reading.text, reading.invalid) == ("", [])


@pytest.mark.filterwarnings("ignore:.*invalid .*(escape|literal)")
@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_call_is_read_or_reported_and_never_lost(form):
    rng = random.Random(1)
    for _ in range(1500):
        text = form(*random_call(rng))
        start = rng.randrange(text.find(">") + 1, len(text))
        noise = "".join(rng.choices(PIECES, k=rng.randrange(3)))
        reading = read(form, text[:start] + noise + text[start + rng.choice([0, 1, 5, 999]) :])
        assert reading.calls or reading.invalid
        json.dumps(reading.calls, allow_nan=False, ensure_ascii=False).encode()
        assert all(each["id"] and each["error"] for each in reading.invalid)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        (
            "<|tool_call_start|>[ci(415), list(label=bug, mine=true)]",
            "ci(415) list(label=bug, mine=true)",
        ),
        ('<tool_call>[{"name": "help"}, {"name": "ci", "number": 4}]', "help() ci(4)"),
        ('<tool_call>{"name": "ci", "arguments": "{\\"number\\": 4}"}', "ci(4)"),
        ('<tool_call>{"name": "help"}\n<tool_call>{"name": "unknown"}', "help() unknown()"),
        (as_xml("list", {"author": "tom", "mine": "True"}), "list(author=tom, mine=true)"),
    ],
)
def test_slips_that_leave_no_doubt_are_forgiven(text, calls):
    assert format_calls(read_reply(text, TOOLS).calls, TOOLS) == calls


@pytest.mark.parametrize(
    "body",
    [
        "ci(number=1 + 1)",
        "ci(**{'number': 1})",
        "ci(1, number=2)",
        "ci(job=b'x')",
        "ci(job='\\ud83d')",
        "ci(number=1e999)",
        "list('tom')",
        "os.getcwd()",
        pytest.param("[" * 5000, id="deep"),
        "",
    ],
)
def test_only_literals_are_arguments(body):
    reading = read_reply(f"<|tool_call_start|>[{body}]<|tool_call_end|>", TOOLS)
    assert (reading.calls, len(reading.invalid)) == ([], 1)


def test_a_pythonic_call_is_never_run(tmp_path):
    target = tmp_path / "touched"
    assert read_reply(f"<|tool_call_start|>[ci(job=open({str(target)!r}, 'w'))]", TOOLS).invalid
    assert not target.exists()


def test_a_good_call_survives_a_bad_one_beside_it():
    reading = read_reply('<tool_call>{"name": "ci", </tool_call>' + as_json("help", {}), TOOLS)
    assert [each["name"] for each in (*reading.calls, *reading.invalid)] == ["help", "ci"]


def test_shared_arguments_are_described_once():
    text = describe_tools(schemas())
    assert text.count("opened_within") == 1
    assert len(text) < len(json.dumps(schemas())) / 4


@pytest.mark.parametrize("slip", ["Let me look.", '{"tool": "ci", "arguments": {'])
async def test_a_bad_action_gets_one_nudge(slip, puppet_of):
    chat, puppet = puppet_of("smollm2")
    planner = chat.bind_tools(TOOLS, max_calls=1, drafts=[])
    puppet.lines = {f"{NUDGE}<|im_end|>\n{OPEN_REPLY}": ACTION, OPEN_REPLY: slip}
    assert format_calls((await planner.ainvoke(QUESTION)).tool_calls, TOOLS) == "ci(415)"

    puppet.lines = {OPEN_REPLY: slip}
    reply = await planner.ainvoke(QUESTION)
    assert (reply.text, [each["args"] for each in reply.invalid_tool_calls]) == ("", [slip])
    assert puppet.has_read.count(NUDGE) == 1


@pytest.mark.parametrize("ending", ["Done.", '{"answer": "Done."}'])
async def test_actions_take_several_rounds(ending, puppet_of):
    chat, puppet = puppet_of("smollm2")
    puppet.lines = {OPEN_REPLY: f'{ACTION}\nResult: {{"invented": true}}'}
    first = await chat.bind_tools(TOOLS).ainvoke(QUESTION)
    [call] = first.tool_calls
    puppet.lines = {OPEN_REPLY: ending}
    result = ToolMessage("It failed.", tool_call_id=call["id"])
    last = await chat.bind_tools(TOOLS).ainvoke([*QUESTION, first, result])
    assert (last.text, last.tool_calls, last.invalid_tool_calls) == ("Done.", [], [])
    assert f"{ACTION}<|im_end|>\n<|im_start|>user\nResult: It failed." in puppet.has_read
    assert "Looks up diff." in puppet.has_read
    assert NUDGE not in puppet.has_read
