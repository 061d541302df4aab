"""Reading a pull request's diff, whole or since a review."""

import asyncio
from collections.abc import Sequence

from tools.domain import Diff, PullRequest
from tools.findings import DiffReport, DiffView, Since
from tools.hunks import excerpt
from tools.view import ForgeView


async def diff_report(
    forge: ForgeView,
    pr: PullRequest,
    view: DiffView,
    question: str,
    budget: int,
    *,
    reviewer: str | None = None,
    first: Sequence[str] = (),
    most_hunks: int | None = None,
) -> DiffReport:
    since, diff = await _since_review(forge, pr, reviewer) if reviewer else (None, None)
    diff = diff or await forge.diff(pr)
    # A summary has no question to go by; the title says what matters most.
    topic = question if view in ("code", "files") else pr.title
    chosen = await asyncio.to_thread(excerpt, diff, topic, budget, first, most_hunks)
    return DiffReport(pr, view, question, diff, chosen, since)


async def _since_review(
    forge: ForgeView, pr: PullRequest, reviewer: str
) -> tuple[Since, Diff | None]:
    reviews = [review for review in pr.reviews if review.author.casefold() == reviewer.casefold()]
    if not reviews:
        return Since(reviewer, "unreviewed"), None
    review = reviews[-1]
    if review.commit is None:
        return Since(reviewer, "commit_unknown", review), None
    diff = await forge.diff_since(pr, review.commit)
    if diff is None:
        return Since(reviewer, "rewritten", review), None
    return Since(reviewer, "changed" if diff.total_files else "unchanged", review), diff
