"""The forge as one caller sees it during one turn."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, tzinfo
from functools import partial
from typing import Any, Self, TypeVar

from tools.domain import Check, Diff, PullRequest, Ref, Repository
from tools.errors import ForgeError, NotFound, Outage, Unreadable
from tools.forges import Forge
from tools.logs import Failure, read_failure
from tools.masking import mask
from tools.shared import SharedReads

T = TypeVar("T")

RECENT_SECONDS = 15
"""How old a list may be. A pull request that is asked about by itself is always read afresh."""


class ForgeView:
    """Reaches only `repositories`, masks secrets, and fetches each thing once."""

    def __init__(
        self,
        forge: Forge,
        repositories: Iterable[Repository],
        shared: SharedReads,
        retry_waits: Sequence[float] = (),
        time_zone: tzinfo = UTC,
    ) -> None:
        self.repositories = {repository.name: repository for repository in repositories}
        self.now = forge.now().astimezone(time_zone)
        self.outages: list[Outage] = []
        """Those that outlasted the retries, even where a look-up went on without that part."""
        self.left_out: dict[str, ForgeError] = {}
        """The repositories that a look-up needed and went on without."""
        self._forge = forge
        self._shared = shared
        self._retry_waits = retry_waits
        self._fetches: dict[Hashable, asyncio.Future[Any]] = {}

    def within(self, repos: Iterable[str]) -> Self:
        """The same view of fewer repositories."""
        narrower, wanted = copy.copy(self), set(repos)
        narrower.repositories = {n: r for n, r in self.repositories.items() if n in wanted}
        return narrower

    async def in_each(self, read: Callable[[str], Awaitable[list[T]]]) -> list[T]:
        """What `read` finds in the repositories that can be read. Raises if none can."""
        failures: dict[str, ForgeError] = {}

        async def tried(repo: str) -> list[T]:
            try:
                self._check_reach(repo)
                return await read(repo)
            except ForgeError as error:
                failures[repo] = error
                return []

        found = await asyncio.gather(*map(tried, self.repositories))
        if failures and len(failures) == len(found):
            cause = next(iter(failures.values()))
            raise ForgeError(f"I cannot read {', '.join(failures)}. {cause}")
        self.left_out |= failures
        return [each for part in found for each in part]

    async def open_pull_requests(self) -> list[PullRequest]:
        return await self._across("open", self._forge.open_pull_requests)

    async def ended_pull_requests(self) -> list[PullRequest]:
        return await self._across("ended", self._forge.ended_pull_requests)

    async def known_pull_requests(self) -> list[PullRequest]:
        opened, ended = await asyncio.gather(self.open_pull_requests(), self.ended_pull_requests())
        return opened + ended

    async def pull_request(self, ref: Ref) -> PullRequest:
        self._check_reach(ref.repo)
        return _masked(await self._once(ref, lambda: self._forge.pull_request(ref)))

    async def checks(self, pr: PullRequest) -> Sequence[Check]:
        key, read = ("checks", pr.ref, pr.head_sha, pr.ci), partial(self._forge.checks, pr)
        is_asked_about = pr.ref in self._fetches
        checks = await (self._once(key, read) if is_asked_about else self._recent(key, read))
        return [replace(check, summary=mask(check.summary)) for check in checks]

    async def base_checks(self, pr: PullRequest) -> Sequence[Check]:
        return await self._recent(
            ("base", pr.ref.repo, pr.base), lambda: self._forge.base_checks(pr)
        )

    async def failure(self, repo: str, check: Check) -> Failure:
        if (log_id := check.log_id) is None:
            raise Unreadable("It has no log that I can read.")
        key = ("log", repo, log_id)  # A finished job's log never changes.
        read = partial(self._shared.get, key, lambda: read_failure(self._forge.log(repo, log_id)))
        return await self._once(key, read)

    async def paths(self, pr: PullRequest) -> tuple[list[str], bool]:
        """The paths that it touches, and whether the forge lists them all."""
        diff = await self._raw_diff(pr)
        paths = [path for file in diff.files for path in (file.path, file.previous_path) if path]
        return paths, len(diff.files) >= diff.total_files

    async def diff(self, pr: PullRequest) -> Diff:
        raw = await self._raw_diff(pr)
        return await self._once(("masked", pr.ref), lambda: asyncio.to_thread(_masked_diff, raw))

    async def diff_since(self, pr: PullRequest, commit: str) -> Diff | None:
        diff = await self._retrying(lambda: self._forge.diff_since(pr, commit))
        return diff and await asyncio.to_thread(_masked_diff, diff)

    def close(self) -> None:
        for fetch in self._fetches.values():
            fetch.cancel()

    async def _raw_diff(self, pr: PullRequest) -> Diff:
        # The sizes change when the base branch takes in part of the change.
        key = ("diff", pr.ref, pr.head_sha, pr.base, pr.additions, pr.deletions, pr.changed_files)
        read = partial(self._shared.get, key, lambda: self._forge.diff(pr), chars=_chars)
        return await self._once(key, read)

    async def _across(
        self, kind: str, fetch: Callable[[str], Awaitable[Sequence[PullRequest]]]
    ) -> list[PullRequest]:
        async def read(repo: str) -> list[PullRequest]:
            return await asyncio.to_thread(list, map(_masked, await fetch(repo)))

        return await self.in_each(lambda repo: self._recent((kind, repo), partial(read, repo)))

    def _check_reach(self, repo: str) -> None:
        if repo not in self.repositories:
            raise NotFound(f"{repo} is not among the repositories that I read here.")
        if why := self.repositories[repo].unreadable:
            raise ForgeError(why)

    async def _recent(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T:
        read = partial(self._shared.get, key, fetch, seconds=RECENT_SECONDS)
        return await self._once(("recent", key), read)

    async def _once(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T:
        if key not in self._fetches:
            self._fetches[key] = asyncio.ensure_future(self._retrying(fetch))
        # Shielded: others wait for the same fetch.
        result: T = await asyncio.shield(self._fetches[key])
        return result

    async def _retrying(self, fetch: Callable[[], Awaitable[T]]) -> T:
        for wait in self._retry_waits:
            with suppress(Outage):
                return await fetch()
            await asyncio.sleep(wait)
        try:
            return await fetch()
        except Outage as outage:
            self.outages.append(outage)
            raise


def _chars(diff: Diff) -> int:
    return sum(len(file.path) + len(file.patch or "") for file in diff.files)


def _masked(pr: PullRequest) -> PullRequest:
    reviews = tuple(replace(review, body=mask(review.body)) for review in pr.reviews)
    return replace(pr, title=mask(pr.title), body=mask(pr.body), reviews=reviews)


def _masked_diff(diff: Diff) -> Diff:
    files = tuple(replace(file, patch=file.patch and mask(file.patch)) for file in diff.files)
    return replace(diff, files=files)
