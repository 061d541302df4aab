"""A filter on the queue: conditions that must all hold, and an order."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from tools.domain import PullRequest

Order = Literal["oldest", "newest", "smallest", "biggest", "stalest"]

AMONG = "among"
"""The key of a condition that names its pull requests. The others are in `tools/criteria.py`."""

_SORT_KEYS: dict[Order, Callable[[PullRequest], Any]] = {
    "oldest": lambda pr: pr.created_at,
    "newest": lambda pr: -pr.created_at.timestamp(),
    "smallest": lambda pr: pr.size,
    "biggest": lambda pr: -pr.size,
    "stalest": lambda pr: pr.updated_at,
}


@dataclass(frozen=True)
class Condition:
    """Holds where any of the values does or, negated, where none does."""

    key: str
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

    def for_person(self, login: str, person_keys: Collection[str]) -> Self:
        """The same filter with someone else in the place of the person that it names."""
        roles = (c.key for c in self.conditions if c.key in person_keys and not c.negated)
        role = Condition(next(roles, "author"), (login,))
        return replace(self.narrowed(type(self)((role,))), top=self.top)

    def wanted(self, key: str) -> set[str]:
        return {v for c in self.conditions if c.key == key and not c.negated for v in c.values}


def in_order(pull_requests: Iterable[PullRequest], order: Order) -> list[PullRequest]:
    return sorted(pull_requests, key=_SORT_KEYS[order])
