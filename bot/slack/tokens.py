"""Checks the Slack tokens, and learns who the bot is."""

import re
from contextlib import suppress
from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from bot.errors import SetupError
from bot.settings import Settings
from bot.slack.api import RateLimited, SlackAway, SlackRefused, call, make_client, patiently

OPTIONAL_SCOPES = {"channels:read", "groups:read", "im:read", "mpim:read", "reactions:write"}
"""Pulley answers without these. docs/slack.md says what each is for."""
SCOPES = OPTIONAL_SCOPES | {
    "app_mentions:read",
    "channels:history",
    "chat:write",
    "groups:history",
    "im:history",
    "users:read",
}
UPDATE_REMEDY = "update the app from slack-manifest.yml and reinstall it"
BOT_REMEDY = "copy the Bot User OAuth Token (xoxb-...) from the app's OAuth & Permissions page"
APP_REMEDY = (
    "create an app-level token (xapp-...) with connections:write "
    "on the app's Basic Information page"
)


@dataclass(frozen=True)
class Identity:
    user_id: str
    bot_id: str
    team_id: str
    enterprise_id: str | None
    lacks: tuple[str, ...]
    """Optional scopes."""


async def check_settings(settings: Settings, *, receives: bool = True) -> Identity:
    """Raises `SetupError` unless these can reply in Slack and, if need be, receive its events."""
    where = "put it in .env, or run `pulley init`"
    if not settings.slack_bot_token:
        raise SetupError(f"SLACK_BOT_TOKEN is not set: {where}.")
    if receives and not (settings.slack_app_token or settings.slack_signing_secret):
        raise SetupError(
            f"SLACK_APP_TOKEN (or for HTTP, SLACK_SIGNING_SECRET) is not set: {where}."
        )
    app_token = settings.slack_app_token if receives else None
    return await check_tokens(settings.slack_bot_token, app_token, settings.slack_api_url)


async def check_tokens(bot_token: str, app_token: str | None, api_url: str | None) -> Identity:
    """Raises `SetupError` unless Slack accepts the tokens."""
    if bot_token.startswith("xapp-") and (app_token or "").startswith("xoxb-"):
        raise SetupError("SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped: exchange their values.")
    if not re.fullmatch(r"xoxb-[!-~]+", bot_token):
        raise SetupError(f"SLACK_BOT_TOKEN is not a bot token: {BOT_REMEDY}.")
    if app_token and not re.fullmatch(r"xapp-[!-~]+", app_token):
        raise SetupError(f"SLACK_APP_TOKEN is not an app-level token: {APP_REMEDY}.")
    client = make_client(bot_token, api_url)
    bot = await identify(client)
    if not app_token:
        return bot
    try:
        # Quick restarts can run into this method's low limit, which the connection waits out.
        with suppress(RateLimited):
            await call(client.apps_connections_open(app_token=app_token))
    except SlackRefused as error:
        raise SetupError(f"Slack refused SLACK_APP_TOKEN ({error}): {APP_REMEDY}.") from None
    except SlackAway as error:
        raise _unreachable(error) from None
    return bot


async def identify(client: AsyncWebClient) -> Identity:
    try:
        me = await patiently(lambda: call(client.auth_test()))
    except SlackRefused as error:
        raise SetupError(f"Slack refused SLACK_BOT_TOKEN ({error}): {BOT_REMEDY}.") from None
    except SlackAway as error:
        raise _unreachable(error) from None
    granted = me.headers.get("x-oauth-scopes")
    lacks = tuple(sorted(SCOPES - set(re.split(r",\s*", granted)))) if granted else ()
    if not OPTIONAL_SCOPES.issuperset(lacks):
        raise SetupError(f"The Slack app lacks {', '.join(lacks)}: {UPDATE_REMEDY}.")
    return Identity(me["user_id"], me["bot_id"], me["team_id"], me.get("enterprise_id"), lacks)


def _unreachable(error: SlackAway) -> SetupError:
    return SetupError(
        f"Cannot reach Slack ({error}): check the network, HTTPS_PROXY and SLACK_API_URL."
    )
