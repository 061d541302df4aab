"""The questions that Slack has been told we have, and how far each has got."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, fields
from datetime import timedelta
from typing import Any, Literal, LiteralString

from psycopg.rows import DictRow

from bot.messages import Question
from bot.slack.limits import Fate, judge
from bot.store.connections import Connection, Pool
from bot.threads import slack_key
from graphs.policy import Policy

RETENTION = timedelta(days=7)
"""How long a finished question is remembered, so that another delivery of it is dropped."""

Origin = Literal["message", "follow_up", "button", "digest"]
"""A `message` is a mention or a direct message. A `follow_up` is neither."""

Enqueue = Callable[[Connection, str, bool], Awaitable[None]]
"""Adds a job for a lane, which holds a refusal or not."""

# Held to the end of a transaction, so that replicas count towards the limits one at a time.
INTAKE_LOCK = "SELECT pg_advisory_xact_lock(hashtext('pulley'), hashtext('intake'))"
INSERT = """
    INSERT INTO inbox (channel, ts, client_msg_id, thread_ts, user_id, text, externally_shared,
        origin, lane, refusal, finished_at)
    VALUES (%(channel)s, %(ts)s, %(client_msg_id)s, %(thread_ts)s, %(user_id)s, %(text)s,
        %(externally_shared)s, %(origin)s, %(lane)s, %(refusal)s,
        CASE WHEN %(refusal)s = '' THEN now() END)
    ON CONFLICT DO NOTHING
"""
# A follow-up that got no reply has been edited to mention us.
REOPEN = """
    DELETE FROM inbox WHERE id = %s AND origin = 'follow_up' AND finished_at IS NOT NULL
        AND reply_ts IS NULL AND NOT withdrawn
