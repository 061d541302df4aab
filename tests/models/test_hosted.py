"""The providers' real clients against a loopback server."""

import json
import socket
import time

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from graphs.planner.vocabulary import CALLS, schemas
from models.calls import Draft, format_calls, new_call
from models.errors import ModelError, PromptTooLong
from models.loading import load_model
from models.native.forms import invalid_call
from models.profiles import Profile
from tests.models.api_server import Refusal
from tests.models.providers import PROVIDERS, SIGNATURE, connect, reply
from tests.models.schemas import TOOLS

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
each_own_server = pytest.mark.parametrize("provider", ["openai", "ollama"])


def builds(*numbers):
    return [("ci", {"number": number}) for number in numbers]


@each_provider
async def test_tools_bind_as_they_do_locally(provider, server, caplog):
    server.replies = [reply(provider, "", *builds(4, 5, 6))]
    earlier, malformed = new_call("ci", number=1), invalid_call("ci(", "it ends early")
    messages = [
        HumanMessage("build of 1"),
        AIMessage("", tool_calls=[earlier], invalid_tool_calls=[malformed]),
        ToolMessage("It passed.", tool_call_id=earlier["id"]),
        ToolMessage(malformed["error"], tool_call_id=malformed["id"]),
        SystemMessage("Late instructions."),
        HumanMessage("builds of 4 to 6"),
    ]
    chat = connect(provider, server.url).bind_tools(TOOLS, max_calls=2)
    answer = await chat.ainvoke(messages, drafts=[Draft([earlier], 1.0)])
    assert format_calls(answer.tool_calls, TOOLS) == "ci(4) ci(5)"
    assert len({call["id"] for call in answer.tool_calls} - {"0"}) == 2
    sent = json.dumps(server.bodies[-1])
    assert all(part in sent for part in ("Late instructions.", "415", "it ends early"))
    assert not any(part in sent for part in ("x-positional", "max_calls", "drafts", "ci(", "team"))
    assert caplog.text == ""


@each_provider
@pytest.mark.parametrize("words", [None, [], ["tom", "415", "c++"]])
async def test_the_planners_schemas_pass(provider, words, server, caplog):
    server.replies = [reply(provider, "", ("ci", {"pr": "415"}))]
    answer = await connect(provider, server.url).bind_tools(schemas(words)).ainvoke("415?")
    assert answer.tool_calls[0]["args"] == {"pr": "415"}
    tools = server.bodies[0]["tools"]
    sent = tools[0].get("functionDeclarations") or [tool["function"] for tool in tools]
    assert [function["name"] for function in sent] == list(CALLS)
    assert "failed" in sent[0]["parameters"]["properties"]["not_ci"]["items"]["enum"]
    assert not any(part in json.dumps(sent) for part in ('"x-', '"enum": []'))
    assert provider != "google_genai" or '"properties": {}' not in json.dumps(sent)
    assert caplog.text == ""


async def test_gemini_gets_its_signatures_back_and_no_other_provider_does(server):
    server.replies = [reply("google_genai", "", *builds(4, 5)), reply("google_genai", "Done.")]
    gemini, question = connect("google_genai", server.url).bind_tools(TOOLS), HumanMessage("4, 5?")
    first = await gemini.ainvoke([question])
    results = [ToolMessage(f"ok {c['args']}", tool_call_id=c["id"]) for c in first.tool_calls]
    last = await gemini.ainvoke([question, first, *results])
    _, calls, answers = (content["parts"] for content in server.bodies[-1]["contents"])
    assert [part.get("thoughtSignature") for part in calls] == [SIGNATURE, None]
    assert ["4" in str(answers[0]), "5" in str(answers[1])] == [True, True]

    for provider in ("openai", "ollama"):
        server.replies = [reply(provider, "Yes.")]
        await connect(provider, server.url).ainvoke([question, first, *results, last, question])
        assert SIGNATURE not in json.dumps(server.bodies[-1])


@pytest.mark.parametrize(
    ("provider", "fields", "sent"),
    [
        ("google_genai", {}, '"maxOutputTokens": 4146'),
        ("google_genai", {"thinking": False}, '"LOW"'),
        ("openai", {}, '"max_tokens": 4146'),
        ("openai", {"thinking": False}, '"chat_template_kwargs": {"enable_thinking": false}'),
        ("ollama", {}, '"num_ctx": 17696, "num_predict": 562'),
        ("ollama", {}, '"think": false'),
        ("ollama", {"context": 9000}, '"num_ctx": 9000'),
    ],
)
async def test_limits_are_translated(provider, fields, sent, server):
    server.replies = [reply(provider, "It adds.")]
    await connect(provider, server.url, **fields).ainvoke("Summarise.", max_tokens=50)
    assert sent in json.dumps(server.bodies[-1])


