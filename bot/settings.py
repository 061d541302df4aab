"""Settings, from `pulley.toml`, then `.env`, then the environment, which wins."""

import os
import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from bot.errors import SetupError
from graphs.policy import AnyCase, Policy
from models.profiles import DEFAULT_MODEL, Profile
from tools.domain import Repository

SAMPLE_DIR = Path(__file__).parent / "sample"

_OWN_VARIABLE = ("slack_", "github_", "google_", "openai_")
"""Settings with these prefixes keep the name that they have elsewhere, without `PULLEY_`."""
_TABLES = ("channel", "profiles")
_REPO = re.compile(
    r"(?:(?:https?://|git@)[^/:]+(?::\d+)?[/:]|github\.com/)?([\w.-]+/[\w.-]+?)(?:\.git)?(/.*)?"
)


def _words(value: Any) -> Any:
    return re.findall(r"[^\s,;\"'\[\]]+", value) if isinstance(value, str) else value


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = [word.split("=") for word in _words(re.sub(r"\s*=\s*", "=", value))]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("write it as SLACK_USER_ID=login, with commas between")
    return dict(pairs)


def _repo_names(typed: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for text in typed:
        if not (match := _REPO.fullmatch(text.strip())):
            raise ValueError(f"{text!r} is no repository; write owner/name, with commas between")
        names.setdefault(match[1].casefold(), match[1])
    return list(names.values())


def _channel_ids(typed: list[str]) -> list[str]:
    ids = [text.strip().rstrip("/").rpartition("/")[2].upper() for text in typed]
    if wrong := [id_ for id_ in ids if not re.fullmatch(r"ALL|[CDG][A-Z]*\d[A-Z\d]*", id_)]:
        raise ValueError(f"{wrong[0].lower()!r} is no channel id such as C0123ABC, nor all")
    return ids


def _by_channel_id(tables: dict[str, Any]) -> dict[str, Any]:
    return dict(zip(_channel_ids([*tables]), tables.values(), strict=True))


UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Secret = Annotated[str | None, Field(repr=False)]


class ChannelSettings(Policy):
    """What may differ from channel to channel."""

    model: str = DEFAULT_MODEL
    planner_model: str | None = None
    reader_model: str | None = None


class Settings(ChannelSettings):
    channel: Annotated[dict[str, ChannelSettings], AfterValidator(_by_channel_id)] = {}
    profiles: dict[str, Profile] = {}
    examples: UserPath | None = None
    shortcut: bool | None = None

    repos: Annotated[list[str], BeforeValidator(_words), AfterValidator(_repo_names)] = []
    snapshot: UserPath | None = None
    channels: Annotated[list[str], BeforeValidator(_words), AfterValidator(_channel_ids)] = []
    allow_guests: bool = False
    allow_external: bool = False
    people: Annotated[dict[str, str], BeforeValidator(_pairs)] = {}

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

    def check_audience(self, repositories: Iterable[Repository]) -> None:
        """In Slack, somebody must have said who may see a private repository."""
        private = [repository.name for repository in repositories if repository.private]
        if private and not self.channels:
            raise SetupError(
                f"{private[0]} is private: set PULLEY_CHANNELS to the ids of the channels "
                "that may see it, or to all."
            )

    def in_channel(self, channel: str | None) -> ChannelSettings:
        own = self.channel.get(channel or "")
        return self.model_copy(update=own.model_dump(exclude_unset=True)) if own else self

    def shows_private_in(self, channel: str | None) -> bool:
        return channel is None or bool({"ALL", channel} & set(self.channels))


def load_settings(**overrides: Any) -> Settings:
    """Raises `SetupError`."""
    variables = {name.upper(): value for name, value in _read_dotenv().items()} | os.environ
    given = {name: value.strip() for name, value in variables.items() if value and value.strip()}
    fields = {_variable(field): field for field in Settings.model_fields if field not in _TABLES}
    _refuse_misspelt(set(given), {*fields, "PULLEY_CONFIG"})
    from_variables = {field: given[name] for name, field in fields.items() if name in given}
    try:
        return Settings(**(_read_toml(given.get("PULLEY_CONFIG")) | from_variables | overrides))
    except ValidationError as invalid:
        raise SetupError(_explain(invalid, set(from_variables))) from None


def _variable(field: str) -> str:
    return (field if field.startswith(_OWN_VARIABLE) else f"pulley_{field}").upper()


def _read_dotenv() -> dict[str, str | None]:
    try:
        return dotenv_values(".env", encoding="utf-8-sig", interpolate=False)
    except (OSError, UnicodeError) as error:
        raise SetupError(f"Cannot read .env ({error}): save it as readable UTF-8.") from None


def _read_toml(chosen: str | None) -> dict[str, Any]:
    path = Path(chosen or "pulley.toml").expanduser()
    if not chosen and not path.exists():
        return {}
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SetupError(f"Cannot read {path} ({error.strerror}): check PULLEY_CONFIG.") from None
    except ValueError as error:
        raise SetupError(f"{path} is not valid UTF-8 TOML ({error}): correct it.") from None
    return {key.lower().replace("-", "_").removeprefix("pulley_"): v for key, v in table.items()}


def _refuse_misspelt(given: set[str], known: set[str]) -> None:
    """`PULLEY_REPO` must not quietly open the sample queue."""
    for name in sorted(given - known):
        meant = get_close_matches(name, known - given, n=1, cutoff=0.9)
        if meant and name.startswith("PULLEY_"):
            raise SetupError(f"{name} is no setting: did you mean {meant[0]}?")


def _explain(invalid: ValidationError, from_variables: set[str]) -> str:
    error = invalid.errors()[0]
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not error["loc"]:
        return f"{message}."
    field, place = str(error["loc"][0]), ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        meant = get_close_matches(place, list(Settings.model_fields), n=1)
        remedy = f"did you mean {meant[0]}?" if meant else "see docs/settings.md."
        return f"{place} in the settings file is no setting: {remedy}"
    name = _variable(field) if field in from_variables else f"{place} in the settings file"
    return f"{name} is wrong: {message}."
