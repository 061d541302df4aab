"""Where one pull request stands."""

from bot.render.document import (
    Line,
    Paragraph,
    bold,
    clipped,
    code,
    counted,
    joined,
    line,
    some,
    with_code,
)
from bot.render.moves import next_moves
from bot.render.status import Page
from tools.domain import PullRequest
from tools.findings import Blocker, Overview
from tools.markdown import opening, plain

MOST_REVIEWS = 4

_VERDICTS = {
    "approved": "approved",
    "changes_requested": "requested changes",
    "commented": "commented",
    "dismissed": "left a review, since dismissed,",
}
_BLOCKERS = {
    "draft": "it is a draft",
    "changes_requested": "changes requested by ",
    "unapproved": "it needs an approval",
    "failed": "failed check ",
    "running": "unfinished check ",
    "cancelled": "cancelled check ",
    "checks_unknown": "its checks could not be read",
    "conflicts": "merge conflicts",
    "conflicts_unknown": "the forge has not yet checked for conflicts",
    "behind": "it is behind its base branch",
    "rules": "a rule of the repository: a required check has not reported, or only some may merge",
}


def overview(found: Overview, page: Page) -> Paragraph:
    pr = found.pull_request
    facts = joined(
        " · ",
        line(code(clipped(pr.head, 60)), " → ", code(clipped(pr.base, 60))),
        f"opened {page.ago(pr.created_at)}",
        f"updated {page.ago(pr.updated_at)}",
        f"+{pr.additions:,} −{pr.deletions:,} in {counted(pr.changed_files, 'file')}",
        line("labels: ", some([*pr.labels], 6)) if pr.labels else None,
    )
    paragraph: Paragraph = [facts, *description(pr, page), *_reviews(pr, page)]
    if pr.draft and pr.requested_reviewers:
        paragraph.append(line("Reviewers, once it is ready: ", some([*pr.requested_reviewers], 8)))
    elif not (pr.peer_reviews or pr.requested_reviewers):
        paragraph.append(line("Nobody has reviewed it or been asked to."))
    if found.blockers:
        paragraph.append(line(bold("Blocked:"), " ", joined("; ", *map(_blocker, found.blockers))))
    elif pr.state == "open":
        aside = "" if pr.ci in ("passed", "none") else " The checks that did not pass are optional."
        paragraph.append(line(bold("Ready to merge."), aside))
    if found.moves:
        paragraph.append(line(bold("Next:"), " ", next_moves(found.moves, page)))
    return paragraph


def description(pr: PullRequest, page: Page) -> list[Line]:
    """The opening of the author's description, without a template's comments and markup."""
    quoted = clipped(opening(pr.body), page.detail.line_chars)
    return [with_code(f"Its description: “{quoted}”")] if quoted else []


def _reviews(pr: PullRequest, page: Page) -> list[Line]:
    standing = {review.author: review for review in pr.peer_reviews} | pr.verdicts
    reviews = sorted(standing.values(), key=lambda review: review.state != "changes_requested")
    lines = []
    for review in reviews[:MOST_REVIEWS]:
        said = clipped(plain(review.body), 2 * page.detail.line_chars)
        what = f"• {review.author} {_VERDICTS[review.state]} {page.ago(review.submitted_at)}"
        lines.append(line(what, with_code(f": “{said}”") if said else ""))
    if rest := reviews[MOST_REVIEWS:]:
        lines.append(line("• Also reviewed by ", some([review.author for review in rest], 6)))
    return lines


def _blocker(blocker: Blocker) -> Line:
    words = _BLOCKERS[blocker.kind]
    if blocker.kind in ("failed", "running", "cancelled"):
        return line(words, some([code(clipped(name, 50)) for name in blocker.names], 3))
    if blocker.kind == "unapproved" and blocker.names:
        return line(words, " (asked: ", some([*blocker.names], 8), ")")
    return line(words, some([*blocker.names], 8))
