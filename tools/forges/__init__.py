"""The one read-only interface to wherever pull requests live."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Protocol

from tools.domain import Check, Diff, PullRequest, Ref, Repository

RECENTLY_ENDED = 60


class Forge(Protocol):
    """Every method may raise `ForgeError`. Only `repositories` may come from a cache."""

    def now(self) -> datetime: ...

    async def repositories(self) -> Sequence[Repository]:
        """The configured repositories, spelled as the forge spells them.

        One that cannot be read says so. Raises only if that holds for all.
        """

    async def open_pull_requests(self, repo: str) -> Sequence[PullRequest]: ...

    async def ended_pull_requests(self, repo: str) -> Sequence[PullRequest]:
        """The most recently merged or closed ones: all, or at least `RECENTLY_ENDED`."""

    async def pull_request(self, ref: Ref) -> PullRequest:
        """Raises `NotFound`."""

    async def checks(self, pull_request: PullRequest) -> Sequence[Check]:
        """The checks on `head_sha`, re-runs collapsed. Raises `Unreadable`."""

    async def base_checks(self, pull_request: PullRequest) -> Sequence[Check]:
        """The checks on the tip of the base branch. Raises `Unreadable`."""

    def log(self, repo: str, log_id: str) -> AsyncIterator[bytes]:
        """A check's raw log. Raises `Unreadable`."""

    async def diff(self, pull_request: PullRequest) -> Diff: ...

    async def diff_since(self, pull_request: PullRequest, commit: str) -> Diff | None:
        """What changed from `commit` to the head; None if a force-push took it off the branch."""

    async def aclose(self) -> None: ...
