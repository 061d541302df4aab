"""What stands between a pull request and its merge."""

from tools.domain import PullRequest
from tools.errors import Unreadable
from tools.findings import Blocker, Overview
from tools.moves import moves
from tools.view import ForgeView


async def overview(view: ForgeView, pr: PullRequest) -> Overview:
    if pr.state != "open":
        return Overview(pr, ())
    found = await blockers(view, pr)
    to_mend = [*found, Blocker("failed")] if await _is_red_and_unguarded(view, pr) else found
    return Overview(pr, tuple(found), tuple(moves(pr, to_mend)))


async def blockers(view: ForgeView, pr: PullRequest) -> list[Blocker]:
    found = [*review_blockers(pr), *await _check_blockers(view, pr)]
    if pr.conflicts is not False:
        found.append(Blocker("conflicts" if pr.conflicts else "conflicts_unknown"))
    if pr.behind_base:
        found.append(Blocker("behind"))
    if pr.held_by_rules and not found:
        found.append(Blocker("rules"))
    return found


def review_blockers(pr: PullRequest) -> list[Blocker]:
    found = [Blocker("draft")] if pr.draft else []
    if pr.objectors:
        found.append(Blocker("changes_requested", tuple(pr.objectors)))
    elif not pr.approved:
        found.append(Blocker("unapproved", pr.requested_reviewers))
    return found


async def _check_blockers(view: ForgeView, pr: PullRequest) -> list[Blocker]:
    if pr.ci in ("passed", "none"):
        return []
    try:
        required = [check for check in await view.checks(pr) if check.required is not False]
    except Unreadable:
        return [Blocker("checks_unknown")]

    def named(*states: str) -> tuple[str, ...]:
        return tuple(check.name for check in required if check.state in states)

    candidates = [
        Blocker("failed", named("failed")),
        Blocker("running", named("running", "queued")),
        Blocker("cancelled", named("cancelled")),
    ]
    found = [blocker for blocker in candidates if blocker.names]
    return found or [Blocker("checks_unknown")] * (pr.ci == "unknown")


async def _is_red_and_unguarded(view: ForgeView, pr: PullRequest) -> bool:
    """Where a repository requires no check, a failure blocks nothing, but is still to be fixed."""
    try:
        return pr.ci == "failed" and all(check.required is False for check in await view.checks(pr))
    except Unreadable:
        return False
