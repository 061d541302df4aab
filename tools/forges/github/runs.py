"""From the many runs that GitHub keeps on a commit to one check for each job."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from tools.domain import Check, CheckState, ci_state

Tally = Counter[CheckState]
"""How many runs are in each state, superseded ones included."""

_STATES: dict[str, CheckState] = {
    "SUCCESS": "passed",
    "NEUTRAL": "skipped",
    "SKIPPED": "skipped",
    "FAILURE": "failed",
    "ERROR": "failed",
    "TIMED_OUT": "failed",
    "STARTUP_FAILURE": "failed",
    "ACTION_REQUIRED": "failed",
    "CANCELLED": "cancelled",
    "STALE": "cancelled",
    "IN_PROGRESS": "running",
}
_GREEN: set[CheckState] = {"passed", "skipped"}

_HIDDEN_CHECKS = Check("checks hidden from this token", "passed", required=None)


def run_state(word: str) -> CheckState:
    """The state for a check run's conclusion or status. A word not known is never green."""
    return _STATES.get(word.upper(), "queued")


def status_state(word: str) -> CheckState:
    return "running" if word.upper() == "PENDING" else run_state(word)


def all_green(tally: Tally) -> bool:
    return set(+tally) <= _GREEN


@dataclass(frozen=True)
class Run:
    """A check run or a commit status."""

    name: str
    state: CheckState
    order: int
    """Higher for a later run."""
    series: str = "status"
    """Runs of one name replace each other only within a series: a workflow and its trigger."""
    source: str = "status"
    """The workflow or app, as people know it."""
    event: str = ""
    suite: str | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    required: bool | None = None
    url: str | None = None
    summary: str = ""
    log_id: str | None = None
    earlier_attempts: frozenset[CheckState] = frozenset()

    def replaces(self, other: "Run") -> bool:
        if self.order <= other.order:
            return False
        if self.suite is None or self.suite != other.suite:
            return True
        # Matrix jobs can share a name. A re-run differs from such a twin by starting afterwards.
        return other.completed_at is not None and (
            self.started_at is None or self.started_at >= other.completed_at
        )


def collapse(runs: Iterable[Run]) -> list[Check]:
    jobs: defaultdict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        jobs[run.series, run.name].append(run)
    standing = [
        (run, run.earlier_attempts | {old.state for old in namesakes if run.replaces(old)})
        for namesakes in jobs.values()
        for run in namesakes
        if not any(other.replaces(run) for other in namesakes)
    ]
    names = _distinct_names([run for run, _ in standing])
    return [
        Check(
            name=name,
            state=run.state,
            required=run.required,
            url=run.url,
            summary=run.summary,
            log_id=run.log_id,
            failed_before="failed" in before,
            passed_before="passed" in before,
        )
        for name, (run, before) in zip(names, standing, strict=True)
    ]


def collapse_partial(visible: Sequence[Run], tally: Tally | None) -> list[Check] | None:
    """The checks when some may be hidden, or None if a hidden one could change the verdict."""
    checks = collapse(visible)
    if tally and all_green(tally):
        return [check for check in checks if check.state in _GREEN] or [_HIDDEN_CHECKS]
    if ci_state(checks) == "failed":
        return checks
    found: Tally = Counter(run.state for run in visible)
    return checks if tally and found <= tally and all_green(tally - found) else None


def _distinct_names(runs: Sequence[Run]) -> list[str]:
    by_name = Counter(run.name for run in runs)
    by_source = Counter((run.name, run.source) for run in runs)
    taken: Counter[str] = Counter()
    names = []
    for run in runs:
        name = run.name if by_name[run.name] == 1 else f"{run.source} / {run.name}"
        if by_source[run.name, run.source] > 1 and run.event:
            name += f" ({run.event})"
        taken[name] += 1
        names.append(name if taken[name] == 1 else f"{name} [{taken[name]}]")
    return names
