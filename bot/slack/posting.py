"""Shows a reply in its thread as one message, however often the attempt is repeated."""

import asyncio
import logging
from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.api import Json, RateLimited, SlackRefused, call, patiently, read_pages
from bot.slack.inbox import Attempt, Inbox, Message
from bot.slack.pace import Pace
from bot.slack.tokens import Identity

logger = logging.getLogger(__name__)

Blocks = list[Json]

BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}


@dataclass(frozen=True)
class Poster:
    client: AsyncWebClient
    bot: Identity
    inbox: Inbox
    pace: Pace

    async def show(self, attempt: Attempt, text: str, blocks: Blocks) -> str:
        """Posts the reply, or replaces the one that is there. Returns its ts."""
        try:
            # Retrying here is cheaper than retrying the job, which works the answer out again.
            return await patiently(
                lambda: self._send(attempt, text, blocks), self.pace.quick_retries
            )
        except SlackRefused as error:
            if not blocks or error.code not in BAD_BLOCKS:
                raise
            logger.warning("Slack refused the blocks for %s (%s)", attempt.message.id, error)
            return await self.show(attempt, text, [])

    async def take_down(self, attempt: Attempt) -> None:
        if ts := await self._existing_reply(attempt):
            await call(self.client.chat_delete(channel=attempt.message.channel, ts=ts))

    async def _send(self, attempt: Attempt, text: str, blocks: Blocks) -> str:
        if not (ts := await self._existing_reply(attempt)):
            return await self._post(attempt, text, blocks)
        await call(
            self.client.chat_update(
                channel=attempt.message.channel, ts=ts, text=text, blocks=blocks, parse="none"
            )
        )
        return ts

    async def _post(self, attempt: Attempt, text: str, blocks: Blocks) -> str:
        message = attempt.message
        thread_ts = None if message.origin == "digest" else message.thread_ts
        await self.inbox.begin_post(attempt)
        try:
            posted = await call(
                self.client.chat_postMessage(
                    channel=message.channel,
                    thread_ts=thread_ts,
                    text=text,
                    blocks=blocks or None,
                    metadata={"event_type": "pulley_reply", "event_payload": {"to": message.id}},
                    unfurl_links=False,
                    unfurl_media=False,
                )
            )
        except (RateLimited, SlackRefused):
            await self.inbox.retract_post(message.id)
            raise
        ts: str = posted["ts"]
        await self.inbox.record_reply(message.id, ts)
        # Where a thread's first message is gone, Slack posts to the channel without a word.
        if thread_ts and posted["message"] and "thread_ts" not in posted["message"]:
            await self.take_down(attempt)
            raise SlackRefused("thread_not_found")
        return ts

    async def _existing_reply(self, attempt: Attempt) -> str | None:
        progress = await self.inbox.progress(attempt)
        if progress.reply_ts or not progress.in_doubt:
            return progress.reply_ts
        # chat.postMessage has no idempotency key, so a post in doubt is looked for in the thread.
        async with self.inbox.blameless(attempt.message.id):
            await asyncio.sleep(self.pace.settle)
            found = await self._search(attempt.message)
        if found:
            await self.inbox.record_reply(attempt.message.id, found)
        # Asked again, as the attempt may have been superseded during the wait.
        return (await self.inbox.progress(attempt)).reply_ts

    async def _search(self, message: Message) -> str | None:
        method, since = "conversations.replies", {"ts": message.thread_ts, "oldest": message.ts}
        if message.origin == "digest":  # Its ts is by our clock, not by Slack's.
            method, since = "conversations.history", {"oldest": f"{float(message.ts) - 3600:.6f}"}
        arguments = {"channel": message.channel, "include_all_metadata": True, **since}
        try:
            thread = await read_pages(
                self.client, method, "messages", self.pace.quick_retries, arguments
            )
        except SlackRefused as error:
            if error.is_about_the_token:
                raise
            # A second reply is better than none.
            logger.warning("Cannot search the thread of %s (%s)", message.id, error)
            return None
        return next(
            (each["ts"] for each in thread if replied_to(each, self.bot) == message.id), None
        )


def replied_to(posted: Json, bot: Identity) -> str | None:
    """The id of the question that a message of ours answers."""
    if posted.get("bot_id") != bot.bot_id:
        return None
    to: str | None = posted.get("metadata", {}).get("event_payload", {}).get("to")
    return to
