"""Every setting. docs/settings.md is their manual."""

from collections.abc import Sequence
from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bot import spellings
from bot.errors import SetupError
from graphs.policy import AnyCase, Policy
from models.profiles import DEFAULT_MODEL, Profile
from tools.domain import Repository

SAMPLE_DIR = Path(__file__).parent / "sample"
MODEL_ACCESS = ("google_api_key", "openai_api_key", "openai_base_url")
"""The settings that hosted models are given."""

Words = Annotated[list[str], BeforeValidator(spellings.words)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Secret = Annotated[str | None, Field(repr=False)]


class ChannelSettings(Policy):
    """What may differ from channel to channel."""

    model: str = DEFAULT_MODEL
    planner_model: str | None = None
    reader_model: str | None = None
    default_repos: Annotated[Words, AfterValidator(spellings.short_repo_names)] = []
    follow_ups: bool = False
    time_zone: Annotated[str, AfterValidator(spellings.time_zone)] = "UTC"

    def defaults_among(self, repositories: Sequence[Repository]) -> tuple[str, ...]:
        names = [repository.name for repository in repositories]
        return tuple(name for name in names if any(_is(each, name) for each in self.default_repos))


class OwnChannel(ChannelSettings):
    """A `[channel.ID]` table."""

    digest_at: Annotated[list[time], BeforeValidator(spellings.clock_times)] = []
    digest_days: Annotated[list[str], BeforeValidator(spellings.weekdays)] = [*spellings.DAYS[:5]]


class Settings(ChannelSettings):
    channel: Annotated[dict[str, OwnChannel], AfterValidator(spellings.by_channel_id)] = {}
    profiles: dict[str, Profile] = {}
    examples: UserPath | None = None
    shortcut: bool | None = None

    repos: Annotated[Words, AfterValidator(spellings.repo_names)] = []
    snapshot: UserPath | None = None
    channels: Annotated[Words, AfterValidator(spellings.channel_ids)] = []
    allow_guests: bool = False
    allow_external: bool = False
    people: Annotated[
        dict[str, str], BeforeValidator(spellings.pairs), AfterValidator(spellings.by_user_id)
    ] = {}

    database_url: Secret = None
    data_dir: UserPath = Field(default_factory=lambda: user_data_path("pulley"))
    thread_days: float = Field(default=90, gt=0, le=36_500)
    catch_up_hours: float = Field(default=12, ge=0, le=144)
    host: str = "127.0.0.1"
    port: int | None = Field(default=None, ge=1, le=65_535)
    log_level: Annotated[Literal["debug", "info", "warning"], AnyCase] = "info"
    log_format: Annotated[Literal["text", "json"], AnyCase] = "text"
    tracing: bool = False

    slack_bot_token: Secret = None
    slack_app_token: Secret = None
    slack_signing_secret: Secret = None
    slack_api_url: str | None = None
    github_token: Secret = None
    github_api_url: str = "https://api.github.com"
    github_app_id: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None
    github_app_private_key: Secret = None
    github_app_installation_id: int | None = None
    google_api_key: Secret = None
    openai_api_key: Secret = None
    openai_base_url: str | None = None

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if self.repos and self.snapshot:
            raise ValueError("PULLEY_REPOS and PULLEY_SNAPSHOT are both set: keep one")
        if bool(self.github_app_id) != bool(self.github_app_private_key):
            raise ValueError("set both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, or neither")
        return self

    @property
    def cache_dir(self) -> Path:
        return self.data_dir / "cache"

    @property
    def uses_sample(self) -> bool:
        return not (self.repos or self.snapshot)

    @property
    def secrets(self) -> list[str]:
        hidden = (name for name, field in type(self).model_fields.items() if not field.repr)
        # A placeholder such as "none", for a server that wants no key, is no secret.
        return [value for name in hidden if len(value := getattr(self, name) or "") >= 8]

    def check_audience(self, repositories: Sequence[Repository]) -> None:
        """In Slack, somebody must have said who may see a private repository."""
        private = [repository.name for repository in repositories if repository.private]
        if private and not self.channels:
            raise SetupError(
                f"{private[0]} is private: set PULLEY_CHANNELS to the ids of the channels "
                "that may see it, or to all."
            )

    def check_defaults(self, repositories: Sequence[Repository]) -> None:
        for typed in (each for own in (self, *self.channel.values()) for each in own.default_repos):
            if not any(_is(typed, repository.name) for repository in repositories):
                names = ", ".join(repository.name for repository in repositories)
                raise SetupError(f"default_repos names {typed}: choose from {names}.")

    def in_channel(self, channel: str | None) -> ChannelSettings:
        if not (own := self.channel.get(channel or "")):
            return self
        return self.model_copy(update=own.model_dump(exclude_unset=True))

    def shows_private_in(self, channel: str | None) -> bool:
        return channel is None or bool({"ALL", channel} & set(self.channels))


def _is(typed: str, repo: str) -> bool:
    return f"/{repo}".casefold().endswith(f"/{typed}".casefold())
