"""Where a model can run, and what follows from that for its profile."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    fields: tuple[str, ...]
    """Which it takes of the profile's fields that only some providers do."""
    module: str = ""
    """For a server: the module whose `connect(profile, credentials)` gives the chat model."""
    extra: str = ""
    """The extra that installs its client, if that is optional."""
    is_hosted: bool = False
    """Whether its models count as large ones, and get the defaults to match."""


PROVIDERS: Mapping[str, Provider] = {
    "hf": Provider(("revision", "device", "precision", "tool_calling", "context")),
    "google_genai": Provider(("base_url",), "models.hosted.gemini", is_hosted=True),
    "ollama": Provider(("base_url", "context"), "models.hosted.ollama", extra="ollama"),
    "openai": Provider(("base_url",), "models.hosted.openai", extra="openai", is_hosted=True),
}
