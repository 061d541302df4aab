"""A pull request's CI result, with the cause of each failure."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tools.blame import gather_evidence
from tools.domain import Check, PullRequest, ci_state
from tools.errors import ForgeError, Unreadable
from tools.findings import Cause, CiReport
from tools.view import ForgeView

MOST_LOGS = 12


async def ci_report(view: ForgeView, pr: PullRequest) -> CiReport:
    try:
        checks = await view.checks(pr)
    except Unreadable as error:
        return CiReport(replace(pr, ci="unknown"), unreadable=str(error))
    # The checks were read last, so they overrule the summary, unless some are hidden from us.
    state = ci_state(checks)
    if pr.ci != "unknown" or state == "failed":
        pr = replace(pr, ci=state)
    failed = _failed(checks)
    read = await asyncio.gather(*(_read(view, pr, check) for check in failed[:MOST_LOGS]))
    causes = _grouped(read)
    evidence = await asyncio.gather(*(gather_evidence(view, pr, cause) for cause in causes))
    explained = (replace(cause, evidence=e) for cause, e in zip(causes, evidence, strict=True))
    return CiReport(pr, tuple(checks), tuple(explained), tuple(failed[MOST_LOGS:]))


async def first_cause(view: ForgeView, pr: PullRequest) -> tuple[str, str]:
    """A failed check's name and its one-line cause, each empty where it cannot be had."""
    try:
        failed = _failed(await view.checks(pr))
    except ForgeError:
        return "", ""
    if not failed:
        return "", ""
    failure = (await _read(view, pr, failed[0])).failure
    return failed[0].name, failure.headline if failure else failed[0].summary


def _failed(checks: Sequence[Check]) -> list[Check]:
    """Each job gets a turn before a matrix, `test (3.12)`, gets a second."""
    seen: Counter[str] = Counter()

    def rank(check: Check) -> tuple[bool, bool, int]:
        job = check.name.partition("(")[0]
        seen[job] += 1
        return check.required is False, check.log_id is None, seen[job]

    return sorted((check for check in checks if check.state == "failed"), key=rank)


async def _read(view: ForgeView, pr: PullRequest, check: Check) -> Cause:
    try:
        return Cause((check,), await view.failure(pr.ref.repo, check))
    except ForgeError as error:
        return Cause((check,), None, no_log=str(error))


def _grouped(causes: Sequence[Cause]) -> list[Cause]:
    """One cause for all the matrix jobs that fail alike; those that say why come first."""
    alike: defaultdict[object, list[Cause]] = defaultdict(list)
    for cause in causes:
        if cause.failure:
            alike[cause.failure.signature or cause.failure.headline].append(cause)
        else:
            alike[cause.no_log, cause.checks[0].summary].append(cause)
    merged = [
        replace(group[0], checks=tuple(cause.checks[0] for cause in group))
        for group in alike.values()
    ]
    return sorted(merged, key=lambda cause: not (cause.failure and cause.failure.signature))
