"""Receives events over Socket Mode, and acknowledges a question only once it is stored."""

import asyncio
import logging
import re
from typing import Any

from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.decoding import LoginOf, decode
from bot.slack.inbox import RETENTION, Inbox, Message
from bot.slack.jobs import Jobs
from bot.slack.pace import Pace
from bot.slack.tokens import Identity
from tools.masking import mask

logger = logging.getLogger(__name__)

# Not message_changed: it also fires for unfurls, for replies and for our own updates.
HUMAN_SUBTYPES = (None, "thread_broadcast", "file_share")
SLACKBOT = "USLACKBOT"


def make_app(bot: Identity, inbox: Inbox, jobs: Jobs, login_of: LoginOf) -> AsyncApp:
    # Bolt's own authorization calls Slack, and if that fails it acknowledges and drops the event.
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=bot.enterprise_id,
            team_id=bot.team_id,
            bot_user_id=bot.user_id,
            bot_id=bot.bot_id,
        )

    # Below errors, Bolt narrates each reconnection and warns of tokens that it does not need.
    bolt_logger = logger.getChild("bolt")
    bolt_logger.setLevel(logging.ERROR)
    app = AsyncApp(
        name="pulley",
        logger=bolt_logger,
        authorize=authorize,
        process_before_response=True,  # no acknowledgement if the listener raises
        request_verification_enabled=False,  # signatures belong to the HTTP transport
    )
    arrival_order = asyncio.Lock()

    @app.event(re.compile(".*"))  # every event, or Slack would send the others again
    async def receive(body: dict[str, Any], event: dict[str, Any]) -> None:
        if not _is_question(event, bot):
            return
        async with arrival_order:
            message = Message(
                channel=event["channel"],
                ts=event["ts"],
                thread_ts=event.get("thread_ts") or event["ts"],
                user_id=event["user"],
                text=mask(await decode(event.get("text") or "", bot.user_id, login_of)),
                externally_shared=bool(body.get("is_ext_shared_channel")),
            )
            await inbox.add(message, event.get("client_msg_id") or None, jobs.enqueue)

    return app


def _is_question(event: dict[str, Any], bot: Identity) -> bool:
    is_direct = event["type"] == "message" and event.get("channel_type") == "im"
    return (
        (is_direct or event["type"] == "app_mention")
        and event.get("subtype") in HUMAN_SUBTYPES
        and not event.get("bot_id")
        and event.get("user") not in (None, SLACKBOT, bot.user_id)
        and not _is_late_edit(event)
    )


def _is_late_edit(event: dict[str, Any]) -> bool:
    """An edit sends a mention again, and by now the inbox may have forgotten the first."""
    edited = event.get("edited") or event
    return float(edited["ts"]) - float(event["ts"]) > RETENTION.total_seconds()


async def listen(app: AsyncApp, client: AsyncWebClient, app_token: str, pace: Pace) -> None:
    """Stays connected until cancelled."""
    # The SDK reconnects by itself, but can get stuck on an address that has expired.
    while True:
        handler = AsyncSocketModeHandler(app, app_token, web_client=client)
        try:
            async with asyncio.timeout(3 * pace.socket_check):
                await handler.connect_async()  # type: ignore[no-untyped-call]
            logger.info("Listening to Slack")
            await _until_deaf(handler, pace)
            logger.warning("Lost the connection to Slack: connecting afresh")
        except TimeoutError:
            logger.warning("Cannot connect to Slack: trying afresh")
        finally:
            await handler.close_async()  # type: ignore[no-untyped-call]


async def _until_deaf(handler: AsyncSocketModeHandler, pace: Pace) -> None:
    misses = 0
    while misses < 2:  # one may fall into a routine reconnection
        await asyncio.sleep(pace.socket_check)
        misses = 0 if await handler.client.is_connected() else misses + 1
