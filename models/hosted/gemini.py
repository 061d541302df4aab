"""Google's Gemini API."""

from typing import Any, ClassVar

from langchain_core.messages import AIMessage
from langchain_google_genai import ChatGoogleGenerativeAI

from models.errors import ModelError
from models.hosted.base import Credentials, HostedChatModel
from models.profiles import Profile
from models.schemas import Schema

_SIGNATURES = "__gemini_function_call_thought_signatures__"
_UNSUPPORTED_KEYWORDS = (
    "additionalProperties",
    "maxProperties",
    "minProperties",
    "pattern",
    "uniqueItems",
)


class Gemini(HostedChatModel, ChatGoogleGenerativeAI):  # type: ignore[misc]
    remedy: ClassVar[str] = "check GOOGLE_API_KEY and the model's id"

    def _request_options(self, max_tokens: int, thinking: bool | None) -> dict[str, Any]:
        level = {} if thinking is None else {"thinking_level": "high" if thinking else "low"}
        return {"max_output_tokens": max_tokens, **level}

    def _adapt_schema(self, schema: Schema) -> Schema:
        if schema.get("properties") == {}:  # It may refuse an empty object, but takes no schema.
            return {}
        adapted = {key: value for key, value in schema.items() if key not in _UNSUPPORTED_KEYWORDS}
        if "enum" in adapted and adapted.get("type") != "string":  # Its enums hold only strings.
            choices = ", ".join(map(str, adapted.pop("enum")))
            adapted["description"] = f"{adapted.get('description', '')} One of: {choices}.".strip()
        return adapted

    def _adapt_earlier_reply(self, message: AIMessage) -> AIMessage:
        """Whole, since Gemini wants the signatures of its thoughts back."""
        return message

    def _make_ids_unique(self, message: AIMessage) -> None:
        signatures = message.additional_kwargs.pop(_SIGNATURES, {})
        in_order = [signatures.pop(call["id"], None) for call in message.tool_calls]
        super()._make_ids_unique(message)
        message.additional_kwargs[_SIGNATURES] = {
            call["id"]: signature
            for call, signature in zip(message.tool_calls, in_order, strict=True)
            if signature
        }


def connect(profile: Profile, credentials: Credentials) -> Gemini:
    if not (api_key := credentials.get("google_api_key")):
        raise ModelError(f"{profile.model} needs a key: set GOOGLE_API_KEY.")
    return Gemini(
        settings=profile,
        model=profile.model_id,
        api_key=api_key,
        base_url=profile.base_url,
        max_retries=1,  # Despite its name, this counts the first attempt.
        disable_streaming=True,
        # Left unset, these two let stray environment variables reroute the requests.
        vertexai=False,
        use_interactions_api=False,
    )
