"""Listing and counting pull requests."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from fnmatch import fnmatchcase

from langchain_core.embeddings import Embeddings

from tools.ci import first_cause
from tools.domain import PullRequest, Ref
from tools.errors import Unknown
from tools.filters import GROUPS, PERSON_KEYS, Condition, Filter, Key, in_order, start_of
from tools.findings import Grouping, Listing, Row
from tools.forges import RECENTLY_ENDED
from tools.names import Names, identify, spelled_as
from tools.readiness import blockers, review_blockers
from tools.topics import on_topic
from tools.view import ForgeView

PAGE_ROWS = 30
ENDED = {"merged", "closed"}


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

    async def listing(self, query: QueueQuery) -> Listing:
        conditions = [await self._identified(condition) for condition in query.filter.conditions]
        applied = replace(query.filter, conditions=tuple(conditions))
        matches, undecided = await self._matching(applied)
        matches = in_order(matches, applied.order or "oldest")[: applied.top]
        skipped = set(query.skip)
        unseen = [pr for pr in matches if pr.ref not in skipped]
        page = [] if query.per else unseen[: query.rows]
        explain = not query.count_only and any(c.key == "ci" for c in applied.conditions)
        return Listing(
            filter=applied,
            rows=tuple(await asyncio.gather(*(self._row(pr, explain) for pr in page))),
            total=len(matches),
            remaining=len(unseen) - len(page),
            undecided=tuple(undecided),
            earlier=query.skip,
            misses_older=await self._misses_older(applied),
            count_only=query.count_only,
            per=query.per,
            tally=_tally(matches, query.per) if query.per else (),
        )

    async def _misses_older(self, by: Filter) -> bool:
        if by.wanted("among") or not by.wanted("state") & ENDED:
            return False
        periods = by.wanted("updated_within") | by.wanted("opened_within")
        starts = [start_of(period, self.view.now) for period in periods]
        ended = await self.view.ended_pull_requests()
        within = (pr for pr in ended if all(pr.updated_at >= start for start in starts))
        return RECENTLY_ENDED in Counter(pr.ref.repo for pr in within).values()

    async def person(self, typed: str) -> str:
        fresh = Names.of(await self.view.open_pull_requests(), ())
        return identify("person", typed, self.names.people | fresh.people)

    async def _identified(self, condition: Condition) -> Condition:
        values = [await self._name(condition.key, value) for value in condition.values]
        return replace(condition, values=tuple(dict.fromkeys(values)))

    async def _name(self, key: Key, typed: str) -> str:
        if key in PERSON_KEYS and typed not in GROUPS:
            return await self.person(typed)
        if key == "label":
            fresh = Names.of(await self.view.open_pull_requests(), ())
            return identify("label", typed, self.names.labels | fresh.labels)
        return identify("repository", typed, self.names.repos) if key == "repo" else typed

    async def _matching(self, by: Filter) -> tuple[list[PullRequest], list[PullRequest]]:
        """Those that match, and those of which it cannot be told."""
        if among := by.wanted("among"):
            refs = {ref for ref in map(Ref.parse, among) if ref.repo in self.view.repositories}
            pool = await asyncio.gather(*map(self.view.pull_request, sorted(refs)))
        elif by.wanted("state") & ENDED:
            pool = await self.view.ended_pull_requests()
        else:
            pool = await self.view.open_pull_requests()
        doubtful: set[Ref] = set()
        # Paths cost a request for each pull request, so they are tested on the fewest.
        for condition in sorted(by.conditions, key=lambda c: (c.key != "about", c.key == "path")):
            if condition.key == "about":
                alone = len(by.conditions) == 1 and not condition.negated
                about = await self._about(condition, pool, alone=alone)
                refs = {pr.ref for pr in about}
                pool = [pr for pr in pool if pr.ref not in refs] if condition.negated else about
                continue
            holds = await asyncio.gather(*(self._holds(condition, pr) for pr in pool))
            judged = list(zip(pool, holds, strict=True))
            doubtful |= {pr.ref for pr, verdict in judged if verdict is None}
            pool = [pr for pr, verdict in judged if verdict is not condition.negated]
        return (
            [pr for pr in pool if pr.ref not in doubtful],
            [pr for pr in pool if pr.ref in doubtful],
        )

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
                    raise Unknown(f"A pull request about “{topic}” was not found.")
                # "Is anyone working on X?" is best answered with "it was merged on Tuesday".
                matches = elsewhere if alone else []
            found |= {pr.ref: pr for pr in matches}
        return list(found.values())

    async def _holds(self, condition: Condition, pr: PullRequest) -> bool | None:
        verdicts = [await self._test(condition, value, pr) for value in condition.values]
        return True if True in verdicts else None if None in verdicts else False

    async def _test(self, condition: Condition, value: str, pr: PullRequest) -> bool | None:
        match condition.key:
            case "author":
                return pr.by_bot if value == "bots" else pr.author == value
            case "reviewer" if value == "nobody":
                return not (pr.requested_reviewers or pr.peer_reviews or pr.draft)
            case "reviewer":
                return not pr.draft and _includes(pr.requested_reviewers, value)
            case "reviewed_by":
                return _includes([review.author for review in pr.peer_reviews], value)
            case "approved_by":
                return _includes(pr.approvers, value)
            case "ci":
                return None if pr.ci == "unknown" else pr.ci == value
            case "state":
                return await self._in_state(value, pr)
            case "label":
                return value in pr.labels
            case "repo":
                return pr.ref.repo == value
            case "path":
                return await self._touches(value, pr)
            case "opened_within":
                return pr.created_at >= start_of(value, self.view.now)
            case "older_than":
                return pr.created_at < start_of(value, self.view.now)
            case "updated_within":
                return pr.updated_at >= start_of(value, self.view.now)
            case "idle_for":
                return pr.updated_at <= start_of(value, self.view.now)
            case "under_lines":
                return pr.size < int(value)
            case "over_lines":
                return pr.size > int(value)
            case "among" | "about":
                return True  # These chose the pool.

    async def _touches(self, typed: str, pr: PullRequest) -> bool | None:
        paths, complete = await self.view.paths(pr)
        return any(_lies_under(path, typed) for path in paths) or (False if complete else None)

    async def _in_state(self, state: str, pr: PullRequest) -> bool | None:
        if state == "mergeable":
            if pr.state != "open" or review_blockers(pr):
                return False
            kinds = {blocker.kind for blocker in await blockers(self.view, pr)}
            only_doubts = kinds and kinds <= {"checks_unknown", "conflicts_unknown"}
            return None if only_doubts else not kinds
        return {
            "draft": pr.draft,
            "approved": pr.approved,
            "changes_requested": bool(pr.objectors),
            "conflicts": pr.conflicts,
            "stale": self.view.now - pr.updated_at >= self.stale_after,
            "unreviewed": not pr.peer_reviews,
            "merged": pr.state == "merged",
            "closed": pr.state == "closed",
        }[state]

    async def _row(self, pr: PullRequest, explain: bool) -> Row:
        if explain and pr.ci == "failed":
            return Row(pr, *await first_cause(self.view, pr))
        return Row(pr)


def _includes(people: Sequence[str], value: str) -> bool:
    return {"anyone": bool(people), "nobody": not people}.get(value, value in people)


def _lies_under(path: str, typed: str) -> bool:
    """`typed` is a run of whole path segments, a glob, an extension or a file's bare name."""
    path, typed = f"/{path.casefold()}/", typed.casefold().removeprefix("./").strip("/")
    patterns = [f"*/{typed}/*", f"*/{typed}.*", f"*/{typed}s/*", f"*/.{typed}/*"]
    patterns += [f"*{typed}/"] * typed.startswith(".")
    return any(fnmatchcase(path, pattern.replace("[", "[[]")) for pattern in patterns)


def _tally(pull_requests: Sequence[PullRequest], per: Grouping) -> tuple[tuple[str, int], ...]:
    def groups(pr: PullRequest) -> Sequence[str]:
        waiting_on = () if pr.draft else pr.requested_reviewers
        return {"author": (pr.author,), "reviewer": waiting_on, "label": pr.labels}[per]

    return tuple(Counter(group for pr in pull_requests for group in groups(pr)).most_common())
