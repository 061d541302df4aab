"""The `Forge` that reads GitHub."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from datetime import UTC, datetime
from typing import TypeVar
from urllib.parse import quote

from tools.domain import Check, Diff, FileChange, PullRequest, Ref, Repository
from tools.errors import ForgeError, NotFound, Outage, Unreadable
from tools.forges import RECENTLY_ENDED
from tools.forges.directory import Directory
from tools.forges.github import queries
from tools.forges.github.auth import AppCredentials
from tools.forges.github.ci import CiReader
from tools.forges.github.client import PAGE_SIZE, SMALLEST_PAGE, Client, together
from tools.forges.github.diffs import Comparison, Files, authors_share
from tools.forges.github.failures import Gone, Overloaded, RateLimited
from tools.forges.github.pulls import Pull
from tools.forges.github.responses import (
    InRepository,
    MissingScope,
    Node,
    Nodes,
    PageInfo,
    Withheld,
)

T = TypeVar("T")

MAX_OPEN = 2000
MERGE_TEST_SECONDS = 0.5
"""How long GitHub is given to try a merge that it had not tried when first asked."""

_BATCH = 20
"""Pull requests in one query. Busy repositories are reported to time out at fifty."""
_LARGEST_INT = 2**31 - 1


class _About(Node):
    name_with_owner: str
    url: str
    is_private: bool


class _Id(Node):
    id: str


class _IdPage(Nodes[_Id]):
    total_count: int
    page_info: PageInfo


class _Index(Node):
    pull_requests: _IdPage


class _OnePull(Node):
    pull_request: Pull | Withheld | None


class GitHubForge:
    """Raises `ForgeError` at once for a malformed setting. `app` wins over `token`."""

    def __init__(
        self,
        repos: Sequence[str],
        *,
        api_url: str = "https://api.github.com",
        token: str | None = None,
        app: AppCredentials | None = None,
    ) -> None:
        for repo in repos:
            if not re.fullmatch(r"[\w-]+/[\w.-]+", repo, re.ASCII):
                raise ForgeError(f"{repo!r} in PULLEY_REPOS is no repository. Write owner/name.")
        self._client = Client(api_url, token, app)
        self._ci = CiReader(self._client)
        self._directory = Directory(repos, self._repository)
        self._may_name_teams = True

    def now(self) -> datetime:
        return datetime.now(UTC)

    async def repositories(self) -> Sequence[Repository]:
        return await self._directory.repositories()

    async def open_pull_requests(self, repo: str) -> Sequence[PullRequest]:
        ids: dict[str, None] = {}
        cursor = None
        while True:
            # Ordered by update, pull requests would move between pages while these are read.
            page = await self._index(repo, ["OPEN"], "CREATED_AT", PAGE_SIZE, cursor)
            if page.total_count > MAX_OPEN:
                raise ForgeError(
                    f"{repo} has {page.total_count:,} open pull requests, and a list can cover "
                    f"{MAX_OPEN:,}. Ask about one by its number."
                )
            ids |= dict.fromkeys(node.id for node in page.nodes)
            if not page.page_info.has_next_page:
                return [each for each in await self._list(repo, [*ids]) if each.state == "open"]
            cursor = page.page_info.end_cursor

    async def ended_pull_requests(self, repo: str) -> Sequence[PullRequest]:
        ids: dict[str, None] = {}
        cursor = None
        while (wanted := RECENTLY_ENDED - len(ids)) > 0:
            page = await self._index(repo, ["MERGED", "CLOSED"], "UPDATED_AT", wanted, cursor)
            ids |= dict.fromkeys(node.id for node in page.nodes)
            if not page.page_info.has_next_page:
                break
            cursor = page.page_info.end_cursor
        return [each for each in await self._list(repo, [*ids]) if each.state != "open"]

    async def pull_request(self, ref: Ref) -> PullRequest:
        pull = await self._pull(ref)
        if pull.undecided:
            await asyncio.sleep(MERGE_TEST_SECONDS)
            pull = await self._pull(ref)
        [ci] = await self._ci.states(ref.repo, [pull])
        return pull.pull_request(ci)

    async def checks(self, pull_request: PullRequest) -> Sequence[Check]:
        return await self._ci.on_head(pull_request.ref, pull_request.head_sha)

    async def base_checks(self, pull_request: PullRequest) -> Sequence[Check]:
        return await self._ci.on_base(pull_request.ref, pull_request.base)

    async def log(self, repo: str, log_id: str) -> AsyncIterator[bytes]:
        path = f"actions/jobs/{quote(log_id, safe='')}/logs"
        try:
            async with aclosing(self._client.download(repo, path)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except Gone as error:
            raise Unreadable("The log has expired. Re-run the job to get a new one.") from error
        except NotFound as error:
            raise Unreadable("GitHub has no log for this check. Follow its link.") from error
        except (RateLimited, Outage):
            raise
        except ForgeError as error:
            raise Unreadable(f"The log could not be read. {error}") from error

    async def diff(self, pull_request: PullRequest) -> Diff:
        ref, expected = pull_request.ref, pull_request.changed_files
        path = f"pulls/{ref.number}/files"
        files = await self._client.get_all(ref.repo, path, Files, Files.changes, expected)
        return Diff(tuple(files), total_files=max(expected, len(files)))

    async def diff_since(self, pull_request: PullRequest, commit: str) -> Diff | None:
        repo = pull_request.ref.repo
        if commit == pull_request.head_sha:
            return Diff((), total_files=0)
        since = await self._compare(repo, commit, pull_request.head_sha)
        if since is None or since.rewritten:
            return None
        then: Sequence[FileChange] = ()
        now: Sequence[FileChange] = ()
        if since.may_hold_merges or since.cut_short:
            reviewed = await self._compare(repo, pull_request.base, commit)
            then = reviewed.files.changes() if reviewed else ()
            now = (await self.diff(pull_request)).files
        return authors_share(since, then, now)

    async def aclose(self) -> None:
        self._directory.close()
        await self._client.http.aclose()

    async def _repository(self, repo: str) -> Repository:
        about = await self._ask(repo, queries.REPOSITORY, InRepository[_About])
        return Repository(about.name_with_owner, about.url, about.is_private)

    async def _index(
        self, repo: str, states: list[str], order: str, size: int, cursor: str | None
    ) -> _IdPage:
        variables = {"states": states, "order": order, "first": size, "after": cursor}
        try:
            index = await self._ask(repo, queries.INDEX, InRepository[_Index], **variables)
        except Overloaded:
            if size <= SMALLEST_PAGE:
                raise
            return await self._index(repo, states, order, size // 2, cursor)
        return index.pull_requests

    async def _list(self, repo: str, ids: list[str]) -> list[PullRequest]:
        batches = (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
        listed = await together(self._batch(repo, batch) for batch in batches)
        return [pull_request for batch in listed for pull_request in batch]

    async def _batch(self, repo: str, ids: list[str]) -> list[PullRequest]:
        pulls = await self._pulls(repo, ids)
        if undecided := [pull.id for pull in pulls if pull.undecided]:
            await asyncio.sleep(MERGE_TEST_SECONDS)
            again = {pull.id: pull for pull in await self._pulls(repo, undecided)}
            pulls = [again.get(pull.id, pull) for pull in pulls]
        states = await self._ci.states(repo, pulls)
        return [pull.pull_request(ci) for pull, ci in zip(pulls, states, strict=True)]

    async def _pulls(self, repo: str, ids: list[str]) -> list[Pull]:
        shape = Nodes[Pull | Withheld | None]
        nodes = await self._naming_teams_if_allowed(
            queries.PULLS, lambda document: self._client.nodes(repo, document, shape, ids)
        )
        found = (_unless_missing(node, f"a pull request of {repo}") for node in nodes)
        return [pull for pull in found if pull]

    async def _pull(self, ref: Ref) -> Pull:
        if 0 < ref.number <= _LARGEST_INT:
            shape = InRepository[_OnePull]
            answer = await self._naming_teams_if_allowed(
                queries.PULL,
                lambda document: self._ask(ref.repo, document, shape, number=ref.number),
            )
            if pull := _unless_missing(answer.pull_request, str(ref)):
                return pull
        raise NotFound(f"There is no pull request {ref}.")

    async def _compare(self, repo: str, older: str, newer: str) -> Comparison | None:
        path = f"compare/{quote(older, safe='')}...{quote(newer, safe='')}"
        try:
            return await self._client.get(repo, path, Comparison)
        except NotFound:
            return None

    async def _ask(
        self, repo: str, document: str, shape: type[InRepository[T]], **variables: object
    ) -> T:
        variables |= queries.repository_variables(repo)
        answer = await self._client.query(repo, document, shape, **variables)
        found = _unless_missing(answer.repository, repo)
        if found is None:
            raise NotFound(
                f"GitHub has no repository {repo}, or hides it from this token. "
                "Check PULLEY_REPOS and which repositories the token may read."
            )
        return found

    async def _naming_teams_if_allowed(
        self, document: str, send: Callable[[str], Awaitable[T]]
    ) -> T:
        if self._may_name_teams:
            try:
                return await send(document)
            except MissingScope:
                self._may_name_teams = False
        return await send(queries.without_team_names(document))


def _unless_missing(value: T | Withheld | None, subject: str) -> T | None:
    """None for what does not exist. What exists and was withheld must not vanish silently."""
    if not isinstance(value, Withheld):
        return value
    if value.error_type == "NOT_FOUND":
        return None
    raise ForgeError(
        f"GitHub withheld {subject}: {value.error_message}. "
        "Check the token's permissions against docs/github.md."
    )
