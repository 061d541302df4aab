"""OpenAI's chat completions, and the servers that imitate them."""

from typing import ClassVar

from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from models.errors import ModelError
from models.hosted.base import ATTEMPTS, HostedChatModel
from models.profiles import Profile


class OpenAI(HostedChatModel, ChatOpenAI):  # type: ignore[misc]
    provider_name: ClassVar[str] = "the OpenAI API"
    remedy: ClassVar[str] = "check OPENAI_API_KEY, OPENAI_BASE_URL and the model's id"


def connect_openai(profile: Profile, api_key: str | None, base_url: str | None) -> OpenAI:
    if not api_key and not base_url:
        raise ModelError(
            f"{profile.model} needs a key: set OPENAI_API_KEY, "
            "or OPENAI_BASE_URL for a server of your own."
        )
    return OpenAI(
        model=profile.model_id,
        api_key=SecretStr(api_key or "unused"),  # The client wants one even if the server does not.
        base_url=base_url,
        timeout=profile.timeout_seconds,
        max_retries=ATTEMPTS - 1,
        disable_streaming=True,
        use_responses_api=False,
    )
