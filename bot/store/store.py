"""Opens the database and hands out its parts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import psycopg
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from bot.errors import SetupError
from bot.store.connections import Locator, Pool, cause_of, check_url, connect, make_pool
from bot.store.embedded import EmbeddedPostgres
from bot.store.forgetting import delete_memory, delete_questions, idle_threads
from bot.store.migrate import migrate
from bot.store.people import People

# Without these, a lock whose holder's machine vanished would be kept for two hours.
KEEPALIVES = "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5"
REPLY_LOCK = "reply to "


class _Saver(AsyncPostgresSaver):
    async def aput_writes(self, *_: Any, **__: Any) -> None:
        """A turn that is cut off starts afresh, and what it had found may hold diffs and logs."""


class Store:
    def __init__(self, pool: Pool, locate: Locator) -> None:
        self.pool = pool
        self.people = People(pool)
        # Strict: a checkpoint can revive plain data and messages, never an arbitrary class.
        self.saver = _Saver(pool, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        self._locate = locate

    @asynccontextmanager
    async def thread_lock(self, thread: str) -> AsyncIterator[None]:
        """Admits one turn of a thread at a time, across processes. Not re-entrant."""
        # A connection of its own: waiters cannot starve the pool that the holder needs,
        # and the lock goes with the connection, however the holder ends.
        async with await connect(self._locate) as connection:
            await connection.execute(KEEPALIVES)
            await connection.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [thread])
            yield

    def reply_lock(self, lane: str) -> AbstractAsyncContextManager[None]:
        """Held around a whole reply in Slack, and so taken before `thread_lock`."""
        return self.thread_lock(REPLY_LOCK + lane)

    async def forget(self, thread: str) -> bool:
        """Deletes all that is stored of a thread. False if there was nothing."""
        # The questions go first: that stops a running answer, which then lets go of the locks.
        had_questions = await delete_questions(self.pool, thread)
        async with self.reply_lock(thread), self.thread_lock(thread):
            return await delete_memory(self.pool, thread) or had_questions

    async def expire(self, age: timedelta) -> int:
        """Deletes the memory of the threads that have had no turn for `age`, and counts them."""
        expired = 0
        for thread in await idle_threads(self.pool, age):
            async with self.thread_lock(thread):
                if await idle_threads(self.pool, age, only=thread):  # a turn may have come between
                    expired += await delete_memory(self.pool, thread)
        return expired

    async def is_reachable(self) -> bool:
        try:
            async with self.pool.connection() as connection:
                await connection.execute("SELECT 1")
        except psycopg.Error:
            return False
        return True


@asynccontextmanager
async def open_store(database_url: str | None, data_dir: Path) -> AsyncIterator[Store]:
    """Opens and migrates the database at the URL, or else an embedded one in `data_dir`."""
    async with _external(database_url) if database_url else _embedded(data_dir) as locate:
        await _prepare(locate)
        async with make_pool(locate) as pool:
            yield Store(pool, locate)


@asynccontextmanager
async def _external(url: str) -> AsyncIterator[Locator]:
    async def locate() -> str:
        return url

    check_url(url)
    yield locate


@asynccontextmanager
async def _embedded(data_dir: Path) -> AsyncIterator[Locator]:
    async def locate() -> str:
        await asyncio.to_thread(server.ensure_running)
        return server.url()

    with EmbeddedPostgres(data_dir) as server:
        yield locate


async def _prepare(locate: Locator) -> None:
    try:
        async with await connect(locate) as connection:
            await migrate(connection)
    except psycopg.OperationalError as error:
        raise SetupError(
            f"Cannot connect to the database ({cause_of(error)}): check that it is running and "
            "that PULLEY_DATABASE_URL is right, or unset that to use the embedded one."
        ) from None
    except psycopg.Error as error:
        raise SetupError(
            f"Cannot set up the database ({cause_of(error)}): "
            "set PULLEY_DATABASE_URL to an empty database that its user owns."
        ) from None
