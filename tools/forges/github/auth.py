"""Signing in: with a fixed token, or as a GitHub App whose tokens last an hour."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import jwt
from pydantic import AwareDatetime, BaseModel

from tools.errors import ForgeError, NotFound
from tools.forges.github.failures import BadCredentials
from tools.forges.github.responses import decode

_RENEW_EARLY = timedelta(minutes=5)

Send = Callable[[str, str, str], Awaitable[httpx.Response]]
"""Sends a method to a REST path with a bearer token."""


@dataclass(frozen=True)
class AppCredentials:
    app_id: int | str
    private_key: str = field(repr=False)
    """PEM text, or the path of a file that holds it."""
    installation_id: int | None = None
    """None looks it up for each owner."""


class _Installation(BaseModel):
    id: int


class _Grant(BaseModel):
    token: str
    expires_at: AwareDatetime


class FixedToken:
    def __init__(self, token: str | None) -> None:
        self._token = (token or "").strip()
        if not self._token:
            raise ForgeError(
                "GitHub needs credentials, even for public repositories. "
                "Set GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY."
            )
        # Left to the HTTP library, this would be refused with the token in the message.
        if not re.fullmatch("[!-~]+", self._token):
            raise ForgeError("GITHUB_TOKEN holds a space or a stray character. Paste it again.")

    async def token(self, repo: str, rejected: str | None = None) -> str:
        return self._token


class AppTokens:
    def __init__(self, app: AppCredentials, send: Send) -> None:
        self._app = app
        self._send = send
        self._key = _read_key(app.private_key)
        self._grants: dict[str, _Grant] = {}
        self._renewal = asyncio.Lock()

    async def token(self, repo: str, rejected: str | None = None) -> str:
        owner = repo.partition("/")[0].lower()
        async with self._renewal:
            grant = self._grants.get(owner)
            due = datetime.now(UTC) + _RENEW_EARLY
            if grant is None or grant.token == rejected or grant.expires_at < due:
                grant = self._grants[owner] = await self._exchange(repo)
            return grant.token

    async def _exchange(self, repo: str) -> _Grant:
        proof = self._proof()
        installation = self._app.installation_id
        try:
            if installation is None:
                found = await self._send("GET", f"/repos/{repo}/installation", proof)
                installation = decode(found.content, _Installation).id
            path = f"/app/installations/{installation:d}/access_tokens"
            return decode((await self._send("POST", path, proof)).content, _Grant)
        except BadCredentials as error:
            raise ForgeError(
                "GitHub rejected the App's sign-in. "
                "Check GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY and this machine's clock."
            ) from error
        except NotFound as error:
            raise ForgeError(
                f"GitHub finds no installation of the App for {repo}. "
                "Install it there, and check PULLEY_REPOS and GITHUB_APP_INSTALLATION_ID."
            ) from error

    def _proof(self) -> str:
        now = datetime.now(UTC)
        # GitHub allows ten minutes. One at each end is left for clock drift.
        claims = {
            "iss": str(self._app.app_id),
            "iat": now - timedelta(minutes=1),
            "exp": now + timedelta(minutes=9),
        }
        return jwt.encode(claims, self._key, algorithm="RS256")


def _read_key(setting: str) -> jwt.Key:
    try:
        pem = setting if "-----BEGIN" in setting else Path(setting).expanduser().read_text()
        # A one-line environment variable spells its line breaks out.
        key = jwt.Key.load(pem.replace("\\n", "\n"), "RS256")
        # A public key loads too, but cannot sign.
        jwt.encode({}, key, algorithm="RS256")
    except (OSError, ValueError, TypeError, AttributeError, jwt.PyJWTError):
        raise ForgeError(
            "GITHUB_APP_PRIVATE_KEY is neither an RSA private key nor a readable file with one. "
            "Set it to the .pem file from the App's settings page."
        ) from None  # The cause may quote the key.
    return key
