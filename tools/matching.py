"""The tests behind the filters, where they take more than a line."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

from tools.domain import PullRequest
from tools.findings import Move
from tools.moves import is_in_play, merger, reviews_due
from tools.readiness import blockers, overview, review_blockers
from tools.view import ForgeView

Verdict = bool | None
"""None where the forge would not say."""

_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_DOUBTS = {"checks_unknown", "conflicts_unknown"}


@dataclass(frozen=True)
class Matcher:
    view: ForgeView
    stale_after: timedelta

    def start_of(self, period: str) -> datetime:
        """When `24h`, `3d`, `2w`, `today` or `yesterday` began."""
        now = self.view.now
        if period in ("today", "yesterday"):
            midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
            return midnight - timedelta(days=period == "yesterday")
        return now.astimezone(UTC) - timedelta(hours=int(period[:-1]) * _HOURS[period[-1]])

    async def moves_of(self, people: Collection[str], pr: PullRequest) -> list[Move]:
        if not is_in_play(pr):
            return []
        # Only the author's moves cost a request.
        is_theirs = {"anyone", pr.author, merger(pr)} & set(people)
        found = (await overview(self.view, pr)).moves if is_theirs else reviews_due(pr)
        return [move for move in found if "anyone" in people or move.who in people]

    async def waits_on(self, pr: PullRequest, who: str) -> Verdict:
        if await self.moves_of([who], pr):
            return True
        if not (is_in_play(pr) and who in ("anyone", pr.author, merger(pr))):
            return False
        return None if _DOUBTS & {each.kind for each in await blockers(self.view, pr)} else False

    async def touches(self, pr: PullRequest, typed: str) -> Verdict:
        paths, complete = await self.view.paths(pr)
        return any(_lies_under(path, typed) for path in paths) or (False if complete else None)

    async def is_in_state(self, pr: PullRequest, state: str) -> Verdict:
        if state == "mergeable":
            if pr.state != "open" or review_blockers(pr):
                return False
            kinds = {blocker.kind for blocker in await blockers(self.view, pr)}
            return None if kinds and kinds <= _DOUBTS else not kinds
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


def waits_for_review(pr: PullRequest, who: str) -> bool:
    if who == "nobody":
        return not (pr.requested_reviewers or pr.peer_reviews or pr.draft)
    return not pr.draft and includes(pr.requested_reviewers, who)


def includes(people: Sequence[str], value: str) -> bool:
    return {"anyone": bool(people), "nobody": not people}.get(value, value in people)


def _lies_under(path: str, typed: str) -> bool:
    """`typed` is a run of whole path segments, a glob, an extension or a file's bare name."""
    path, typed = f"/{path.casefold()}/", typed.casefold().removeprefix("./").strip("/")
    patterns = [f"*/{typed}/*", f"*/{typed}.*", f"*/{typed}s/*", f"*/.{typed}/*"]
    patterns += [f"*{typed}/"] * typed.startswith(".")
    return any(fnmatchcase(path, pattern.replace("[", "[[]")) for pattern in patterns)
