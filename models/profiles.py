"""Which models there are, and how much each can be trusted with."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from models.errors import ModelError
from models.providers import PROVIDERS

DEFAULT_MODEL = "qwen3"
APACHE = "Apache-2.0"
LFM = "LFM 1.0: no commercial use from US$10M of yearly revenue"

_HOSTED_DEFAULTS = {
    "evidence_chars": 40_000,
    "explains_ci": True,
    "plans_freely": True,
    "thinking_tokens": 4096,
}
_PROVIDER_FIELDS = sorted({name for each in PROVIDERS.values() for name in each.fields})
_MODEL_FORMS = ", ".join(f"{provider}:ID" for provider in PROVIDERS)

Precision = Literal["auto", "int8", "float32", "bfloat16", "float16"]


class Profile(BaseModel):
    """A model and its abilities. What is left out follows from the provider."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str
    """`provider:ID`. For `hf`, the id is a hub id or a folder."""
    fallbacks: tuple[str, ...] = ()
    """The models to use, in order, when this one cannot be had or is down."""
    evidence_chars: int = Field(default=2400, gt=0)
    """How much text it is given to read."""
    explains_ci: bool = False
    """Whether its own account of a failure is good enough to show."""
    plans_freely: bool = False
    """Whether it may take several rounds of look-ups, with no narrowed schema."""
    revision: str | None = Field(default=None, min_length=1)
    """A commit, tag or branch on the hub."""
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:[0-9]{1,2})?)$")
    """`auto` is a GPU where there is one."""
    precision: Precision = "auto"
    """`auto` is int8 on the CPU, if it passes the probe, and 16 bits on a GPU."""
    tool_calling: Literal["constrained", "native"] = "constrained"
    """Whether a local model writes its calls under our grammar, or in its own format."""
    context: int | None = Field(default=None, gt=0)
    """The most tokens of prompt and reply together."""
    thinking: bool | None = None
    """Unset, it is off for `hf:` and `ollama:`, and as the provider has it elsewhere."""
    thinking_tokens: int = Field(default=512, ge=0)
    """How long it may think, on top of the tokens of its answer."""
    base_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The server, in place of the provider's usual one."""
    timeout_seconds: float = Field(default=60, gt=0)
    """For models behind an API: how long to wait for one attempt."""

    @model_validator(mode="before")
    @classmethod
    def _trust_capable_models(cls, fields: Any) -> Any:
        if isinstance(fields, Mapping):
            provider, _ = _split(str(fields.get("model")))
            if provider in PROVIDERS and PROVIDERS[provider].is_hosted:
                return {**_HOSTED_DEFAULTS, **fields}
            if fields.get("tool_calling") == "native":
                return {"plans_freely": True, **fields}
        return fields

    @model_validator(mode="after")
    def _refuse_what_has_no_effect(self) -> Self:
        for name in _PROVIDER_FIELDS:
            is_set = getattr(self, name) != Profile.model_fields[name].default
            if is_set and name not in PROVIDERS[self.provider].fields:
                raise ValueError(f"{name} does not apply to {self.provider}: models")
        if self.precision == "int8" and self.device not in ("auto", "cpu"):
            raise ValueError("int8 runs on the CPU only")
        return self

    @field_validator("model")
    @classmethod
    def _name_a_provider(cls, model: str) -> str:
        provider, model_id = _split(model)
        if provider not in PROVIDERS or not model_id:
            raise ValueError(f"write it as one of {_MODEL_FORMS}")
        return f"{provider}:{model_id}"

    @property
    def provider(self) -> str:
        return _split(self.model)[0]

    @property
    def model_id(self) -> str:
        return _split(self.model)[1]


def _split(model: str) -> tuple[str, str]:
    provider, _, model_id = model.partition(":")
    return provider.strip().lower(), model_id.strip()


class Preset(NamedTuple):
    name: str
    profile: Profile
    size: str = ""
    """In parameters."""
    licence: str = ""


PRESET_TABLE = (
    Preset("qwen3", Profile(model="hf:Qwen/Qwen3-1.7B", fallbacks=("smollm2",)), "1.7B", APACHE),
    Preset("qwen3-0.6b", Profile(model="hf:Qwen/Qwen3-0.6B"), "0.6B", APACHE),
    Preset("qwen2.5-0.5b", Profile(model="hf:Qwen/Qwen2.5-0.5B-Instruct"), "0.5B", APACHE),
    Preset("qwen3.5", Profile(model="hf:Qwen/Qwen3.5-2B"), "2B", APACHE),
    Preset("lfm2.5", Profile(model="hf:LiquidAI/LFM2.5-1.2B-Instruct"), "1.2B", LFM),
    Preset(
        "lfm2.5-2.6b",  # Its template opens every reply with a thought.
        Profile(model="hf:LiquidAI/LFM2.5-2.6B", thinking=True, thinking_tokens=256),
        "2.6B",
        LFM,
    ),
    Preset("smollm2", Profile(model="hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"), "1.7B", APACHE),
    Preset("smollm2-360m", Profile(model="hf:HuggingFaceTB/SmolLM2-360M-Instruct"), "360M", APACHE),
    Preset("smollm2-135m", Profile(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct"), "135M", APACHE),
    # A versioned id: under a `-latest` alias the client cannot take over another model's calls.
    Preset("gemini", Profile(model="google_genai:gemini-3.8-flash")),
)
PRESETS: Mapping[str, Profile] = {each.name: each.profile for each in PRESET_TABLE}


def resolve_profile(name: str, profiles: Mapping[str, Profile]) -> tuple[str, Profile]:
    """The proper spelling of `name`, and its profile. `profiles` win over the presets."""
    for known_name, profile in (*profiles.items(), *PRESETS.items()):
        if _fold(known_name) == _fold(name):
            return known_name, profile
    provider, model_id = _split(name)
    if provider in PROVIDERS and model_id:
        profile = Profile(model=name)
        return profile.model, profile
    choices = ", ".join({**PRESETS, **profiles})
    raise ModelError(f"Unknown model {name.strip()!r}: choose from {choices}, or {_MODEL_FORMS}.")


def with_fallbacks(name: str, profiles: Mapping[str, Profile]) -> dict[str, Profile]:
    """`name`, then the fallbacks that it lists. Theirs are not followed: nobody listed them."""
    name, profile = resolve_profile(name, profiles)
    return dict([(name, profile), *(resolve_profile(each, profiles) for each in profile.fallbacks)])


def _fold(name: str) -> str:
    return "".join(name.split()).casefold()
