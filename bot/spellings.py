"""Settings as people type them."""

import re
from datetime import time
from functools import cache
from typing import Any
from zoneinfo import available_timezones

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_REPO = re.compile(
    r"(?:(?:https?://|git@)[^/:]+(?::\d+)?[/:]|(?:www\.)?github\.com/)?"
    r"([\w.-]+/[\w.-]+?)(?:\.git)?([/?#].*)?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))?(?::00)? ?([ap]m)?")
_RANGES = {"weekdays": "mon-fri", "daily": "mon-sun"}


def words(value: Any) -> Any:
    return re.findall(r"[^\s,;\"'\[\]]+", value) if isinstance(value, str) else value


def pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    found = [word.split("=") for word in words(re.sub(r"\s*=\s*", "=", value))]
    if any(len(pair) != 2 for pair in found):
        raise ValueError("write it as SLACK_USER_ID=login, with commas between")
    return dict(found)


def by_user_id(logins: dict[str, str]) -> dict[str, str]:
    return {user.upper(): login.lstrip("@") for user, login in logins.items()}


def repo_names(typed: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for text in typed:
        if not (match := _REPO.fullmatch(text.strip())):
            raise ValueError(f"{text!r} is no repository; write owner/name, with commas between")
        names.setdefault(match[1].casefold(), match[1])
    return list(names.values())


def short_repo_names(typed: list[str]) -> list[str]:
    """The owner may be left off."""
    return [repo_names([text])[0] if "/" in text else text for text in typed]


def channel_ids(typed: list[str]) -> list[str]:
    ids = [text.strip().rstrip("/").rpartition("/")[2].upper() for text in typed]
    if wrong := [id_ for id_ in ids if not re.fullmatch(r"ALL|[CDG][A-Z]*\d[A-Z\d]*", id_)]:
        raise ValueError(f"{wrong[0].lower()!r} is no channel id such as C0123ABC, nor all")
    return ids


def by_channel_id(tables: dict[str, Any]) -> dict[str, Any]:
    return dict(zip(channel_ids([*tables]), tables.values(), strict=True))


def clock_times(value: Any) -> list[time]:
    """From "09:00", "9am, 14:30" or a list. TOML has times of its own, too."""
    listed = value if isinstance(value, list) else re.split("[,;]", str(value))
    return [_clock_time(text) for each in listed if (text := str(each).strip().lower())]


def weekdays(value: Any) -> list[str]:
    """From "mon-fri", "Sun-Thu", "tuesday, friday", "weekdays", "daily" or a list."""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    days: list[str] = []
    for word in words(re.sub(r"\s*[-–]\s*", "-", text.lower())):
        first, _, last = _RANGES.get(word, word).partition("-")
        start, end = _day(first), _day(last or first)
        days += [DAYS[(start + step) % 7] for step in range((end - start) % 7 + 1)]
    return days


@cache  # Listing the zones opens each one's file, and `serve` reads its settings every second.
def time_zone(typed: str) -> str:
    if typed.upper() == "UTC":
        return "UTC"  # Spares most starts the reading of every zone.
    zones = {name.casefold(): name for name in available_timezones()}
    if not (name := zones.get(typed.casefold().replace(" ", "_"))):
        raise ValueError(f"{typed!r} is no time zone such as Europe/Berlin")
    return name


def _clock_time(text: str) -> time:
    if match := _CLOCK.fullmatch(text):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if hour < (13 if half else 24) and minute < 60:
            return time(hour % 12 + 12 * (half == "pm") if half else hour, minute)
    raise ValueError(f"{text!r} is no time of day such as 09:00")


def _day(word: str) -> int:
    for number, day in enumerate(DAYS):
        if len(word) > 1 and day.startswith(word):
            return number
    raise ValueError(f"{word!r} is no day; write mon-fri, or mon, thu")
