"""What look-ups return. Every fact in a reply is rendered from one of these."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from tools.domain import Check, Diff, PullRequest, Ref, Review
from tools.filters import Filter
from tools.hunks import Excerpt, Hunk
from tools.logs import Failure

Grouping = Literal["author", "reviewer", "label"]
DiffView = Literal["files", "summary", "code", "since_review"]
MoveKind = Literal[
    "review", "answer", "fix_ci", "rerun_ci", "resolve", "update", "ask", "unblock", "merge"
]


@dataclass(frozen=True)
class Move:
    """What one person must do for a pull request to get any further."""

    who: str
    kind: MoveKind
    since: datetime


@dataclass(frozen=True)
class Row:
    pull_request: PullRequest
    failed_check: str = ""
    cause: str = ""
    moves: tuple[Move, ...] = ()
    """Those that the list was asked for."""


@dataclass(frozen=True)
class Listing:
    filter: Filter
    """As it was applied, with names as the forge spells them."""
    rows: tuple[Row, ...]
    total: int
    remaining: int
    undecided: tuple[PullRequest, ...]
    """Left out because the forge would not say whether they match."""
    earlier: tuple[Ref, ...]
    """Shown on earlier pages."""
    misses_older: bool = False
    """Merged or closed ones that are too old to be read may match too."""
    count_only: bool = False
    per: Grouping | None = None
    tally: tuple[tuple[str, int], ...] = ()

    @property
    def is_paged(self) -> bool:
        return not (self.count_only or self.per)


@dataclass(frozen=True)
class Digest(Listing):
    """Its rows come in runs that wait on the same people."""

    by_bots: int = 0


@dataclass(frozen=True)
class Blocker:
    kind: Literal[
        "draft",
        "changes_requested",
        "unapproved",
        "failed",
        "running",
        "cancelled",
        "checks_unknown",
        "conflicts",
        "conflicts_unknown",
        "behind",
        "rules",
    ]
    names: tuple[str, ...] = ()
    """The reviewers or checks concerned."""


@dataclass(frozen=True)
class Overview:
    pull_request: PullRequest
    blockers: tuple[Blocker, ...]
    moves: tuple[Move, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """What bears on whether a failure is the pull request's fault."""

    on_base: Literal["same", "different", "fails", "passes", "unknown"] = "unknown"
    """`fails`: the check fails on the base too, but the two errors could not be compared."""
    passed_on_this_commit: bool = False
    same_on: tuple[PullRequest, ...] = ()
    changed_file: str | None = None
    """A file that the failure names and the diff changes."""
    hunk: Hunk | None = None
    """The change in that file or, without one, the change that shares the failure's words."""


@dataclass(frozen=True)
class Cause:
    """One failure, and every check that it brought down."""

    checks: tuple[Check, ...]
    failure: Failure | None
    no_log: str = ""
    """Why there is no `failure`."""
    evidence: Evidence = Evidence()


@dataclass(frozen=True)
class CiReport:
    pull_request: PullRequest
    checks: tuple[Check, ...] = ()
    causes: tuple[Cause, ...] = ()
    unread: tuple[Check, ...] = ()
    """Failed checks past the limit of logs read."""
    unreadable: str = ""
    """Why there are no `checks`."""


@dataclass(frozen=True)
class Since:
    reviewer: str
    state: Literal["changed", "unchanged", "rewritten", "unreviewed", "commit_unknown"]
    review: Review | None = None


@dataclass(frozen=True)
class DiffReport:
    pull_request: PullRequest
    view: DiffView
    question: str
    diff: Diff
    excerpt: Excerpt
    since: Since | None = None


Report = Overview | CiReport | DiffReport
