"""Pull requests, checks and diffs, as every forge is made to report them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

CheckState = Literal["passed", "failed", "running", "queued", "cancelled", "skipped"]
CiState = Literal["passed", "failed", "running", "cancelled", "none", "unknown"]
ReviewState = Literal["approved", "changes_requested", "commented", "dismissed"]
FileStatus = Literal["added", "modified", "removed", "renamed"]


@dataclass(frozen=True, order=True)
class Ref:
    """What identifies a pull request."""

    repo: str
    number: int

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"

    @classmethod
    def parse(cls, text: str) -> Self:
        repo, _, number = text.rpartition("#")
        return cls(repo, int(number))


@dataclass(frozen=True)
class Repository:
    name: str
    url: str
    private: bool | None
    """None if it has never been read."""
    unreadable: str = ""
    """Why it cannot be read at present."""


@dataclass(frozen=True)
class Review:
    author: str
    state: ReviewState
    submitted_at: datetime
    body: str = ""
    commit: str | None = None


@dataclass(frozen=True)
class Check:
    """The latest run of one check on one commit."""

    name: str
    state: CheckState
    required: bool | None
    """None where the forge would not say."""
    url: str | None = None
    summary: str = ""
    """What the check says of itself: all there is to quote when it has no log."""
    log_id: str | None = None
    failed_before: bool = False
    """An earlier run of this check on the same commit failed."""
    passed_before: bool = False


@dataclass(frozen=True)
class PullRequest:
    ref: Ref
    url: str
    title: str
    body: str
    author: str
    by_bot: bool
    state: Literal["open", "merged", "closed"]
    draft: bool
    created_at: datetime
    updated_at: datetime
    base: str
    head: str
    head_sha: str
    labels: tuple[str, ...]
    requested_reviewers: tuple[str, ...]
    """Logins, and teams as `org/slug`."""
    reviews: tuple[Review, ...]
    """Oldest first."""
    conflicts: bool | None
    """None while the forge has not worked it out."""
    additions: int
    deletions: int
    changed_files: int
    ci: CiState
    committed_at: datetime
    """Of the head commit."""
    requested_at: tuple[tuple[str, datetime], ...] = ()
    """Since when a requested reviewer has been wanted, where the forge says."""
    needs_more_reviews: bool = False
    """The repository's rules want a review that has not been given."""
    behind_base: bool = False
    """The repository's rules want the branch brought up to date."""
    held_by_rules: bool = False
    """The forge reports the merge as blocked, for whatever reason."""

    @property
    def size(self) -> int:
        return self.additions + self.deletions

    @property
    def peer_reviews(self) -> list[Review]:
        """A forge files the author's replies to comments as reviews too."""
        return [review for review in self.reviews if review.author != self.author]

    @property
    def verdicts(self) -> dict[str, Review]:
        """Each reviewer's standing approval or request for changes."""
        latest = {review.author: review for review in self.reviews if review.state != "commented"}
        return {author: review for author, review in latest.items() if review.state != "dismissed"}

    @property
    def approvers(self) -> list[str]:
        return [author for author, review in self.verdicts.items() if review.state == "approved"]

    @property
    def objectors(self) -> list[str]:
        return [author for author, review in self.verdicts.items() if review.state != "approved"]

    @property
    def approved(self) -> bool:
        return bool(self.approvers) and not self.objectors and not self.needs_more_reviews


@dataclass(frozen=True)
class FileChange:
    path: str
    status: FileStatus
    additions: int
    deletions: int
    patch: str | None
    """None for a binary file, a pure rename, or a patch that the forge withholds."""
    previous_path: str | None = None


@dataclass(frozen=True)
class Diff:
    files: tuple[FileChange, ...]
    total_files: int
    """More than `len(files)` where the forge stops listing."""


def ci_state(checks: Iterable[Check]) -> CiState:
    states = {check.state for check in checks}
    if not states:
        return "none"
    if "failed" in states:
        return "failed"
    if states & {"running", "queued"}:
        return "running"
    return "cancelled" if "cancelled" in states else "passed"
