"""Slack's Web API, with its failures sorted into two kinds: try later, and no."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot import metrics

Json = dict[str, Any]
T = TypeVar("T")

RATE_LIMIT_WAITS = 10
BAD_TOKEN = {"account_inactive", "invalid_auth", "token_expired", "token_revoked"}
TRANSIENT = {
    "external_channel_migrating",
    "fatal_error",
    "internal_error",
    "org_login_required",
    "request_timeout",
    "service_unavailable",
    "team_added_to_org",
    "update_failed",
}


class SlackAway(Exception):
    """The call may work later. It may also have taken effect."""


class RateLimited(SlackAway):
    """The call had no effect."""

    def __init__(self, retry_after: float) -> None:
        super().__init__("rate limited")
        self.retry_after = retry_after


class SlackRefused(Exception):
    """The call had no effect, and would have none if repeated."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code
        self.is_about_the_token = code in BAD_TOKEN


def make_client(token: str, api_url: str | None) -> AsyncWebClient:
    return AsyncWebClient(
        token=token,
        base_url=api_url or AsyncWebClient.BASE_URL,
        timeout=15,
        retry_handlers=[],  # the default one posts twice when a connection drops
    )


async def call(request: Awaitable[AsyncSlackResponse]) -> AsyncSlackResponse:
    try:
        return await request
    except SlackApiError as error:
        failure = _classify(error.response)
    except (aiohttp.ClientError, OSError) as error:
        failure = SlackAway(type(error).__name__)
    kinds = {RateLimited: "rate_limited", SlackAway: "away", SlackRefused: "refused"}
    metrics.SLACK_ERRORS.labels(kinds[type(failure)]).inc()
    raise failure


async def patiently(action: Callable[[], Awaitable[T]], outage_waits: Iterable[float] = ()) -> T:
    """Repeats the action through rate limits, and through one other failure for each wait."""
    waits, limited = iter(outage_waits), 0
    while True:
        try:
            return await action()
        except RateLimited as error:
            if (limited := limited + 1) > RATE_LIMIT_WAITS:
                raise
            await asyncio.sleep(error.retry_after)
        except SlackAway:
            if (wait := next(waits, None)) is None:
                raise
            await asyncio.sleep(wait)


async def read_pages(
    client: AsyncWebClient,
    method: str,
    key: str,
    outage_waits: list[float],
    arguments: Mapping[str, object],
) -> list[Json]:
    """The lists under `key` in all of a method's pages, joined."""

    def read(cursor: str | None) -> Awaitable[AsyncSlackResponse]:
        params = {**arguments, "limit": 200, "cursor": cursor}
        return call(client.api_call(method, http_verb="GET", params=params))

    found: list[Json] = []
    cursor = None
    while True:
        page = await patiently(partial(read, cursor), outage_waits)
        found += page[key] or []
        if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
            return found


def _classify(response: object) -> Exception:
    if not isinstance(response, AsyncSlackResponse):
        return SlackAway("unreadable response")
    code = response.data.get("error") if isinstance(response.data, dict) else None
    if response.status_code == 429 or code in ("ratelimited", "rate_limited"):
        retry_after = response.headers.get("Retry-After", "")
        return RateLimited(int(retry_after) if retry_after.isdecimal() else 1)
    if code is None or code in TRANSIENT or response.status_code >= 500:
        return SlackAway(code or f"HTTP {response.status_code}")
    return SlackRefused(code)
