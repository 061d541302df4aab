"""Where requests may go, and the guard that keeps every one of them a read."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Self

import httpx

from tools.errors import ForgeError
from tools.forges.github.failures import CHECK_URL

_trusted_certificates = cache(httpx.create_ssl_context)


class WriteRefused(Exception):
    """A request could have changed something. No `ForgeError`, because only a bug sends one."""


@dataclass(frozen=True)
class Endpoints:
    rest: str
    graphql: str

    @classmethod
    def parse(cls, api_url: str) -> Self:
        # The address is not echoed: it may hold a password.
        problem = ForgeError(f"GITHUB_API_URL is not a plain http(s) address. {CHECK_URL}")
        try:
            url = httpx.URL(api_url.strip())
        except httpx.InvalidURL as error:
            raise problem from error
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
            raise problem
        if url.userinfo or url.query or url.fragment:
            raise problem
        rest = str(url).rstrip("/")
        # Enterprise Server has /api/graphql beside /api/v3.
        return cls(rest, f"{rest.removesuffix('/v3')}/graphql")


class ReadOnlyTransport(httpx.AsyncBaseTransport):
    """Passes GETs, GraphQL queries and an App's token exchange. Redirects come through here too."""

    def __init__(self, endpoints: Endpoints) -> None:
        self._endpoints = endpoints
        # A client, because a bare transport ignores HTTPS_PROXY and NO_PROXY.
        self._network = httpx.AsyncClient(verify=_trusted_certificates())

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await request.aread()
        if not self._only_reads(request):
            raise WriteRefused(f"{request.method} {request.url.path}")
        return await self._network.send(request, stream=True)

    async def aclose(self) -> None:
        await self._network.aclose()

    def _only_reads(self, request: httpx.Request) -> bool:
        # X-HTTP-Method-Override and its kin turn one verb into another.
        if any("method" in header for header in request.headers):
            return False
        if request.method == "GET":
            return not request.content and not {"query", "_method"} & set(request.url.params)
        if request.method != "POST":
            return False
        if request.url == self._endpoints.graphql:
            return _is_query(request.content)
        exchange = re.escape(self._endpoints.rest) + r"/app/installations/\d+/access_tokens"
        return bool(re.fullmatch(exchange, str(request.url))) and not request.content


def _is_query(body: bytes) -> bool:
    """A write needs its keyword, which GraphQL cannot escape; so the word is banned outright.

    Outside text travels in variables, and never trips this.
    """
    try:
        # Pairs, so that a repeated key cannot show this check one document and GitHub another.
        fields = json.loads(body, object_pairs_hook=tuple)
    except ValueError:
        return False
    match fields:
        case (("query", str(document)), ("variables", _)):
            return not re.search("mutation|subscription", document, re.IGNORECASE)
    return False
