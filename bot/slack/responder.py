"""One attempt at one question: an answer, a refusal or, in the end, an apology."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NoReturn

import psycopg

from bot import metrics
from bot.messages import Answerer, Reply
from bot.render.markup import asked_block
from bot.slack.api import SlackAway, SlackRefused
from bot.slack.audience import Audience
from bot.slack.cancellation import every, race
from bot.slack.digests import is_too_late
from bot.slack.inbox import Attempt, Inbox, Message, Superseded
from bot.slack.jobs import MOST_WAITING_FOR_MODEL, Postponed
from bot.slack.pace import Pace
from bot.slack.posting import Poster
from bot.store import Store
from bot.threads import slack_key

logger = logging.getLogger(__name__)

Speak = Callable[[Attempt], Awaitable[str]]
"""Shows a question's reply, and returns its outcome."""

APOLOGY = "Sorry, I couldn't answer that. Please ask again."
NO_DIGEST = "Sorry, I couldn't make the digest. Ask me what's stuck."
MAX_FAILURES = 5
SUSPECT_AFTER_FAILURES = 2
# During an outage there is about one attempt a minute.
APOLOGISE_AFTER_ATTEMPTS = 60
ABANDON_AFTER_ATTEMPTS = 24 * 60
NOWHERE_TO_REPLY = {
    "cannot_reply_to_message",
    "cant_delete_message",
    "cant_update_message",
    "channel_not_found",
    "edit_window_closed",
    "is_archived",
    "is_inactive",
    "message_not_found",
    "messages_tab_disabled",
    "not_in_channel",
    "restricted_action",
    "restricted_action_non_threadable_channel",
    "restricted_action_read_only_channel",
    "restricted_action_thread_locked",
    "thread_not_found",
}


