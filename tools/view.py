"""The forge as one caller sees it during one turn."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from tools.domain import Check, Diff, PullRequest, Ref, Repository
from tools.errors import NotFound, Outage, Unreadable
from tools.forges import Forge
from tools.logs import Failure, read_failure
from tools.masking import mask

T = TypeVar("T")

REMEMBERED_LOGS = 500


class LogCache:
    """What finished jobs' logs said. Such a log never changes, so this outlives the turn."""

    def __init__(self) -> None:
        self._failures: OrderedDict[tuple[str, str], Failure] = OrderedDict()

    async def read(self, forge: Forge, repo: str, log_id: str) -> Failure:
        failure = self._failures.pop((repo, log_id), None)
        failure = failure or await read_failure(forge.log(repo, log_id))
        self._failures[repo, log_id] = failure
        if len(self._failures) > REMEMBERED_LOGS:
            self._failures.popitem(last=False)
        return failure


class ForgeView:
    """Reaches only `repositories`, masks secrets, and fetches each thing once."""

    def __init__(
        self,
        forge: Forge,
        repositories: Iterable[Repository],
        logs: LogCache,
        retry_waits: Sequence[float] = (),
    ) -> None:
        self.repositories = {repository.name: repository for repository in repositories}
        self.now = forge.now()
        self._forge = forge
        self._logs = logs
        self._retry_waits = retry_waits
        self._fetches: dict[Hashable, asyncio.Future[Any]] = {}

    async def open_pull_requests(self) -> list[PullRequest]:
        return await self._once("open", lambda: self._across(self._forge.open_pull_requests))

    async def ended_pull_requests(self) -> list[PullRequest]:
        return await self._once("ended", lambda: self._across(self._forge.ended_pull_requests))

    async def known_pull_requests(self) -> list[PullRequest]:
        opened, ended = await asyncio.gather(self.open_pull_requests(), self.ended_pull_requests())
        return opened + ended

    async def pull_request(self, ref: Ref) -> PullRequest:
        if ref.repo not in self.repositories:
            raise NotFound(f"{ref.repo} is not among the repositories that I read here.")
        return _masked(await self._once(ref, lambda: self._forge.pull_request(ref)))

    async def checks(self, pr: PullRequest) -> Sequence[Check]:
        checks = await self._once(("checks", pr.ref, pr.head_sha), lambda: self._forge.checks(pr))
        return [replace(check, summary=mask(check.summary)) for check in checks]

    async def base_checks(self, pr: PullRequest) -> Sequence[Check]:
        return await self._once(("base", pr.ref.repo, pr.base), lambda: self._forge.base_checks(pr))

    async def failure(self, repo: str, check: Check) -> Failure:
        if (log_id := check.log_id) is None:
            raise Unreadable("It has no log that I can read.")
        return await self._once(
            ("log", repo, log_id), lambda: self._logs.read(self._forge, repo, log_id)
        )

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
        return await self._once(("diff", pr.ref), lambda: self._forge.diff(pr))

    async def _across(
        self, fetch: Callable[[str], Awaitable[Sequence[PullRequest]]]
    ) -> list[PullRequest]:
        by_repo = await asyncio.gather(*map(fetch, self.repositories))
        return await asyncio.to_thread(lambda: [_masked(pr) for each in by_repo for pr in each])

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
        return await fetch()


def _masked(pr: PullRequest) -> PullRequest:
    reviews = tuple(replace(review, body=mask(review.body)) for review in pr.reviews)
    return replace(pr, title=mask(pr.title), body=mask(pr.body), reviews=reviews)


def _masked_diff(diff: Diff) -> Diff:
    files = tuple(replace(file, patch=file.patch and mask(file.patch)) for file in diff.files)
    return replace(diff, files=files)
