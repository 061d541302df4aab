"""The providers' real clients against a loopback server."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from models.calls import format_calls, parse_calls
from models.errors import ModelError
from models.loading import load_model
from models.profiles import Profile
from tests.models.api_server import ApiServer, serving
from tests.models.schemas import TOOLS

PROVIDERS = ["google_genai", "openai", "ollama"]


@pytest.fixture
def server(monkeypatch: pytest.MonkeyPatch) -> Iterator[ApiServer]:
    with serving() as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


def connect(provider: str, server: ApiServer, timeout_seconds: float = 30) -> BaseChatModel:
    server.reply = {"models": [{"model": "m:latest"}]}
    profiles = {"mine": Profile(model=f"{provider}:m", timeout_seconds=timeout_seconds)}
    return load_model(
        "mine", profiles, cache_dir=Path(), google_api_key="key", openai_base_url=server.url
    ).chat


def reply(provider: str, text: str = "", numbers: tuple[int, ...] = ()) -> dict[str, Any]:
    """Calls to `ci`, or text that was cut short."""
    if provider == "google_genai":
        calls = [{"functionCall": {"name": "ci", "args": {"number": n}}} for n in numbers]
        content = {"role": "model", "parts": calls or [{"text": text}]}
        reason = "STOP" if calls else "MAX_TOKENS"
        return {"candidates": [{"content": content, "finishReason": reason}]}
    encode = json.dumps if provider == "openai" else dict
    calls = [
        {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": "ci", "arguments": encode({"number": n})},
        }
        for n in numbers
    ]
    message = {"role": "assistant", "content": text, "tool_calls": calls}
    reason = "stop" if calls else "length"
    if provider == "openai":
        return {
            "model": "m",
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        }
    return {"model": "m", "message": message, "done": True, "done_reason": reason}


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_tools_bind_as_they_do_locally(
    provider: str, server: ApiServer, caplog: pytest.LogCaptureFixture
) -> None:
    chat = connect(provider, server)
    server.reply = reply(provider, numbers=(4, 5, 6))
    earlier = parse_calls("ci(1)", TOOLS)
    messages = [
        HumanMessage("build of 1"),
        AIMessage("ci(1)", tool_calls=earlier),
        ToolMessage("", tool_call_id=earlier[0]["id"]),
        SystemMessage("Late instructions."),
        HumanMessage("builds of 4 to 6"),
    ]
    answer = await chat.bind_tools(TOOLS, max_calls=2).ainvoke(messages)
    assert format_calls(answer.tool_calls, TOOLS) == "ci(4) ci(5)"
    sent = json.dumps(server.bodies[-1])
    assert "Late instructions." in sent
    assert "415" in sent
    assert "x-positional" not in sent
    assert "max_calls" not in sent
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("provider", "limit"),
    [
        ("google_genai", '"maxOutputTokens": 4146'),
        ("openai", '"max_completion_tokens": 4146'),
        ("ollama", '"num_ctx": 8992, "temperature": 0.0, "num_predict": 50'),
    ],
)
def test_max_tokens_is_translated(provider: str, limit: str, server: ApiServer) -> None:
    chat = connect(provider, server)
    server.reply = reply(provider, "It adds")
    answer = chat.invoke("Summarise.", max_tokens=50)
    assert (answer.text, answer.response_metadata["finish_reason"]) == ("It adds", "length")
    assert limit in json.dumps(server.bodies[-1])


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_refused_request_is_one_line(provider: str, server: ApiServer) -> None:
    chat = connect(provider, server)
    server.status, server.reply = 403, {"error": {"code": 403, "message": "bad key"}}
    with pytest.raises(ModelError, match=r"^[^\n]*bad key[^\n]*: check [^\n]*$"):
        await chat.ainvoke("Hello")
    assert len(server.bodies) == 1


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_silent_server_is_given_up_on(provider: str, server: ApiServer) -> None:
    chat = connect(provider, server, timeout_seconds=0.5)
    server.hangs = True
    with pytest.raises(ModelError, match=r"(?i)time"):
        await chat.ainvoke("Hello")
    assert 1 <= len(server.bodies) <= 3


@pytest.mark.parametrize(
    "empty",
    [
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]},
    ],
)
async def test_an_empty_gemini_reply_is_an_error(empty: dict[str, Any], server: ApiServer) -> None:
    chat = connect("google_genai", server)
    server.reply = empty
    with pytest.raises(ModelError, match="gave no reply"):
        await chat.ainvoke("Hello")


def test_a_model_that_ollama_lacks_fails_at_start(server: ApiServer, tmp_path: Path) -> None:
    server.reply = {"models": []}
    with pytest.raises(ModelError, match="ollama pull qwen3:4b"):
        load_model("ollama:qwen3:4b", {}, cache_dir=tmp_path)
