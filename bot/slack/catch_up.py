"""Finds in Slack's history the questions that were asked while no replica was listening."""

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import LiteralString

from slack_sdk.web.async_client import AsyncWebClient

from bot import metrics
from bot.slack.api import Json, SlackAway, SlackRefused, read_pages
from bot.slack.audience import is_shared
from bot.slack.cancellation import every
from bot.slack.inbox import RETENTION
from bot.slack.intake import Intake
from bot.slack.pace import Pace
from bot.slack.posting import replied_to
from bot.slack.tokens import UPDATE_REMEDY
from bot.store import Store

logger = logging.getLogger(__name__)

OVERLAP = 300
"""Seconds. A dead socket can pass for a live one for a while, and clocks differ."""


@dataclass
class CatchUp:
    client: AsyncWebClient
    intake: Intake
    store: Store
    is_listening: Callable[[], Awaitable[bool]]
    hours: float
    pace: Pace
    _owed: bool = True
    """A sweep is due at start, however short the gap."""
    _not_before: float = 0

    async def keep_up(self) -> None:
        await every(self.pace.heartbeat, self._note_or_sweep)

    async def _note_or_sweep(self) -> None:
        if time.monotonic() < self._not_before or not await self.is_listening():
            return
        if self.hours and (self._owed or await self._silence() > self.pace.gap):
            async with self.store.thread_lock("catch up"):
                await self._close_gap()
        else:
            await self._note_heard()

    async def _close_gap(self) -> None:
        silence = await self._silence()  # another replica may just have done it
        if self._owed or silence > self.pace.gap:
            try:
                await self._sweep(time.time() - min(silence + OVERLAP, self.hours * 3600))
            except SlackAway as error:
                logger.warning("Catching up must wait: %s", error)
                self._not_before = time.monotonic() + self.pace.longest_retry
                return
            except SlackRefused as error:
                logger.warning(
                    "Cannot catch up on missed questions (%s): %s, or set PULLEY_CATCH_UP_HOURS=0.",
                    error,
                    UPDATE_REMEDY,
                )
        if await self.is_listening():
            await self._note_heard()
            self._owed = False

    async def _sweep(self, since: float) -> None:
        conversations = await self._read(
            "users.conversations",
            "channels",
            types="public_channel,private_channel,im",
            exclude_archived=True,
        )
        found = 0
        for conversation in sorted(conversations, key=lambda each: bool(each.get("is_im"))):
            place = {
                "is_for_us": bool(conversation.get("is_im")),
                "shared": is_shared(conversation),
            }
            for message in await self._unanswered(conversation["id"], since):
                if await self.intake.hear(conversation["id"], message, **place):
                    metrics.CAUGHT_UP.inc()
                    found += 1
        if found:
            logger.info("Caught up on %d missed question(s)", found)

    async def _unanswered(self, channel: str, since: float) -> list[Json]:
        # The history shows a thread only at its first message, which may be much older.
        horizon = since - RETENTION.total_seconds()
        messages = await self._messages("conversations.history", channel, horizon)
        threads = {each["ts"] for each in messages if float(each.get("latest_reply", 0)) > since}
        known = await self.intake.inbox.threads_in(channel)
        for ts in sorted(threads | {ts for ts in known if float(ts) <= horizon}):
            messages += await self._messages("conversations.replies", channel, since, ts=ts)
        # The inbox knows nothing of a forgotten thread, or of one from before this database.
        answered = {replied_to(each, self.intake.bot) for each in messages}
        missed = {
            each["ts"]: each
            for each in messages
            if float(each["ts"]) > since and f"{channel}:{each['ts']}" not in answered
        }
        return [missed[ts] for ts in sorted(missed, key=float)]

    async def _messages(self, method: str, channel: str, since: float, **more: str) -> list[Json]:
        try:
            return await self._read(
                method,
                "messages",
                channel=channel,
                oldest=f"{since:.6f}",
                include_all_metadata=True,
                **more,
            )
        except SlackRefused as error:
            if error.code != "thread_not_found":
                logger.warning("Cannot catch up in %s (%s)", channel, error)
            return []

    async def _read(self, method: str, key: str, **arguments: object) -> list[Json]:
        return await read_pages(self.client, method, key, self.pace.quick_retries, arguments)

    async def _silence(self) -> float:
        row = await self._row("SELECT extract(epoch FROM now() - heard_until) AS gap FROM hearing")
        return float(row["gap"])

    async def _note_heard(self) -> None:
        await self._row("UPDATE hearing SET heard_until = now() RETURNING true")

    async def _row(self, query: LiteralString) -> Json:
        async with self.store.pool.connection() as connection:
            [row] = await (await connection.execute(query)).fetchall()
        return row
