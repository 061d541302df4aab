"""OpenAI's chat completions, and the servers that imitate them."""

import json
from typing import Any, ClassVar

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from models.errors import ModelError
from models.hosted.base import HostedChatModel
from models.profiles import Profile

_MOST_CHARS_PER_TOKEN = 12


class OpenAI(HostedChatModel, ChatOpenAI):  # type: ignore[misc]
    remedy: ClassVar[str] = "check OPENAI_API_KEY, base_url or OPENAI_BASE_URL, and the model's id"

    @property
    def _is_other_server(self) -> bool:
        return "//api.openai.com" not in (self.openai_api_base or "//api.openai.com")

    @property
    def _may_think_aloud(self) -> bool:
        return self._is_other_server

    def _request_options(self, max_tokens: int, thinking: bool | None) -> dict[str, Any]:
        options: dict[str, Any] = {"max_tokens": max_tokens}
        if thinking is not None and self._is_other_server:  # As vLLM and llama.cpp take it.
            options["extra_body"] = {"chat_template_kwargs": {"enable_thinking": thinking}}
        elif thinking is not None:
            options["reasoning_effort"] = "high" if thinking else "low"
        return options

    async def _request(
        self, messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]
    ) -> ChatGeneration:
        """llama.cpp drops the tools without a word if the chat template has no place for them."""
        generation = await super()._request(messages, stop, options)
        reply = generation.message
        if isinstance(reply, AIMessage) and reply.usage_metadata and not reply.tool_calls:
            least = len(json.dumps(options.get("tools", []))) // _MOST_CHARS_PER_TOKEN
            if 0 < reply.usage_metadata["input_tokens"] < least:
                raise ModelError(
                    f"{self.settings.model} was not shown the tools by its server: "
                    "serve a model or a chat template that takes tools."
                )
        return generation


def connect_openai(profile: Profile, api_key: str | None, base_url: str | None) -> OpenAI:
    base_url = profile.base_url or base_url
    if not api_key and not base_url:
        raise ModelError(
            f"{profile.model} needs a key: set OPENAI_API_KEY, "
            "or the profile's base_url for a server of your own."
        )
    return OpenAI(
        settings=profile,
        model=profile.model_id,
        api_key=SecretStr(api_key or "unused"),  # The client wants one even if the server does not.
        base_url=base_url,
        max_retries=0,
        disable_streaming=True,
        use_responses_api=False,
    )
