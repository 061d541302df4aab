"""The questions that Slack has been told we have, and how far each has got."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any, LiteralString

from psycopg.rows import DictRow

from bot.messages import Question
from bot.store.connections import Connection, Pool

RETENTION = timedelta(days=7)
"""How long a finished question is remembered, so that another delivery of it is dropped."""


@dataclass(frozen=True)
class Message:
    channel: str
    ts: str
    thread_ts: str
    user_id: str
    text: str
    externally_shared: bool

    @property
    def id(self) -> str:
        return f"{self.channel}:{self.ts}"

    @property
    def thread(self) -> str:
        return f"{self.channel}:{self.thread_ts}"

    def as_question(self) -> Question:
        return Question(self.id, self.thread, self.user_id, self.text, self.channel)


@dataclass(frozen=True)
class Attempt:
    message: Message
    number: int
    failures: int
    """Earlier attempts that raised, hung or took the process down with them."""


@dataclass(frozen=True)
class Inbox:
    pool: Pool

    async def add(
        self,
        message: Message,
        client_msg_id: str | None,
        enqueue: Callable[[Connection, Message], Awaitable[None]],
    ) -> None:
        """Stores a message together with its job, or neither if it has been seen before."""
        async with self.pool.connection() as connection, connection.transaction():
            inserted = await connection.execute(
                """
                INSERT INTO inbox
                    (channel, ts, client_msg_id, thread_ts, user_id, text, externally_shared)
                VALUES (%(channel)s, %(ts)s, %(client_msg_id)s, %(thread_ts)s, %(user_id)s,
                    %(text)s, %(externally_shared)s)
                ON CONFLICT DO NOTHING
                """,
                asdict(message) | {"client_msg_id": client_msg_id},
            )
            if inserted.rowcount:
                await enqueue(connection, message)

    async def begin_attempt(self, message_id: str) -> Attempt | None:
        """None if it is finished. An attempt counts from its start, so that a crash counts too."""
        row = await self._execute(
            """
            UPDATE inbox SET attempts = attempts + 1 WHERE id = %s AND finished_at IS NULL
            RETURNING attempts, excused, channel, ts, thread_ts, user_id, text, externally_shared
            """,
            message_id,
        )
        if not row:
            return None
        number, excused = row.pop("attempts"), row.pop("excused")
        return Attempt(Message(**row), number, failures=number - 1 - excused)

    async def excuse_attempt(self, message_id: str) -> None:
        await self._execute("UPDATE inbox SET excused = excused + 1 WHERE id = %s", message_id)

    async def reply_ts(self, message_id: str) -> str | None:
        row = await self._execute("SELECT reply_ts FROM inbox WHERE id = %s", message_id)
        return row.get("reply_ts")

    async def begin_post(self, message_id: str) -> bool:
        """Notes that a post is about to be sent. True if no earlier one can have gone through."""
        row = await self._execute(
            "UPDATE inbox SET posts = posts + 1 WHERE id = %s RETURNING posts", message_id
        )
        return row == {"posts": 1}

    async def retract_post(self, message_id: str) -> None:
        await self._execute("UPDATE inbox SET posts = posts - 1 WHERE id = %s", message_id)

    async def record_reply(self, message_id: str, reply_ts: str) -> None:
        await self._execute("UPDATE inbox SET reply_ts = %s WHERE id = %s", reply_ts, message_id)

    async def finish(self, message_id: str) -> None:
        await self._execute(
            "UPDATE inbox SET finished_at = now(), text = '' WHERE id = %s", message_id
        )

    async def forget_old(self) -> None:
        await self._execute("DELETE FROM inbox WHERE finished_at < now() - %s", RETENTION)

    async def _execute(self, query: LiteralString, *parameters: Any) -> DictRow:
        """The first row that the query returns, empty if there is none."""
        async with self.pool.connection() as connection:
            cursor = await connection.execute(query, parameters)
            return (await cursor.fetchone() if cursor.description else None) or {}