@dataclass(frozen=True)
class Responder:
    store: Store
    inbox: Inbox
    audience: Audience
    poster: Poster
    pace: Pace
    _suspects: asyncio.Lock = field(default_factory=asyncio.Lock)
    _waiting: set[str] = field(default_factory=set)

    async def answer(self, answerer: Answerer, lane: str, is_slow: bool) -> None:
        """Raises if the lane's next question needs another attempt."""
        await self._respond(lane, lambda attempt: self._relay(answerer, attempt, is_slow))

    async def refuse(self, lane: str, _is_slow: bool) -> None:
        await self._respond(lane, lambda attempt: self._say(attempt, attempt.refusal, "limited"))

    async def _respond(self, lane: str, speak: Speak) -> None:
        async with self.store.reply_lock(lane):
            if not (attempt := await self.inbox.next_attempt(lane)):
                return
            # A crash counts against every question in the process. Running the suspects one at
            # a time lets those that were merely beside the culprit get their answers.
            is_suspect = attempt.failures >= SUSPECT_AFTER_FAILURES
            async with self._suspects if is_suspect else nullcontext():
                await self.inbox.begin(attempt)
                try:
                    outcome = await race(self._conclude(attempt, speak), self._watch(attempt))
                    waited = await self.inbox.finish(attempt)
                except (Exception, asyncio.CancelledError) as error:
                    await self._account_for(error, attempt)
                    raise
        metrics.REPLIES.labels(outcome).inc()
        metrics.REPLY_SECONDS.observe(waited.total_seconds())

    async def _watch(self, attempt: Attempt) -> NoReturn:
        """Raises `Superseded` as soon as that is so."""
        await asyncio.sleep(self.pace.heartbeat)
        await every(self.pace.heartbeat, lambda: self.inbox.progress(attempt))

    async def _conclude(self, attempt: Attempt, speak: Speak) -> str:
        if attempt.number > ABANDON_AFTER_ATTEMPTS:
            logger.error("Giving up on %s: not even an apology gets through", attempt.message.id)
            return "dropped"
        hopeless = attempt.failures >= MAX_FAILURES or attempt.number > APOLOGISE_AFTER_ATTEMPTS
        try:
            async with asyncio.timeout(self.pace.attempt):
                if attempt.withdrawn:
                    await self.poster.take_down(attempt)
                    return "withdrawn"
                if not hopeless:
                    return await speak(attempt)
                is_digest = attempt.message.origin == "digest"
                return await self._say(attempt, NO_DIGEST if is_digest else APOLOGY, "apology")
        except SlackRefused as error:
            if error.is_about_the_token or not (hopeless or error.code in NOWHERE_TO_REPLY):
                raise
            logger.error("Dropping %s: Slack refused its reply (%s)", attempt.message.id, error)
            return "dropped"

    async def _relay(self, answerer: Answerer, attempt: Attempt, is_slow: bool) -> str:
        message = attempt.message
        if reason := await self.audience.refusal(message):
            if message.origin in ("message", "button"):
                return await self._say(attempt, reason, "outsider")
            logger.warning("Posting nothing for the %s %s: %s", message.origin, message.id, reason)
            return "outsider"
        if message.origin == "digest" and is_too_late(message):
            logger.warning("Dropping the digest %s: it is too late", message.id)
            return "dropped"
        if message.origin == "digest":
            return await answerer.digest(message.channel, partial(self._begin_thread, attempt))
        replies = answerer.answer(replace(message.as_question(), hears_of_waits=True))
        last = None
        try:
            async for last in replies:
                if last.text and not _was_not_for_us(message, last):
                    await self._show(attempt, last)
                if not (last.final or is_slow):
                    self._join_the_waiting(attempt, has_shown_nothing=not last.text)
        finally:
            self._waiting.discard(message.id)
            # A generator left half-way would keep its thread's lock until it was collected.
            await replies.aclose()
        if not (last and last.final):
            raise RuntimeError("The answer ended without a final reply")
        return last.outcome

    async def _show(self, attempt: Attempt, reply: Reply) -> str:
        message = attempt.message
        # A press leaves no message of its own for the thread's other readers.
        asked = [asked_block(message.user_id, message.text)] if message.origin == "button" else []
        return await self.poster.show(attempt, reply.fallback, [*asked, *reply.blocks])

    async def _begin_thread(self, attempt: Attempt, reply: Reply) -> str:
        return slack_key(attempt.message.channel, await self._show(attempt, reply))

    def _join_the_waiting(self, attempt: Attempt, *, has_shown_nothing: bool) -> None:
        """Questions that wait for the model must leave workers free for those that need none."""
        if len(self._waiting - {attempt.message.id}) >= MOST_WAITING_FOR_MODEL:
            raise Postponed(has_shown_nothing=has_shown_nothing)
        self._waiting.add(attempt.message.id)

    async def _say(self, attempt: Attempt, text: str | None, outcome: str) -> str:
        await self.poster.show(attempt, text or APOLOGY, [])
        return outcome

    async def _account_for(self, error: BaseException, attempt: Attempt) -> None:
        excuse, message_id = _excuse(error), attempt.message.id
        metrics.RETRIES.labels(excuse or "failure").inc()
        if not excuse:
            logger.error("Attempt %d at %s failed", attempt.number, message_id, exc_info=error)
            return
        level = logging.DEBUG if isinstance(error, Postponed) else logging.WARNING
        logger.log(
            level, "Attempt %d at %s ended: %s %s", attempt.number, message_id, excuse, error
        )
        with suppress(psycopg.OperationalError):
            await self.inbox.excuse(message_id)


def _was_not_for_us(message: Message, reply: Reply) -> bool:
    return message.origin == "follow_up" and reply.outcome == "out_of_scope"


def _excuse(error: BaseException) -> str | None:
    """The cause, where that is no fault of the question."""
    match error:
        case SlackAway() | SlackRefused(is_about_the_token=True):
            return "slack"
        case psycopg.OperationalError():
            return "database"
        case Postponed():
            return "postponed"
        case Superseded():
            return "superseded"
        case asyncio.CancelledError():
            return "shutdown"
    return None
