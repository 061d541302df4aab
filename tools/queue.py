"""Listing and counting pull requests."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from langchain_core.embeddings import Embeddings

from tools.ci import first_cause
from tools.criteria import CRITERIA, EVERY_REPO, PERSON_KEYS, holds
from tools.domain import PullRequest, Ref
from tools.errors import Unknown
from tools.filters import AMONG, Condition, Filter, in_order
from tools.findings import Grouping, Listing, Row
from tools.forges import RECENTLY_ENDED
from tools.matching import Matcher
from tools.names import Names, identify, spelled_as
from tools.topics import on_topic
from tools.view import ForgeView

PAGE_ROWS = 30
ENDED = {"merged", "closed"}
_COSTLY = ("move_of", "path")


@dataclass(frozen=True)
class QueueQuery:
    filter: Filter
    count_only: bool = False
    per: Grouping | None = None
    skip: tuple[Ref, ...] = ()
    rows: int = PAGE_ROWS


@dataclass(frozen=True)
class Queue:
    view: ForgeView
    names: Names
    embeddings: Embeddings
    stale_after: timedelta
    default_repos: tuple[str, ...] = ()
    """What the channel means where it names no repository."""

    @property
    def _matcher(self) -> Matcher:
        return Matcher(self.view, self.stale_after)

    def within(self, repos: Iterable[str]) -> Self:
        return replace(self, view=self.view.within(repos))

    def at_home(self, by: Filter) -> Filter:
        """In the channel's own repositories, unless the filter chooses others."""
        if not self.default_repos or any(c.key == "repo" for c in by.conditions):
            return by
        return replace(by, conditions=(*by.conditions, Condition("repo", self.default_repos)))

    async def listing(self, query: QueueQuery) -> Listing:
        # The repositories come first: one that is not asked about is not read.
        by = await self._identified(query.filter, {"repo"})
        repos = set(self.view.repositories)
        for chosen in (c for c in by.conditions if c.key == "repo"):
            repos = repos - set(chosen.values) if chosen.negated else repos & set(chosen.values)
        return await self.within(repos)._listing(replace(query, filter=by))

    async def _listing(self, query: QueueQuery) -> Listing:
        applied = await self._identified(query.filter, {*PERSON_KEYS, "label"})
        matches, undecided = await self._matching(applied)
        rows = (await self._in_order(matches, applied))[: applied.top]
        skipped = set(query.skip)
        unseen = [row for row in rows if row.pull_request.ref not in skipped]
        page = [] if query.per else unseen[: query.rows]
        if not query.count_only and any(c.key == "ci" for c in applied.conditions):
            page = await asyncio.gather(*map(self._explained, page))
        return Listing(
            filter=applied,
            rows=tuple(page),
            total=len(rows),
            remaining=len(unseen) - len(page),
            undecided=tuple(undecided),
            earlier=query.skip,
            misses_older=await self._misses_older(applied),
            count_only=query.count_only,
            per=query.per,
            tally=_tally(rows, query.per) if query.per else (),
        )

    async def _in_order(self, matches: Sequence[PullRequest], by: Filter) -> list[Row]:
        ordered = in_order(matches, by.order or "oldest")
        if not (people := by.wanted("move_of")):
            return [Row(pr) for pr in ordered]
        moves = await asyncio.gather(*(self._matcher.moves_of(people, pr) for pr in ordered))
        rows = [Row(pr, moves=tuple(each)) for pr, each in zip(ordered, moves, strict=True)]
        return rows if by.order else sorted(rows, key=lambda row: min(m.since for m in row.moves))

    async def _misses_older(self, by: Filter) -> bool:
        if by.wanted(AMONG) or not by.wanted("state") & ENDED:
            return False
        periods = by.wanted("updated_within") | by.wanted("opened_within")
        starts = [self._matcher.start_of(period) for period in periods]
        ended = await self.view.ended_pull_requests()
        within = (pr for pr in ended if all(pr.updated_at >= start for start in starts))
        return RECENTLY_ENDED in Counter(pr.ref.repo for pr in within).values()

    async def person(self, typed: str) -> str:
        fresh = Names.of(await self.view.open_pull_requests(), ())
        return identify("person", typed, self.names.people | fresh.people)

    async def _identified(self, by: Filter, keys: Collection[str]) -> Filter:
        """With the names under `keys` as the forge spells them."""
        conditions = []
        for condition in by.conditions:
            if condition.key not in keys:
                conditions.append(condition)
            elif not (condition.key == "repo" and EVERY_REPO in condition.values):
                values = [await self._name(condition.key, value) for value in condition.values]
                conditions.append(replace(condition, values=tuple(dict.fromkeys(values))))
        return replace(by, conditions=tuple(conditions))

    async def _name(self, key: str, typed: str) -> str:
        if key in PERSON_KEYS and typed not in CRITERIA[key].slot.fixed:
            return await self.person(typed)
        if key == "label":
            fresh = Names.of(await self.view.open_pull_requests(), ())
            return identify("label", typed, self.names.labels | fresh.labels)
        return identify("repository", typed, self.names.repos) if key == "repo" else typed

    async def _matching(self, by: Filter) -> tuple[list[PullRequest], list[PullRequest]]:
        """Those that match, and those of which it cannot be told."""
        if among := by.wanted(AMONG):
            refs = {ref for ref in map(Ref.parse, among) if ref.repo in self.view.repositories}
            pool = await self.view.within({ref.repo for ref in refs}).in_each(
                lambda repo: asyncio.gather(
                    *(self.view.pull_request(ref) for ref in sorted(refs) if ref.repo == repo)
                )
            )
        elif by.wanted("state") & ENDED:
            pool = await self.view.ended_pull_requests()
        else:
            pool = await self.view.open_pull_requests()
        for topic in (condition for condition in by.conditions if condition.key == "about"):
            others = {c.key for c in by.conditions if c is not topic} - {"repo"}
            about = await self._about(topic, pool, alone=not (others or topic.negated))
            refs = {pr.ref for pr in about}
            pool = [pr for pr in pool if pr.ref not in refs] if topic.negated else about
        judged = await self.view.in_each(
            lambda repo: self._judged([pr for pr in pool if pr.ref.repo == repo], by)
        )
        matches = [pr for pr, is_sure in judged if is_sure]
        return matches, [pr for pr, is_sure in judged if not is_sure]

    async def _judged(self, pool: list[PullRequest], by: Filter) -> list[tuple[PullRequest, bool]]:
        """Those that may match, and whether each surely does."""
        doubtful: set[Ref] = set()
        tests = (condition for condition in by.conditions if condition.key not in (AMONG, "about"))
        # Some cost a request for each pull request, so they are tested on the fewest.
        for condition in sorted(tests, key=lambda condition: condition.key in _COSTLY):
            verdicts = await asyncio.gather(*(holds(condition, pr, self._matcher) for pr in pool))
            judged = list(zip(pool, verdicts, strict=True))
            doubtful |= {pr.ref for pr, verdict in judged if verdict is None}
            pool = [pr for pr, verdict in judged if verdict is not condition.negated]
        return [(pr, pr.ref not in doubtful) for pr in pool]

    async def _about(
        self, condition: Condition, pool: Sequence[PullRequest], *, alone: bool
    ) -> list[PullRequest]:
        found: dict[Ref, PullRequest] = {}
        for topic in condition.values:
            labels = set(spelled_as(topic, self.names.labels))
            matches = [pr for pr in pool if labels.intersection(pr.labels)]
            matches = matches or await on_topic(topic, pool, self.embeddings, best=False)
            if not matches:
                everything = await self.view.known_pull_requests()
                elsewhere = await on_topic(topic, everything, self.embeddings, best=True)
                if not elsewhere:
                    where = ", ".join(self.view.repositories)
                    raise Unknown(f"A pull request about “{topic}” was not found in {where}.")
                # "Is anyone working on X?" is best answered with "it was merged on Tuesday".
                matches = elsewhere if alone else []
            found |= {pr.ref: pr for pr in matches}
        return list(found.values())

    async def _explained(self, row: Row) -> Row:
        if row.pull_request.ci != "failed":
            return row
        failed_check, cause = await first_cause(self.view, row.pull_request)
        return replace(row, failed_check=failed_check, cause=cause)


def _tally(rows: Sequence[Row], per: Grouping) -> tuple[tuple[str, int], ...]:
    def groups(pr: PullRequest) -> Sequence[str]:
        waiting_on = () if pr.draft else pr.requested_reviewers
        return {"author": (pr.author,), "reviewer": waiting_on, "label": pr.labels}[per]

    return tuple(Counter(group for row in rows for group in groups(row.pull_request)).most_common())
