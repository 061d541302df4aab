"""What went wrong in a turn, and what the policy makes of it."""

import logging
import uuid
from collections import defaultdict
from collections.abc import Iterable

from graphs.answers import Finding, Notice
from graphs.policy import Policy
from tools.view import ForgeView

logger = logging.getLogger(__name__)


def bug(where: str) -> Notice:
    """Logs the exception being handled. Only the id leaves the log."""
    bug_id = uuid.uuid4().hex[:8]
    logger.exception("Bug %s in %s", bug_id, where)
    return Notice("error", f"Something failed on my side. My log has it as {bug_id}.", fault="bug")


def limit(most: float, unit: str) -> Notice:
    reached = f"{most:g} {unit}{'s' * (most != 1)}"
    return Notice("incomplete", f"Incomplete: I reached my limit of {reached}.", fault="limit")


def left_out(view: ForgeView) -> list[Notice]:
    """One notice for each cause, so that a rate limit is not told once for each repository."""
    repos_by_cause = defaultdict(list)
    for repo, error in sorted(view.left_out.items()):
        repos_by_cause[str(error)].append(repo)
    return [
        Notice("error", f"This leaves out {', '.join(repos)}. {cause}", fault="outage")
        for cause, repos in repos_by_cause.items()
    ]


def fatal(findings: Iterable[Finding], policy: Policy) -> Notice | None:
    """What to say in place of the whole answer, if the policy fails the turn."""
    verdicts = {
        "bad_call": policy.on_mistake,
        "mistake": policy.on_mistake,
        "outage": policy.on_forge_outage,
        "limit": policy.on_limit,
    }
    for finding in findings:
        if isinstance(finding, Notice) and verdicts.get(finding.fault or "") == "fail":
            return Notice("error", f"I gave up. {finding.text.removeprefix('Incomplete: ')}")
    return None
