"""Google's Gemini API."""

from collections.abc import Mapping
from typing import Any, ClassVar

from langchain_google_genai import ChatGoogleGenerativeAI

from models.errors import ModelError
from models.hosted.base import ATTEMPTS, REASONING_TOKENS, HostedChatModel
from models.profiles import Profile

_UNSUPPORTED_KEYWORDS = ("additionalProperties", "minProperties", "maxProperties", "uniqueItems")


class Gemini(HostedChatModel, ChatGoogleGenerativeAI):  # type: ignore[misc]
    provider_name: ClassVar[str] = "Gemini"
    remedy: ClassVar[str] = "check GOOGLE_API_KEY, its quota and the model's id"

    def _limit_output(self, max_tokens: int) -> dict[str, Any]:
        return {"max_output_tokens": max_tokens + REASONING_TOKENS}

    def _adapt_schema(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        adapted = super()._adapt_schema(schema)
        for keyword in _UNSUPPORTED_KEYWORDS:
            adapted.pop(keyword, None)
        if "enum" in adapted and adapted.get("type") != "string":  # Its enums hold only strings.
            choices = ", ".join(map(str, adapted.pop("enum")))
            adapted["description"] = f"{adapted.get('description', '')} One of: {choices}.".strip()
        return adapted


def connect_gemini(profile: Profile, api_key: str | None) -> Gemini:
    if not api_key:
        raise ModelError(f"{profile.model} needs a key: set GOOGLE_API_KEY.")
    return Gemini(
        model=profile.model_id,
        api_key=api_key,
        timeout=profile.timeout_seconds,
        max_retries=ATTEMPTS,  # Despite its name, this counts the first attempt.
        disable_streaming=True,
        # Left unset, these two let stray environment variables reroute the requests.
        vertexai=False,
        use_interactions_api=False,
    )
