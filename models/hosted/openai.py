"""OpenAI's Responses API, and the servers that imitate its chat completions."""

import json
import os
import re
from typing import Any, ClassVar

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from models.errors import ModelError
from models.hosted.base import Credentials, HostedChatModel
from models.profiles import Profile

_OPENAI_URL = r"https://(\w+\.)?api\.openai\.com\b"
_MOST_CHARS_PER_TOKEN = 12


class _Client(HostedChatModel, ChatOpenAI):  # type: ignore[misc]
    remedy: ClassVar[str] = "check OPENAI_API_KEY, base_url or OPENAI_BASE_URL, and the model's id"


class OpenAI(_Client):
    """Its reasoning models refuse tools in chat completions."""

    use_responses_api: bool | None = True
    store: bool | None = False  # This API would keep the team's diffs for 30 days.

    def _request_options(self, max_tokens: int, thinking: bool | None) -> dict[str, Any]:
        effort = {} if thinking is None else {"reasoning_effort": "high" if thinking else "low"}
        return {"max_tokens": max_tokens, **effort}

    def _tidy(self, generation: ChatGeneration) -> AIMessage:
        reply = super()._tidy(generation)
        reply.content = str(reply.text)  # Its blocks repeat the calls, under their old ids.
        return reply


class CompatibleServer(_Client):
    """vLLM, llama.cpp, a proxy and the like."""

    use_responses_api: bool | None = False

    @property
    def _may_think_aloud(self) -> bool:
        return True

    def _request_options(self, max_tokens: int, thinking: bool | None) -> dict[str, Any]:
        switch = {} if thinking is None else {"chat_template_kwargs": {"enable_thinking": thinking}}
        # The client would rename it `max_completion_tokens`, which many servers ignore.
        return {"extra_body": {"max_tokens": max_tokens, **switch}}

    async def _request(
        self, messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]
    ) -> ChatGeneration:
        try:
            generation = await super()._request(messages, stop, options)
        except ModelError as error:  # OpenAI's models behind a proxy take only the newer name.
            if "max_completion_tokens" not in str(error.__cause__):
                raise
            body = dict(options["extra_body"])
            renamed = {"max_completion_tokens": body.pop("max_tokens"), "extra_body": body}
            generation = await super()._request(messages, stop, options | renamed)
        self._check_tools_were_shown(generation.message, options.get("tools", []))
        return generation

    def _check_tools_were_shown(self, reply: BaseMessage, tools: list[Any]) -> None:
        """llama.cpp drops them without a word if the chat template has no place for them."""
        if isinstance(reply, AIMessage) and reply.usage_metadata and not reply.tool_calls:
            least = len(json.dumps(tools)) // _MOST_CHARS_PER_TOKEN
            if 0 < reply.usage_metadata["input_tokens"] < least:
                raise ModelError(
                    f"{self.settings.model} was not shown the tools by its server: "
                    "serve a model or a chat template that takes tools."
                )

    def _create_chat_result(
        self, response: Any, generation_info: dict[str, Any] | None = None
    ) -> ChatResult:
        """The client drops a thought that comes apart, the sign that a cut text is an answer."""
        result = super()._create_chat_result(response, generation_info)
        for generation, choice in zip(result.generations, response.choices, strict=True):
            extra = choice.message.model_extra
            thought = extra.get("reasoning") or extra.get("reasoning_content")
            generation.message.additional_kwargs["reasoning_content"] = thought
        return result


def connect(profile: Profile, credentials: Credentials) -> HostedChatModel:
    api_key = credentials.get("openai_api_key")
    base_url = profile.base_url or credentials.get("openai_base_url")
    if not api_key and not base_url:
        raise ModelError(
            f"{profile.model} needs a key: set OPENAI_API_KEY, "
            "or the profile's base_url for a server of your own."
        )
    server = base_url or os.environ.get("OPENAI_API_BASE")  # The client reads this one itself.
    is_openai = not server or re.match(_OPENAI_URL, server)
    return (OpenAI if is_openai else CompatibleServer)(
        settings=profile,
        model=profile.model_id,
        api_key=SecretStr(api_key or "unused"),  # The client wants one even if the server does not.
        base_url=base_url,
        max_retries=0,
        disable_streaming=True,
    )
