"""An Ollama server, found through `OLLAMA_HOST`."""

from typing import Any, ClassVar

from langchain_ollama import ChatOllama

from models.errors import ModelError, first_line
from models.hosted.base import HostedChatModel
from models.profiles import Profile

_BASE_CONTEXT_TOKENS = 8192
_CHARS_PER_TOKEN = 3
_MAX_OUTPUT_TOKENS = 512


class Ollama(HostedChatModel, ChatOllama):  # type: ignore[misc]
    provider_name: ClassVar[str] = "Ollama"
    remedy: ClassVar[str] = "check that it runs at OLLAMA_HOST and has pulled the model"

    def _limit_output(self, max_tokens: int) -> dict[str, Any]:
        # Options given with a request replace all of the client's own.
        kept = {"num_ctx": self.num_ctx, "temperature": self.temperature}
        return {"options": {**kept, "num_predict": max_tokens}}


def connect_ollama(profile: Profile) -> Ollama:
    try:
        return Ollama(
            model=profile.model_id,
            temperature=0,
            reasoning=False,
            # The server's default is small, and it drops what does not fit without a word.
            num_ctx=_BASE_CONTEXT_TOKENS + profile.evidence_chars // _CHARS_PER_TOKEN,
            num_predict=_MAX_OUTPUT_TOKENS,
            client_kwargs={"timeout": profile.timeout_seconds},
            disable_streaming=True,
            validate_model_on_init=True,
        )
    except Exception as error:  # Its check lets transport errors through, and wraps the others.
        raise ModelError(
            f"{profile.model} is not available ({first_line(error.__cause__ or error)}): "
            f"start Ollama or set OLLAMA_HOST, then run `ollama pull {profile.model_id}`."
        ) from error