"""


class Superseded(Exception):
    """The question was deleted or forgotten, or another attempt has taken it over."""


@dataclass(frozen=True)
class Message:
    channel: str
    ts: str
    thread_ts: str
    user_id: str
    text: str
    externally_shared: bool = False
    """As its event said. Only messages come with that word."""
    client_msg_id: str | None = None
    origin: Origin = "message"

    @property
    def id(self) -> str:
        return f"{self.channel}:{self.ts}"

    @property
    def thread(self) -> str:
        return slack_key(self.channel, self.thread_ts)

    def as_question(self) -> Question:
        return Question(self.id, self.thread, self.user_id, self.text, self.channel)


@dataclass(frozen=True)
class Attempt:
    message: Message
    number: int
    failures: int
    """Earlier attempts that raised, hung or took the process down with them."""
    refusal: str | None
    withdrawn: bool


@dataclass(frozen=True)
class Progress:
    reply_ts: str | None
    in_doubt: bool
    """A post may have gone through without its ts being stored."""


@dataclass(frozen=True)
class Inbox:
    """What takes an `Attempt` raises `Superseded` unless that is its question's latest."""

    pool: Pool

    async def add(self, message: Message, policy: Policy, enqueue: Enqueue) -> Fate:
        """Stores a message together with its job, or neither if it has been seen before."""
        async with self.pool.connection() as connection, connection.transaction():
            await connection.execute(INTAKE_LOCK)
            if message.origin == "message":
                await connection.execute(REOPEN, [message.id])
            fate: Fate = "accepted"
            refusal = None
            if message.origin != "digest":
                fate, refusal = await judge(connection, message.user_id, message.ts, policy)
            lane, text = message.thread, message.text
            if refusal is not None:
                # A lane of its own, so that it does not wait for the thread's earlier answers.
                lane, text = f"refusal of {message.id}", ""
            row = asdict(message) | {"lane": lane, "text": text, "refusal": refusal}
            if not (await connection.execute(INSERT, row)).rowcount:
                return "duplicate"
            if refusal != "":
                await enqueue(connection, lane, refusal is not None)
        return fate

    async def withdraw(self, channel: str, ts: str, thread_ts: str) -> None:
        """Stops the work on a question. One that has yet to arrive will count as seen before."""
        await self._execute(
            """
            INSERT INTO inbox (channel, ts, thread_ts, user_id, text, externally_shared, lane,
                withdrawn, finished_at)
            VALUES (%s, %s, %s, '', '', false, '', true, now())
            ON CONFLICT (id) DO UPDATE SET withdrawn = true, text = '',
                attempts = inbox.attempts + 1, excused = inbox.excused + 1
            """,
            channel,
            ts,
            thread_ts,
        )

    async def has_the_floor(self, user_id: str, thread: str, ts: str) -> bool:
        """Whether they were the last to ask something here, and nobody has cut in since."""
        row = await self._execute(
            """
            SELECT user_id = %s AND (interrupted_ts < said.ts) IS NOT true AS has_it
            FROM inbox, (SELECT %s::numeric AS ts) AS said
            WHERE thread = %s AND inbox.ts::numeric < said.ts AND user_id <> ''
            ORDER BY inbox.ts::numeric DESC LIMIT 1
            """,
            user_id,
            ts,
            thread,
        )
        return bool(row.get("has_it"))

    async def interrupt(self, thread: str, ts: str) -> None:
        await self._execute(
            """
            UPDATE inbox SET interrupted_ts = said.ts FROM (SELECT %s::numeric AS ts) AS said
            WHERE thread = %s AND inbox.ts::numeric < said.ts
                AND (interrupted_ts <= said.ts) IS NOT true
            """,
            ts,
            thread,
        )

    async def next_attempt(self, lane: str) -> Attempt | None:
        """At the question that was begun, or else at the one that was asked first."""
        row = await self._execute(
            """
            SELECT * FROM inbox WHERE lane = %s AND finished_at IS NULL
            ORDER BY attempts = 0, ts::numeric LIMIT 1
            """,
            lane,
        )
        if not row:
            return None
        return Attempt(
            Message(**{field.name: row[field.name] for field in fields(Message)}),
            number=row["attempts"] + 1,
            failures=row["attempts"] - row["excused"],
            refusal=row["refusal"],
            withdrawn=row["withdrawn"],
        )

    async def begin(self, attempt: Attempt) -> None:
        """An attempt counts from its start, so that a crash counts too."""
        await self._fenced("UPDATE inbox SET attempts = attempts + 1", attempt, behind=1)

    async def excuse(self, message_id: str) -> None:
        await self._execute("UPDATE inbox SET excused = excused + 1 WHERE id = %s", message_id)

    @asynccontextmanager
    async def blameless(self, message_id: str) -> AsyncIterator[None]:
        """If the process dies in this block, that does not count against the question."""
        await self.excuse(message_id)
        try:
            yield
        finally:
            await self._execute("UPDATE inbox SET excused = excused - 1 WHERE id = %s", message_id)

    async def progress(self, attempt: Attempt) -> Progress:
        row = await self._execute(
            "SELECT reply_ts, posts > 0 AS in_doubt FROM inbox WHERE id = %s AND attempts = %s",
            attempt.message.id,
            attempt.number,
        )
        if not row:
            raise Superseded
        return Progress(**row)

    async def begin_post(self, attempt: Attempt) -> None:
        await self._fenced("UPDATE inbox SET posts = posts + 1", attempt)

    async def retract_post(self, message_id: str) -> None:
        await self._execute("UPDATE inbox SET posts = posts - 1 WHERE id = %s", message_id)

    async def record_reply(self, message_id: str, reply_ts: str) -> None:
        await self._execute("UPDATE inbox SET reply_ts = %s WHERE id = %s", reply_ts, message_id)

    async def finish(self, attempt: Attempt) -> timedelta:
        """Returns how long ago the question was stored."""
        row = await self._fenced("UPDATE inbox SET finished_at = now(), text = ''", attempt)
        age: timedelta = row["age"]
        return age

    async def backlog(self) -> tuple[int, timedelta]:
        """How many questions wait, and since when the oldest has."""
        row = await self._execute(
            """
            SELECT count(*), now() - coalesce(min(received_at), now()) AS age
            FROM inbox WHERE finished_at IS NULL AND refusal IS NULL
            """
        )
        return row["count"], row["age"]

    async def threads_in(self, channel: str) -> list[str]:
        row = await self._execute(
            """
            SELECT array_agg(DISTINCT thread_ts) AS threads FROM inbox
            WHERE channel = %s AND origin <> 'digest'
            """,
            channel,
        )
        return row["threads"] or []

    async def forget_old(self) -> None:
        await self._execute("DELETE FROM inbox WHERE finished_at < now() - %s", RETENTION)

    async def _fenced(self, update: LiteralString, attempt: Attempt, behind: int = 0) -> DictRow:
        row = await self._execute(
            f"{update} WHERE id = %s AND attempts = %s AND finished_at IS NULL"
            " RETURNING now() - received_at AS age",
            attempt.message.id,
            attempt.number - behind,
        )
        if not row:
            raise Superseded
        return row

    async def _execute(self, query: LiteralString, *parameters: Any) -> DictRow:
        """The first row that the query returns, empty if there is none."""
        async with self.pool.connection() as connection:
            cursor = await connection.execute(query, parameters)
            return (await cursor.fetchone() if cursor.description else None) or {}
