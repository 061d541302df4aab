"""From a profile to a chat model that is ready to answer."""

from importlib import import_module
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from models.errors import ModelError
from models.profiles import Profile
from models.providers import PROVIDERS


def load_model(profile: Profile, *, cache_dir: Path, **credentials: str | None) -> BaseChatModel:
    """Blocks, for minutes if there is a download. Asks no server. Raises `ModelError`.

    `credentials` are the providers' settings by name, such as `google_api_key`.
    """
    # Imported on demand: each provider takes seconds to import, and some are optional.
    if profile.provider == "hf":
        from models.local import load_local_model

        return load_local_model(profile, cache_dir)
    provider = PROVIDERS[profile.provider]
    try:
        module = import_module(provider.module)
    except ImportError as error:
        if not provider.extra:
            raise
        raise ModelError(
            f"{profile.provider}: models need the {provider.extra} extra: "
            f"in Pulley's folder, run .venv/bin/pip install '.[{provider.extra}]'."
        ) from error
    chat: BaseChatModel = module.connect(profile, credentials)
    return chat
