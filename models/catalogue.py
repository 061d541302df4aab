"""What there is to choose from, told without the network and without loading a model."""

from collections.abc import Mapping
from dataclasses import dataclass

from models.hub import find_model
from models.profiles import LFM, PRESET_TABLE, PRESETS, Profile, resolve_profile

_PUBLISHED = {each.profile.model_id: (each.size, each.licence) for each in PRESET_TABLE}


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
    unlisted = ("", LFM if "lfm" in profile.model_id.rpartition("/")[2].lower() else "")
    size, licence = _PUBLISHED.get(profile.model_id, unlisted)
    is_local = profile.provider == "hf"
    downloaded = find_model(profile.model_id, profile.revision) is not None if is_local else None
    return Row(name, profile.model, size, licence, downloaded)
