"""What a turn gives back: findings, notices about the question itself, and prose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tools.domain import PullRequest, Repository
from tools.findings import Listing, Report

Outcome = Literal[
    "answered", "not_found", "clarify", "refused", "out_of_scope", "incomplete", "error"
]
Fault = Literal["bad_call", "mistake", "outage", "limit", "bug"]


@dataclass(frozen=True)
class Choice:
    """What the asker may have meant, and what was asked of it."""

    among: tuple[PullRequest, ...]
    look_up: str
    question: str


@dataclass(frozen=True)
class Notice:
    """One sentence in place of a finding."""

    outcome: Outcome
    text: str
    with_examples: bool = False
    fault: Fault | None = None
    choice: Choice | None = None


@dataclass(frozen=True)
class Refusal:
    """An order to write, and where the person can carry it out."""

    pull_requests: tuple[PullRequest, ...]
    repositories: tuple[Repository, ...]


@dataclass(frozen=True)
class Recall:
    first: str
    latest: tuple[str, ...]
    focus: tuple[PullRequest, ...]


Finding = Listing | Report | Notice | Refusal | Recall


def choices(findings: Iterable[Finding]) -> list[Choice]:
    return [each.choice for each in findings if isinstance(each, Notice) and each.choice]


def subjects(finding: Finding) -> tuple[PullRequest, ...]:
    """The pull requests that a finding is about, in the order shown."""
    match finding:
        case Listing():
            return tuple(row.pull_request for row in finding.rows)
        case Refusal():
            return finding.pull_requests
        case Recall():
            return finding.focus
        case Notice():
            return ()
    return (finding.pull_request,)


@dataclass(frozen=True)
class Prose:
    text: str
    """The sentences that passed the check, if any."""
    model: str | None = None
    seconds: float = 0


@dataclass(frozen=True)
class Answer:
    findings: tuple[Finding, ...]
    final: bool = True
    prose: Mapping[int, Prose] = field(default_factory=dict)
    """By the position of the finding that it is about."""
    awaiting_prose: int = 0
    """How many findings were offered to the model, so that room is kept for its words."""
    claimed_login: str | None = None
    plan: str = ""
    planned_by: tuple[str, ...] = ()

    @property
    def models(self) -> list[str]:
        writers = (prose.model for prose in self.prose.values() if prose.model)
        return [*dict.fromkeys((*self.planned_by, *writers))]

    @property
    def outcome(self) -> Outcome:
        outcomes = [_outcome(finding) for finding in self.findings]
        if "incomplete" in outcomes or {"error", "answered"} <= set(outcomes):
            return "incomplete"
        ranked: tuple[Outcome, ...] = ("error", "answered", "refused", "clarify", "not_found")
        return next((outcome for outcome in ranked if outcome in outcomes), "out_of_scope")


def _outcome(finding: Finding) -> Outcome:
    if isinstance(finding, Notice):
        return finding.outcome
    return "refused" if isinstance(finding, Refusal) else "answered"