@each_provider
async def test_a_cut_answer_says_so(provider, server):
    server.replies = [reply(provider, "It adds", cut=True)]
    answer = await connect(provider, server.url, thinking_tokens=0).ainvoke("Summarise.")
    assert (answer.text, answer.response_metadata["finish_reason"]) == ("It adds", "length")


@each_own_server
@pytest.mark.parametrize("key", ["reasoning", "reasoning_content"])
async def test_an_answer_that_is_cut_after_a_thought_is_kept(provider, key, server):
    server.replies = [body := reply(provider, "It adds", cut=True)]
    body.get("choices", [body])[0]["message"] |= {key: "secret", "thinking": "secret"}
    answer = await connect(provider, server.url, thinking=True).ainvoke("Summarise.")
    assert (answer.text, len(server.bodies)) == ("It adds", 1)
    assert "secret" not in repr(answer)


async def test_a_proxy_gets_the_limit_under_the_name_that_it_asks_for(server):
    refusal = Refusal(400, {"message": "Use 'max_completion_tokens' instead."})
    server.replies = [refusal, reply("openai", "Hi.")]
    assert (await connect("openai", server.url).ainvoke("Hello")).text == "Hi."
    limits = [[key for key in body if key.startswith("max_")] for body in server.bodies]
    assert limits == [["max_tokens"], ["max_completion_tokens"]]


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [(None, True), ("https://eu.api.openai.com/v1", True), ("http://127.0.0.1:1/v1", False)],
)
def test_openai_is_told_from_its_imitators(url, is_openai, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_BASE", raising=False)
    profile = Profile(model="openai:m", base_url=url)
    chat = load_model(profile, cache_dir=tmp_path, openai_api_key="key")
    assert chat.use_responses_api == is_openai


async def test_openai_itself_is_asked_for_responses_that_it_does_not_store(server, monkeypatch):
    def response(item, **fields):
        return {"id": "resp_1", "model": "m", "status": "completed", "output": [item], **fields}

    def message(**part):
        return {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}

    monkeypatch.setattr("models.hosted.openai._OPENAI_URL", server.url)
    call = {"type": "function_call", "call_id": "0", "name": "ci", "arguments": '{"number": 4}'}
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    server.replies = [
        response(call),
        response(message(type="output_text", text="It", annotations=[]), **cut),
        response(message(type="refusal", refusal="No.")),
    ]
    chat = connect("openai", server.url, thinking=True).bind_tools(TOOLS, tool_choice="any")
    first = await chat.ainvoke("4?", max_tokens=50)
    assert (first.content, format_calls(first.tool_calls, TOOLS)) == ("", "ci(4)")
    sent = server.bodies[0]
    assert (server.paths, sent["store"], sent["max_output_tokens"]) == (["/responses"], False, 4146)
    assert (sent["reasoning"], sent["tools"][0]["strict"]) == ({"effort": "high"}, False)

    call_id = first.tool_calls[0]["id"]
    last = await chat.ainvoke(["4?", first, ToolMessage("ok", tool_call_id=call_id)])
    assert [item["call_id"] for item in server.bodies[1]["input"][-2:]] == [call_id] * 2
    assert (last.text, last.response_metadata["finish_reason"]) == ("It", "length")
    with pytest.raises(ModelError, match="refusal"):
        await chat.ainvoke("4?")


async def test_a_server_that_drops_the_tools_is_found_out(server):
    planner = connect("openai", server.url).bind_tools(schemas())
    server.replies = [
        {**reply("openai", "No."), "usage": {"prompt_tokens": count, "completion_tokens": 2}}
        for count in (6000, 500)
    ]
    assert (await planner.ainvoke("415?")).text == "No."
    with pytest.raises(ModelError, match="not shown the tools"):
        await planner.ainvoke("415?")


async def test_ollama_is_sent_no_more_than_its_context_holds(server):
    with pytest.raises(PromptTooLong, match="raise the profile's context"):
        await connect("ollama", server.url, context=4096).bind_tools(schemas()).ainvoke("415?")
    assert server.bodies == []


@each_own_server
@pytest.mark.parametrize(
    ("text", "apart"),
    [("<think>secret</think>Yes.", ""), ("secret</think>\n\nYes.", ""), ("Yes.", "secret")],
)
async def test_thoughts_are_left_out(provider, text, apart, server):
    server.replies = [body := reply(provider, text)]
    body.get("choices", [body])[0]["message"] |= {"thinking": apart, "reasoning_content": apart}
    answer = await connect(provider, server.url, thinking=True).ainvoke("Did it pass?")
    assert answer.text == "Yes."
    assert "secret" not in repr(answer)


@each_own_server
@pytest.mark.parametrize("text", ["<think>secret", "secret", ""])
async def test_a_thought_that_uses_up_its_budget_is_followed_by_an_answer(provider, text, server):
    chat = connect(provider, server.url, thinking=True)
    server.replies = [reply(provider, text, cut=True), reply(provider, "Yes.")]
    assert (await chat.ainvoke("Did it pass?")).text == "Yes."
    switches = [body.get("chat_template_kwargs", body) for body in server.bodies]
    assert [each.get("think", each.get("enable_thinking")) for each in switches] == [True, False]

    server.replies = [reply(provider, text, cut=True)]
    with pytest.raises(ModelError, match="raise thinking_tokens"):
        await chat.ainvoke("Did it pass?")


@each_provider
async def test_a_refused_request_is_one_line(provider, server):
    server.replies = [Refusal(403, {"message": "bad key"})]
    with pytest.raises(ModelError, match=r"^[^\n]*bad key[^\n]*: check [^\n]*$"):
        await connect(provider, server.url).ainvoke("Hello")
    assert len(server.bodies) == 1


@each_provider
@pytest.mark.parametrize(("status", "remedy"), [(429, "rate limit"), (503, "check")])
async def test_a_busy_server_gets_three_attempts(provider, status, remedy, server):
    chat = connect(provider, server.url)
    server.replies = [Refusal(status), Refusal(status), reply(provider, "Hi."), Refusal(status)]
    assert (await chat.ainvoke("Hello")).text == "Hi."
    with pytest.raises(ModelError, match=remedy):
        await chat.ainvoke("Hello")
    assert len(server.bodies) == 6


@pytest.mark.parametrize("provider", ["google_genai", "openai"])
async def test_a_short_wait_is_kept_and_a_long_one_refused(provider, server):
    def asking(seconds):
        if provider == "openai":
            return Refusal(429, headers={"Retry-After": str(seconds)})
        return Refusal(429, {"details": [{"retryDelay": f"{seconds}s"}]})

    chat = connect(provider, server.url)
    server.replies, start = [asking(0.4), asking(600)], time.monotonic()
    with pytest.raises(ModelError, match="rate limit"):
        await chat.ainvoke("Hello")
    assert time.monotonic() - start >= 0.4
    assert len(server.bodies) == 2


@each_provider
async def test_a_silent_server_is_given_up_on(provider, server):
    server.hangs = True
    with pytest.raises(ModelError, match="no reply in time"):
        await connect(provider, server.url, timeout_seconds=0.2).ainvoke("Hello")
    assert len(server.bodies) <= 1


@each_provider
@pytest.mark.usefixtures("server")
async def test_a_server_that_is_down_fails_the_question_and_not_the_start(provider):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        chat = connect(provider, f"http://127.0.0.1:{deaf.getsockname()[1]}", timeout_seconds=10)
        with pytest.raises(ModelError):
            await chat.ainvoke("Hello")


@each_provider
async def test_silence_is_an_error_except_after_results(provider, server):
    chat, call = connect(provider, server.url), new_call("help")
    for nothing in ({}, reply(provider)):
        server.replies = [nothing]
        with pytest.raises(ModelError):
            await chat.ainvoke("Hello")
    turn = ["Hello", AIMessage("", tool_calls=[call]), ToolMessage("ok", tool_call_id=call["id"])]
    assert (await chat.ainvoke(turn)).text == ""


@pytest.mark.parametrize(
    "blocked",
    [
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]},
        {"candidates": [{"finishReason": "RECITATION", "content": {"parts": [{"text": "It"}]}}]},
        {"candidates": [{"finishReason": "SPII", "content": {"parts": [{"text": "It"}]}}]},
    ],
)
async def test_a_blocked_gemini_reply_is_an_error(blocked, server):
    server.replies = [blocked]
    with pytest.raises(ModelError, match="gave no reply"):
        await connect("google_genai", server.url).ainvoke("Hello")
