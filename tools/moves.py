"""Whose move it is: who must act on a pull request, why, and since when."""

from collections.abc import Iterator, Sequence

from tools.domain import PullRequest
from tools.findings import Blocker, Move


def moves(pr: PullRequest, blockers: Sequence[Blocker]) -> list[Move]:
    """The author's first. A draft waits on nobody, nor does one that only needs CI to finish."""
    return [*_authors_moves(pr, blockers), *reviews_due(pr)] if is_in_play(pr) else []


def is_in_play(pr: PullRequest) -> bool:
    return pr.state == "open" and not pr.draft


def merger(pr: PullRequest) -> str:
    return pr.approvers[0] if pr.by_bot and pr.approvers else pr.author


def reviews_due(pr: PullRequest) -> list[Move]:
    # Without the forge's word, a second request is at least as recent as the first review.
    asked = {review.author: review.submitted_at for review in pr.reviews} | dict(pr.requested_at)
    return [Move(who, "review", asked.get(who, pr.created_at)) for who in pr.requested_reviewers]


def _authors_moves(pr: PullRequest, blockers: Sequence[Blocker]) -> Iterator[Move]:
    kinds, author = {blocker.kind for blocker in blockers}, pr.author
    # No forge records when a conflict arose. It, like a failure, is of the head commit.
    pushed = max(pr.committed_at, pr.created_at)
    reviewed = max((review.submitted_at for review in pr.peer_reviews), default=pr.created_at)
    # Asking an objector to look again hands the move back.
    if objections := [
        pr.verdicts[who] for who in pr.objectors if who not in pr.requested_reviewers
    ]:
        yield Move(author, "answer", min(review.submitted_at for review in objections))
    if kinds & {"failed", "cancelled"}:
        yield Move(author, "fix_ci" if "failed" in kinds else "rerun_ci", pushed)
    if kinds & {"conflicts", "behind"}:
        yield Move(author, "resolve" if "conflicts" in kinds else "update", pushed)
    if "unapproved" in kinds and not pr.requested_reviewers:
        yield Move(author, "ask", reviewed)
    if kinds <= {"rules"}:
        approved = max(pr.verdicts[who].submitted_at for who in pr.approvers)
        yield Move(merger(pr), "unblock" if kinds else "merge", max(approved, pushed))
