"""Signed, bounded and read-only requests to GitHub."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from contextlib import aclosing
from datetime import UTC, datetime
from typing import TypeVar

import httpx
from pydantic import BaseModel

from tools.errors import ForgeError, NotFound
from tools.forges.github.auth import AppCredentials, AppTokens, FixedToken
from tools.forges.github.failures import CHECK_URL, BadCredentials, Overloaded, failure, unreachable
from tools.forges.github.responses import Nodes, decode, decode_graphql
from tools.forges.github.transport import Endpoints, ReadOnlyTransport

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

CONCURRENT_REQUESTS = 10
PAGE_SIZE = 100
SMALLEST_PAGE = 25
"""A page that GitHub gives up on is halved, down to this."""
_MAX_PAGES = 30
_ETAG_BYTES = 16 * 2**20


async def together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but the first failure cancels the rest."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class ETags:
    """The latest bodies, up to a total size. One is reused only after GitHub answers 304."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[str, tuple[str, bytes]] = OrderedDict()

    def get(self, url: str) -> tuple[str, bytes] | None:
        return self._entries.get(url)

    def put(self, url: str, etag: str, body: bytes) -> None:
        if url in self._entries:
            self._drop(url)
        self._entries[url] = (etag, body)
        self._room -= len(url) + len(body)
        while self._room < 0:
            self._drop(next(iter(self._entries)))

    def _drop(self, url: str) -> None:
        _, body = self._entries.pop(url)
        self._room += len(url) + len(body)


class Client:
    """Every call names its repository, since an App has one token for each owner."""

    def __init__(self, api_url: str, token: str | None, app: AppCredentials | None) -> None:
        self._endpoints = Endpoints.parse(api_url)
        self._credentials = AppTokens(app, self._send_as_app) if app else FixedToken(token)
        self._slots = asyncio.Semaphore(CONCURRENT_REQUESTS)
        self._etags = ETags(_ETAG_BYTES)
        self.http = httpx.AsyncClient(
            transport=ReadOnlyTransport(self._endpoints),
            headers={"User-Agent": "pulley", "Accept": "application/vnd.github+json"},
            # GitHub abandons a request after ten seconds.
            timeout=httpx.Timeout(20, connect=10),
        )

    async def query(self, repo: str, document: str, shape: type[M], **variables: object) -> M:
        body = {"query": document, "variables": variables}
        request = self.http.build_request("POST", self._endpoints.graphql, json=body)
        try:
            response = await self._send_signed(repo, request)
        except NotFound as error:
            raise ForgeError(f"There is no GitHub API at {request.url}. {CHECK_URL}") from error
        return decode_graphql(response, shape, datetime.now(UTC))

    async def nodes(
        self, repo: str, document: str, shape: type[Nodes[T]], ids: list[str]
    ) -> list[T]:
        """The objects with these ids, asked for in halves if GitHub cannot manage them at once."""
        if not ids:
            return []
        try:
            return (await self.query(repo, document, shape, ids=ids)).nodes
        except Overloaded:
            if len(ids) == 1:
                raise
        halves = ids[: len(ids) // 2], ids[len(ids) // 2 :]
        first, second = await together(self.nodes(repo, document, shape, half) for half in halves)
        return first + second

    async def get(self, repo: str, path: str, shape: type[M], **params: str | int) -> M:
        request = self._rest_request(repo, path, params)
        url = str(request.url)
        if known := self._etags.get(url):
            request.headers["If-None-Match"] = known[0]
        response = await self._send_signed(repo, request)
        if known and response.status_code == 304:
            self._etags.put(url, *known)
            return decode(known[1], shape)
        if etag := response.headers.get("etag"):
            self._etags.put(url, etag, response.content)
        return decode(response.content, shape)

    async def get_all(
        self,
        repo: str,
        path: str,
        shape: type[M],
        items: Callable[[M], list[T]],
        expected: int = 0,
        **params: str | int,
    ) -> list[T]:
        """A paged list. The pages that `expected` items fill are fetched at once.

        A short page ends the list: a `Link` header can be out of date on a page that is unchanged.
        """

        async def page(number: int) -> list[T]:
            return items(
                await self.get(repo, path, shape, **params, per_page=PAGE_SIZE, page=number)
            )

        at_once = min(expected // PAGE_SIZE + 1, _MAX_PAGES)
        pages = await together(page(number + 1) for number in range(at_once))
        while len(pages[-1]) == PAGE_SIZE and len(pages) < _MAX_PAGES:
            pages.append(await page(len(pages) + 1))
        return [item for each in pages for item in each]

    async def download(self, repo: str, path: str) -> AsyncGenerator[bytes]:
        response = await self._send_signed(repo, self._rest_request(repo, path, {}), stream=True)
        async with aclosing(response):
            try:
                async for chunk in response.aiter_bytes():
                    yield chunk
            except httpx.RequestError as error:
                raise ForgeError("The download broke off. Try again.") from error

    def _rest_request(self, repo: str, path: str, params: Mapping[str, str | int]) -> httpx.Request:
        url = f"{self._endpoints.rest}/repos/{repo}/{path}"
        return self.http.build_request("GET", url, params=params)

    async def _send_signed(
        self, repo: str, request: httpx.Request, stream: bool = False
    ) -> httpx.Response:
        token = await self._credentials.token(repo)
        try:
            return await self._send(request, token, stream)
        except BadCredentials:
            renewed = await self._credentials.token(repo, rejected=token)
            if renewed == token:
                raise
        return await self._send(request, renewed, stream)

    async def _send_as_app(self, method: str, path: str, proof: str) -> httpx.Response:
        return await self._send(self.http.build_request(method, self._endpoints.rest + path), proof)

    async def _send(
        self, request: httpx.Request, token: str, stream: bool = False
    ) -> httpx.Response:
        request.headers["Authorization"] = f"Bearer {token}"
        try:
            async with self._slots:
                # httpx drops the token when a redirect leaves the origin, as a log's does.
                response = await self.http.send(
                    request, stream=stream, follow_redirects=request.method == "GET"
                )
                if response.is_success or response.status_code == 304:
                    return response
                async with aclosing(response):
                    await response.aread()
        except httpx.RequestError as error:
            raise unreachable(error) from error
        raise failure(response, datetime.now(UTC))
