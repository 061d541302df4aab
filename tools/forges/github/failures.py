"""GitHub's ways of saying no, each as one line with a remedy."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import httpx

from tools.errors import ForgeError, NotFound, Outage

CHECK_URL = (
    "Set GITHUB_API_URL to https://api.github.com, or https://HOST/api/v3 for Enterprise Server."
)


class BadCredentials(ForgeError):
    """GitHub does not know the token."""


class Forbidden(ForgeError):
    """The token is good, but lacks a permission."""


class Gone(NotFound):
    """It existed once."""


class RateLimited(ForgeError):
    """The message tells when the limit lifts."""


class Overloaded(Outage):
    """GitHub gave up on the request. A smaller one may work."""


def quoted(text: str, request: httpx.Request) -> str:
    """The server's own words on one line, less the token, which a proxy may echo."""
    _, _, token = request.headers.get("authorization", "").partition(" ")
    return " ".join((text.replace(token, "***") if token else text).split())[:200].rstrip(".")


def unreachable(error: httpx.RequestError) -> ForgeError:
    host = error.request.url.netloc.decode()
    if isinstance(error, httpx.ReadTimeout):
        return ForgeError(f"GitHub at {host} took too long to answer. Try again in a minute.")
    cause = quoted(str(error), error.request) or type(error).__name__
    return Outage(f"Cannot reach {host}: {cause}. Check the network and GITHUB_API_URL.")


def rate_limited(headers: httpx.Headers, now: datetime) -> RateLimited:
    reset = now + timedelta(minutes=1)
    with suppress(KeyError, ValueError, OverflowError):
        if "retry-after" in headers:
            reset = now + timedelta(seconds=int(headers["retry-after"]))
        elif headers["x-ratelimit-remaining"] == "0":
            reset = datetime.fromtimestamp(int(headers["x-ratelimit-reset"]), UTC)
    return RateLimited(f"GitHub's rate limit is reached. Try again after {reset:%H:%M:%S} UTC.")


def failure(response: httpx.Response, now: datetime) -> ForgeError:
    """The error for a response that is no success."""
    status, headers, said = response.status_code, response.headers, _message(response)
    spent = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (spent or "rate limit" in said.lower())):
        return rate_limited(headers, now)
    if status >= 500:
        kind = Overloaded if status in (502, 504) else Outage
        return kind(f"GitHub failed to answer (HTTP {status}). Try again in a minute.")
    if status == 401:
        return BadCredentials(
            "GitHub rejected the token as wrong or expired. Set GITHUB_TOKEN to a valid one."
        )
    if status == 403:
        needed = headers.get("x-accepted-github-permissions", "the permissions in docs/github.md")
        return Forbidden(f"GitHub refused access: {said}. Give the token {needed}.")
    if status in (404, 410):
        return (Gone if status == 410 else NotFound)(
            f"GitHub has nothing at {response.url.path}, or hides it. Check the token's access."
        )
    return ForgeError(
        f"GitHub answered HTTP {status}: {said}. If this goes on, check GITHUB_API_URL."
    )


def _message(response: httpx.Response) -> str:
    with suppress(ValueError):
        match response.json():
            case {"message": str(message)}:
                return quoted(message, response.request)
    return response.reason_phrase
