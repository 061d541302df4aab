"""Shows a reply in its thread as one message, however often the attempt is repeated."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.api import RateLimited, SlackAway, SlackRefused, call
from bot.slack.inbox import Inbox, Message
from bot.slack.pace import Pace
from bot.slack.tokens import Identity

logger = logging.getLogger(__name__)

Blocks = list[dict[str, Any]]

QUICK_RETRIES = 3
BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}


@dataclass(frozen=True)
class Poster:
    client: AsyncWebClient
    bot: Identity
    inbox: Inbox
    pace: Pace

    async def show(self, message: Message, text: str, blocks: Blocks) -> None:
        """Posts the reply to `message`, or replaces the one that is there."""
        try:
            await self._send_patiently(message, text, blocks)
        except SlackRefused as error:
            if not blocks or error.code not in BAD_BLOCKS:
                raise
            logger.warning("Slack refused the blocks for %s (%s): sending text", message.id, error)
            await self._send_patiently(message, text, [])

    async def _send_patiently(self, message: Message, text: str, blocks: Blocks) -> None:
        # Retrying here is cheaper than retrying the job, which works the answer out again.
        for retries in range(QUICK_RETRIES):
            try:
                return await self._send(message, text, blocks)
            except RateLimited as error:
                await asyncio.sleep(error.retry_after)
            except SlackAway:
                await asyncio.sleep(self.pace.backoff(retries))
        return await self._send(message, text, blocks)

    async def _send(self, message: Message, text: str, blocks: Blocks) -> None:
        reply_ts = await self.inbox.reply_ts(message.id)
        # chat.postMessage has no idempotency key, so a post in doubt is looked for in the thread.
        if not reply_ts and not await self.inbox.begin_post(message.id):
            reply_ts = await self._recover(message)
        if not reply_ts:
            await self._post(message, text, blocks)
            return
        await call(
            self.client.chat_update(
                channel=message.channel, ts=reply_ts, text=text, blocks=blocks, parse="none"
            )
        )

    async def _post(self, message: Message, text: str, blocks: Blocks) -> None:
        try:
            posted = await call(
                self.client.chat_postMessage(
                    channel=message.channel,
                    thread_ts=message.thread_ts,
                    text=text,
                    blocks=blocks or None,
                    metadata=_marker(message),
                    unfurl_links=False,
                    unfurl_media=False,
                )
            )
        except (RateLimited, SlackRefused):
            await self.inbox.retract_post(message.id)
            raise
        await self.inbox.record_reply(message.id, posted["ts"])

    async def _recover(self, message: Message) -> str | None:
        await asyncio.sleep(self.pace.settle)
        try:
            reply_ts = await self._find_reply(message)
        except SlackRefused as error:
            # A second reply is better than none.
            logger.warning("Cannot search the thread of %s (%s): posting again", message.id, error)
            return None
        if reply_ts:
            await self.inbox.record_reply(message.id, reply_ts)
        return reply_ts

    async def _find_reply(self, message: Message) -> str | None:
        cursor = None
        while True:
            page = await call(
                self.client.conversations_replies(
                    channel=message.channel,
                    ts=message.thread_ts,
                    oldest=message.ts,
                    include_all_metadata=True,
                    limit=200,
                    cursor=cursor,
                )
            )
            for found in page["messages"]:
                payload = found.get("metadata", {}).get("event_payload", {})
                if found.get("bot_id") == self.bot.bot_id and payload.get("to") == message.id:
                    return str(found["ts"])
            cursor = (page["response_metadata"] or {}).get("next_cursor")
            if not cursor:
                return None


def _marker(message: Message) -> dict[str, Any]:
    return {"event_type": "pulley_reply", "event_payload": {"to": message.id}}
