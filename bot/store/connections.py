"""How Pulley connects to Postgres."""

from collections.abc import Awaitable, Callable
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from bot.errors import SetupError

Connection = psycopg.AsyncConnection[DictRow]
Pool = AsyncConnectionPool[Connection]
Locator = Callable[[], Awaitable[str]]
"""Gives the URL for a new connection. For the embedded server, that first revives it."""

OPTIONS: dict[str, Any] = {
    "prepare_threshold": None,  # prepared statements do not survive a pooler
    "row_factory": dict_row,
    "connect_timeout": 10,
    "client_encoding": "UTF8",
}


async def connect(locate: Locator) -> Connection:
    """A connection outside the pool."""
    return await Connection.connect(await locate(), autocommit=True, **OPTIONS)


def make_pool(locate: Locator) -> Pool:
    async def configure(connection: Connection) -> None:
        # Not among the options: procrastinate connects with those, and adds this one itself.
        await connection.set_autocommit(True)

    async def check(connection: Connection) -> None:
        try:
            await pool.check_connection(connection)
        except psycopg.OperationalError:
            # The others died with it, and the pool would back off after finding each one.
            await pool.drain()
            raise

    pool: Pool = AsyncConnectionPool(
        locate,
        kwargs=OPTIONS,
        min_size=1,
        max_size=8,
        configure=configure,
        check=check,
        reconnect_timeout=30,  # then it starts afresh; its waits would double for five minutes
        open=False,
    )
    return pool


def cause_of(error: psycopg.Error) -> str:
    first_line = str(error).partition("\n")[0]
    return " ".join(first_line.removeprefix("connection failed:").split())


def check_url(url: str) -> None:
    """Refuses a URL that libpq would misread, as its errors would then quote the password."""
    try:
        parts = conninfo_to_dict(url)
    except (psycopg.ProgrammingError, UnicodeError):
        parts = None
    if (
        parts is None
        or not url.startswith(("postgresql://", "postgres://"))
        or any("@" in str(parts.get(name, "")) for name in ("host", "port", "dbname"))
        or set(str(parts.get("port", ""))) - set("0123456789,")
    ):
        raise SetupError(
            "PULLEY_DATABASE_URL is not a Postgres URL: write it as "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? % in the password "
            "percent-encoded."
        )
