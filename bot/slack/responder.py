"""One attempt at one question: an answer, a refusal or, in the end, an apology."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from bot.messages import Answerer
from bot.slack.api import SlackAway, SlackRefused
from bot.slack.audience import refusal
from bot.slack.inbox import Attempt, Inbox, Message
from bot.slack.pace import Pace
from bot.slack.posting import Poster
from bot.slack.tokens import Identity
from bot.store import Store

logger = logging.getLogger(__name__)

APOLOGY = "Sorry, I couldn't answer that. Please ask again."
MAX_FAILURES = 3
# During an outage there is about one attempt a minute.
APOLOGISE_AFTER_ATTEMPTS = 60
ABANDON_AFTER_ATTEMPTS = 24 * 60
NOWHERE_TO_REPLY = {
    "cannot_reply_to_message",
    "channel_not_found",
    "is_archived",
    "message_not_found",
    "not_in_channel",
    "thread_not_found",
}


@dataclass(frozen=True)
class Responder:
    answerer: Answerer
    client: AsyncWebClient
    bot: Identity
    store: Store
    inbox: Inbox
    poster: Poster
    pace: Pace

    async def respond(self, message_id: str) -> None:
        """Raises if the question needs another attempt."""
        # A worker that was taken for dead may be merely slow, and still at work on this one.
        async with self.store.thread_lock(f"reply to {message_id}"):
            if attempt := await self.inbox.begin_attempt(message_id):
                await self._run(attempt)
                await self.inbox.finish(message_id)

    async def _run(self, attempt: Attempt) -> None:
        message = attempt.message
        if attempt.number > ABANDON_AFTER_ATTEMPTS:
            logger.error("Giving up on %s: not even an apology gets through", message.id)
            return
        hopeless = attempt.failures >= MAX_FAILURES or attempt.number > APOLOGISE_AFTER_ATTEMPTS
        try:
            async with asyncio.timeout(self.pace.attempt):
                await (self.poster.show(message, APOLOGY, []) if hopeless else self._reply(message))
        except (SlackAway, asyncio.CancelledError) as error:
            logger.warning("The reply to %s must wait: %s", message.id, str(error) or "stopping")
            await self.inbox.excuse_attempt(message.id)
            raise
        except SlackRefused as error:
            logger.error("Slack refused a call for the reply to %s: %s", message.id, error)
            if not hopeless and error.code not in NOWHERE_TO_REPLY:
                raise
        except Exception:
            logger.exception("Attempt %d at %s failed", attempt.number, message.id)
            raise

    async def _reply(self, message: Message) -> None:
        if reason := await refusal(self.client, self.bot, message):
            await self.poster.show(message, reason, [])
            return
        replies = self.answerer.answer(message.as_question())
        final = False
        try:
            async for reply in replies:
                await self.poster.show(message, reply.fallback, reply.blocks)
                final = reply.final
        finally:
            # A generator left half-way would keep its thread's lock until it was collected.
            if isinstance(replies, AsyncGenerator):
                await replies.aclose()
        if not final:
            raise RuntimeError("The answer ended without a final reply")
