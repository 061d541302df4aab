"""Reads the settings from `pulley.toml`, then `.env`, then the environment, which wins."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import ValidationError

from bot.errors import SetupError
from bot.settings import OwnChannel, Settings
from models.profiles import Profile

_OWN_VARIABLE = ("slack_", "github_", "google_", "openai_")
"""Settings with these prefixes keep the name that they have elsewhere, without `PULLEY_`."""
_TABLES = {"channel": OwnChannel.model_fields, "profiles": Profile.model_fields}


def load_settings(**overrides: Any) -> Settings:
    """Raises `SetupError`."""
    dotenv = read_dotenv()
    variables = dotenv | os.environ
    given = {name: value.strip() for name, value in variables.items() if value and value.strip()}
    fields = {_variable(field): field for field in Settings.model_fields if field not in _TABLES}
    _refuse_misspelt(set(given), set(dotenv), {*fields, "PULLEY_CONFIG"})
    from_variables = {field: given[name] for name, field in fields.items() if name in given}
    try:
        return Settings(**(_read_toml(given.get("PULLEY_CONFIG")) | from_variables | overrides))
    except ValidationError as invalid:
        raise SetupError(_explain(invalid, set(from_variables))) from None


def _variable(field: str) -> str:
    return (field if field.startswith(_OWN_VARIABLE) else f"pulley_{field}").upper()


def read_dotenv() -> dict[str, str | None]:
    try:
        values = dotenv_values(".env", encoding="utf-8-sig", interpolate=False)
    except (OSError, UnicodeError) as error:
        raise SetupError(f"Cannot read .env ({error}): save it as readable UTF-8.") from None
    return {name.upper(): value for name, value in values.items()}


def _read_toml(chosen: str | None) -> dict[str, Any]:
    path = Path(chosen or "pulley.toml").expanduser()
    if not chosen and not path.exists():
        return {}
    try:
        settings = _plain_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SetupError(f"Cannot read {path} ({error.strerror}): check PULLEY_CONFIG.") from None
    except ValueError as error:
        raise SetupError(f"{path} is not valid UTF-8 TOML ({error}): correct it.") from None
    for kind in _TABLES:
        if isinstance(tables := settings.get(kind), dict):
            settings[kind] = {
                name: _plain_keys(table) if isinstance(table, dict) else table
                for name, table in tables.items()
            }
    return settings


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_").removeprefix("pulley_"): v for key, v in table.items()}


def _refuse_misspelt(given: set[str], in_dotenv: set[str], known: set[str]) -> None:
    """`PULLEY_REPO` must not quietly open the sample queue. Other programs' variables may stay."""
    for name in sorted(given - known):
        signs = name.startswith("PULLEY_") + (name in in_dotenv)
        meant = get_close_matches(name, known - given, n=1, cutoff=0.82 if signs == 2 else 0.9)
        if meant and signs:
            raise SetupError(f"{name} is no setting: did you mean {meant[0]}?")


def _explain(invalid: ValidationError, from_variables: set[str]) -> str:
    error = invalid.errors()[0]
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not error["loc"]:
        return f"{message}."
    field, key = str(error["loc"][0]), str(error["loc"][-1])
    place = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"{place} in the settings file is no setting: {_remedy(field, key)}"
    name = _variable(field) if field in from_variables else f"{place} in the settings file"
    return f"{name} is wrong: {message}."


def _remedy(table: str, key: str) -> str:
    if table in _TABLES and key in Settings.model_fields:
        return "move it above the first [table]."
    if table not in _TABLES and key in OwnChannel.model_fields:
        return "put it under a [channel.ID] table."
    meant = get_close_matches(key, _TABLES.get(table, Settings.model_fields), n=1)
    return f"did you mean {meant[0]}?" if meant else "see docs/settings.md."
