"""From a profile to a chat model that is ready to answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from models.errors import ModelError
from models.profiles import Profile


def load_model(
    profile: Profile,
    *,
    cache_dir: Path,
    google_api_key: str | None = None,
    openai_api_key: str | None = None,
    openai_base_url: str | None = None,
) -> BaseChatModel:
    """Blocks, for minutes if there is a download. Asks no server. Raises `ModelError`."""
    # Imported on demand: each provider takes seconds to import, and two are optional.
    match profile.provider:
        case "hf":
            from models.local import load_local_model

            return load_local_model(profile, cache_dir)
        case "google_genai":
            from models.hosted.gemini import connect_gemini

            return connect_gemini(profile, google_api_key)
        case "openai":
            with _needing_extra("openai"):
                from models.hosted.openai import connect_openai
            return connect_openai(profile, openai_api_key, openai_base_url)
        case _:
            with _needing_extra("ollama"):
                from models.hosted.ollama import connect_ollama
            return connect_ollama(profile)


@contextmanager
def _needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ModelError(
            f"{extra}: models need langchain-{extra}: "
            f"in Pulley's folder, run .venv/bin/pip install '.[{extra}]'."
        ) from error
