"""A filter on the queue: conditions that must all hold, and an order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal, Self

from tools.domain import PullRequest

Key = Literal[
    "author",
    "reviewer",
    "reviewed_by",
    "approved_by",
    "ci",
    "state",
    "label",
    "path",
    "about",
    "repo",
    "among",
    "opened_within",
    "older_than",
    "updated_within",
    "idle_for",
    "under_lines",
    "over_lines",
]
Order = Literal["oldest", "newest", "smallest", "biggest", "stalest"]

PERSON_KEYS: tuple[Key, ...] = ("author", "reviewer", "reviewed_by", "approved_by")
GROUPS = ("bots", "anyone", "nobody")
"""Values of a person key that are no login."""

_SORT_KEYS: dict[Order, Callable[[PullRequest], Any]] = {
    "oldest": lambda pr: pr.created_at,
    "newest": lambda pr: -pr.created_at.timestamp(),
    "smallest": lambda pr: pr.size,
    "biggest": lambda pr: -pr.size,
    "stalest": lambda pr: pr.updated_at,
}
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}


@dataclass(frozen=True)
class Condition:
    """Holds where any of the values does or, negated, where none does."""

    key: Key
    values: tuple[str, ...]
    negated: bool = False

    def displaces(self, earlier: Self) -> bool:
        """After "the red ones", "and the green ones?" means instead, not as well."""
        if self.key != earlier.key:
            return False
        if self.negated != earlier.negated:
            return self.values == earlier.values
        return not self.negated and self.key not in ("state", "label", "path", "about")


@dataclass(frozen=True)
class Filter:
    conditions: tuple[Condition, ...] = ()
    order: Order | None = None
    top: int | None = None

    def narrowed(self, by: Self) -> Self:
        kept = [c for c in self.conditions if not any(new.displaces(c) for new in by.conditions)]
        conditions = tuple(dict.fromkeys((*kept, *by.conditions)))
        return replace(by, conditions=conditions, order=by.order or self.order)

    def for_person(self, login: str) -> Self:
        """The same filter with someone else in the place of the person that it names."""
        roles = (c.key for c in self.conditions if c.key in PERSON_KEYS and not c.negated)
        role = Condition(next(roles, "author"), (login,))
        return replace(self.narrowed(type(self)((role,))), top=self.top)

    def wanted(self, key: Key) -> set[str]:
        return {v for c in self.conditions if c.key == key and not c.negated for v in c.values}


def in_order(pull_requests: Iterable[PullRequest], order: Order) -> list[PullRequest]:
    return sorted(pull_requests, key=_SORT_KEYS[order])


def start_of(period: str, now: datetime) -> datetime:
    """When `24h`, `3d`, `2w`, `today` or `yesterday` began."""
    if period in ("today", "yesterday"):
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight - timedelta(days=period == "yesterday")
    return now - timedelta(hours=int(period[:-1]) * _HOURS[period[-1]])
