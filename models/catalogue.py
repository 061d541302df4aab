"""What there is to choose from, told without the network and without loading a model."""

from collections.abc import Mapping
from dataclasses import dataclass

from models.hub import find_model
from models.profiles import PRESETS, Profile, resolve_profile

_APACHE = "Apache-2.0"
_LFM = "LFM 1.0: no commercial use from US$10M of yearly revenue"
_PUBLISHED = {
    "Qwen/Qwen3-1.7B": ("1.7B", _APACHE),
    "Qwen/Qwen3-0.6B": ("0.6B", _APACHE),
    "Qwen/Qwen2.5-0.5B-Instruct": ("0.5B", _APACHE),
    "Qwen/Qwen3.5-2B": ("2B", _APACHE),
    "LiquidAI/LFM2.5-1.2B-Instruct": ("1.2B", _LFM),
    "LiquidAI/LFM2.5-2.6B": ("2.6B", _LFM),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": ("1.7B", _APACHE),
    "HuggingFaceTB/SmolLM2-360M-Instruct": ("360M", _APACHE),
    "HuggingFaceTB/SmolLM2-135M-Instruct": ("135M", _APACHE),
}


@dataclass(frozen=True)
class Row:
    name: str
    model: str
    size: str
    """In parameters. Like `licence`, it is empty where unknown."""
    licence: str
    downloaded: bool | None
    """None for a model on a server."""


def catalogue(profiles: Mapping[str, Profile]) -> list[Row]:
    """The profiles, then the presets that none of them hides."""
    resolved = dict(resolve_profile(name, profiles) for name in (*profiles, *PRESETS))
    return [_row(name, profile) for name, profile in resolved.items()]


def _row(name: str, profile: Profile) -> Row:
    # The cap holds for every LFM, wherever it runs.
    unlisted = ("", _LFM if "lfm" in profile.model_id.rpartition("/")[2].lower() else "")
    size, licence = _PUBLISHED.get(profile.model_id, unlisted)
    is_local = profile.provider == "hf"
    downloaded = find_model(profile.model_id, profile.revision) is not None if is_local else None
    return Row(name, profile.model, size, licence, downloaded)
