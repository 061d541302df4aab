"""Slack's Web API, with its failures sorted into two kinds: try later, and no."""

from collections.abc import Awaitable

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

TRANSIENT = {"fatal_error", "internal_error", "request_timeout", "service_unavailable"}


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
        raise _classify(error.response) from None
    except (aiohttp.ClientError, OSError) as error:
        raise SlackAway(type(error).__name__) from error


def _classify(response: object) -> Exception:
    if not isinstance(response, AsyncSlackResponse):
        return SlackAway("unreadable response")
    code = response.data.get("error") if isinstance(response.data, dict) else None
    if response.status_code == 429 or code == "ratelimited":
        retry_after = response.headers.get("Retry-After", "")
        return RateLimited(int(retry_after) if retry_after.isdecimal() else 1)
    if code is None or code in TRANSIENT or response.status_code >= 500:
        return SlackAway(code or f"HTTP {response.status_code}")
    return SlackRefused(code)
