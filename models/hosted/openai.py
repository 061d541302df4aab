"""OpenAI's chat completions, and the servers that imitate them."""

from typing import Any, ClassVar

from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from models.errors import ModelError
from models.hosted.base import HostedChatModel
from models.profiles import Profile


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
