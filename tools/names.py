"""Who and what the queue knows by name, and which of them a typed name means."""

import asyncio
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache, reduce
from operator import or_
from typing import Self

from tools.domain import PullRequest
from tools.errors import Ambiguous, ForgeError, Unknown
from tools.view import ForgeView

FRESH_SECONDS = 300
RETRY_SECONDS = 30


@dataclass(frozen=True)
class Names:
    people: frozenset[str]
    """Logins and teams."""
    labels: frozenset[str]
    repos: frozenset[str]
    numbers: frozenset[int]

    @classmethod
    def of(cls, pull_requests: Collection[PullRequest], repos: Iterable[str]) -> Self:
        people = {
            person
            for pr in pull_requests
            for person in (pr.author, *pr.requested_reviewers, *(r.author for r in pr.reviews))
        }
        return cls(
            people=frozenset(people),
            labels=frozenset(label for pr in pull_requests for label in pr.labels),
            repos=frozenset(repos),
            numbers=frozenset(pr.ref.number for pr in pull_requests),
        )

    def __or__(self, other: Self) -> Self:
        return type(self)(
            self.people | other.people,
            self.labels | other.labels,
            self.repos | other.repos,
            self.numbers | other.numbers,
        )

    def including(self, login: str | None) -> Self:
        """The asker exists, even with no pull request to their name."""
        is_new = login and not spelled_as(login, self.people)
        return replace(self, people=self.people | {login}) if login and is_new else self


class NameCache:
    """Spares a question on one pull request the reading of the whole queue.

    Names only help to read the question. A list checks them against what it has just fetched.
    """

    def __init__(self) -> None:
        self._names: dict[str, tuple[float, Names]] = {}

    async def read(self, view: ForgeView, patience: float) -> Names:
        """Old names, or none, will do while a repository is slow or down."""
        each = (self._of(repo, view.within([repo]), patience) for repo in view.repositories)
        return reduce(or_, await asyncio.gather(*each), Names.of((), ()))

    async def _of(self, repo: str, view: ForgeView, patience: float) -> Names:
        expiry, names = self._names.get(repo, (0.0, Names.of((), [repo])))
        if expiry <= time.monotonic():
            seconds = RETRY_SECONDS
            with suppress(ForgeError, TimeoutError):
                known = await asyncio.wait_for(view.known_pull_requests(), patience)
                names, seconds = Names.of(known, [repo]), FRESH_SECONDS
            self._names[repo] = time.monotonic() + seconds, names
        return names


def spelled_as(typed: str, known: Iterable[str]) -> list[str]:
    """The names that differ only in case, punctuation, an `org/` prefix or a `[bot]` suffix."""
    wanted = _bare(typed)
    forms = {name: (_bare(name), _bare(re.split("[/:]", name)[-1])) for name in sorted(known)}
    whole = [name for name, (full, _) in forms.items() if full == wanted]
    return (whole or [name for name, (_, last) in forms.items() if last == wanted]) * bool(wanted)


def resembling(typed: str, known: Collection[str]) -> list[str]:
    """Failing the same spelling: a first or last name, a plural, a slip of the finger."""
    if same := spelled_as(typed, known):
        return same
    wanted = _bare(typed)
    if len(wanted) < 3:
        return []
    return [name for name in sorted(known) if _resembles(wanted, name)]


def identify(kind: str, typed: str, known: Collection[str]) -> str:
    match resembling(typed, known):
        case [name]:
            return name
        case []:
            raise Unknown(f"{kind.capitalize()} “{typed}” was not found in open or recent PRs.")
        case several:
            raise Ambiguous(f"Which {kind} is “{typed}”: {' or '.join(several[:5])}?")


def _resembles(wanted: str, name: str) -> bool:
    full = _bare(name.rpartition("/")[2])
    parts = {full, *map(_bare, re.split(r"[-_./:\s]", name))}
    # "kim" is dkim and "sara" is sarak, but "ara" is neither.
    initials_off = {full[1:], full[:-1], full.rstrip("0123456789")}
    if wanted in parts | initials_off or wanted.removesuffix("s") in parts:
        return True
    if len(wanted) >= 4 and full.startswith(wanted):
        return True
    # Two letters swapped cost as much as a wrong one, but jsmtih is jsmith and asmith is not.
    cutoff = 0.75 if sorted(wanted) == sorted(full) else 0.85
    return len(wanted) >= 5 and bool(get_close_matches(wanted, [full], cutoff=cutoff))


@lru_cache(maxsize=10_000)
def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold().removesuffix("[bot]"))
