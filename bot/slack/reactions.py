"""Keeps a reaction on each question that is taking a while, whatever it waits for."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.api import Json, SlackAway, SlackRefused, call, patiently
from bot.slack.cancellation import every
from bot.slack.pace import Pace
from bot.store import Store

logger = logging.getLogger(__name__)

EMOJI = "eyes"
# One at a time, so that a rate limit's wait does not leave the rest out of date.
NEXT_CHANGE = """
    SELECT id, channel, ts, reacted FROM inbox
    WHERE (reacted AND finished_at IS NOT NULL)
        OR (NOT reacted AND finished_at IS NULL AND received_at < now() - %s
            AND origin IN ('message', 'follow_up') AND refusal IS NULL AND NOT withdrawn)
    ORDER BY reacted, received_at LIMIT 1
"""


@dataclass(frozen=True)
class Reactions:
    client: AsyncWebClient
    store: Store
    pace: Pace

    async def keep_up(self) -> None:
        await every(self.pace.slow / 2, self._make_changes)

    async def _make_changes(self) -> None:
        if not await self._next_change():
            return
        # Else one replica might add a reaction just after another has removed it.
        async with self.store.thread_lock("reactions"):
            while row := await self._next_change():
                try:
                    await self._toggle(row)
                except SlackAway:
                    return
                async with self.store.pool.connection() as connection:
                    note = "UPDATE inbox SET reacted = NOT reacted WHERE id = %(id)s"
                    await connection.execute(note, row)

    async def _toggle(self, row: Json) -> None:
        change = self.client.reactions_remove if row["reacted"] else self.client.reactions_add
        where = {"channel": row["channel"], "timestamp": row["ts"]}
        try:
            await patiently(lambda: call(change(name=EMOJI, **where)))
        except SlackRefused as error:
            # It is so already, the message is gone, or we lack the scope.
            logger.debug("No reaction to %s (%s)", row["id"], error)

    async def _next_change(self) -> Json | None:
        async with self.store.pool.connection() as connection:
            found = await connection.execute(NEXT_CHANGE, [timedelta(seconds=self.pace.slow)])
            return await found.fetchone()
