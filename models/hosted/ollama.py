"""An Ollama server, at the profile's `base_url` or else at `OLLAMA_HOST`."""

import json
from typing import Any, ClassVar

from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration
from langchain_ollama import ChatOllama

from models.errors import ModelError, PromptTooLong, first_line
from models.hosted.base import Credentials, HostedChatModel
from models.profiles import Profile
from models.schemas import Schema

_BASE_CONTEXT_TOKENS = 16_384
_CHARS_PER_TOKEN = 3


class Ollama(HostedChatModel, ChatOllama):  # type: ignore[misc]
    remedy: ClassVar[str] = "check that it runs at base_url or OLLAMA_HOST and has pulled the model"

    @property
    def _context_size(self) -> int:
        """The same for every request, since a change makes the server load the model again."""
        needed = self.settings.evidence_chars // _CHARS_PER_TOKEN + self.settings.thinking_tokens
        return self.settings.context or _BASE_CONTEXT_TOKENS + needed

    @property
    def _may_think_aloud(self) -> bool:
        return True

    def _request_options(self, max_tokens: int, thinking: bool | None) -> dict[str, Any]:
        options = {"num_ctx": self._context_size, "num_predict": max_tokens, "temperature": 0}
        return {"options": options, "reasoning": bool(thinking)}

    def _adapt_schema(self, schema: Schema) -> Schema:
        """Ollama enforces no pattern, so one would only fill the context."""
        return {key: value for key, value in schema.items() if key != "pattern"}

    async def _request(
        self, messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]
    ) -> ChatGeneration:
        """The server drops what does not fit without a word, so the size is checked here."""
        tools = json.dumps(options.get("tools", []), ensure_ascii=False)
        tokens = (len(tools) + sum(len(each.text) for each in messages)) // _CHARS_PER_TOKEN
        if tokens >= self._context_size:
            raise PromptTooLong(
                f"The prompt has about {tokens} tokens and Ollama's context holds "
                f"{self._context_size}: raise the profile's context."
            )
        return await super()._request(messages, stop, options)


def connect(profile: Profile, _: Credentials) -> Ollama:
    try:
        return Ollama(
            settings=profile,
            model=profile.model_id,
            base_url=profile.base_url,
            disable_streaming=True,
        )
    except ValueError as error:
        raise ModelError(
            f"Ollama's address cannot be read ({first_line(error)}): check base_url or OLLAMA_HOST."
        ) from error
