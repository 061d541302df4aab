"""Brings a database up to date, however many processes start at once."""

import asyncio
from importlib import resources

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from procrastinate.schema import SchemaManager

from bot.errors import SetupError
from bot.store.connections import Connection

# The two-number form of an advisory lock cannot collide with a thread's one-number lock.
TRY_LOCK = "SELECT pg_try_advisory_lock(hashtext('pulley'), hashtext('migrations')) AS held"
CREATE_LEDGER = """
    CREATE TABLE IF NOT EXISTS pulley_migrations (
        version integer PRIMARY KEY,
        applied_at timestamptz NOT NULL DEFAULT now()
    )
"""


async def migrate(connection: Connection) -> None:
    """Applies what is missing, under a lock that lasts until the connection closes."""
    await _lock(connection)
    await connection.execute(CREATE_LEDGER)
    ledger = await connection.execute("SELECT version FROM pulley_migrations")
    applied = {row["version"] async for row in ledger}
    scripts = _scripts()
    if applied - scripts.keys():
        raise SetupError(
            f"The database was set up by a newer Pulley (schema {max(applied)}, and this one knows "
            f"{max(scripts)}): upgrade Pulley, or give it another database."
        )
    for version in sorted(scripts.keys() - applied):
        async with connection.transaction():
            await connection.execute(scripts[version])
            await connection.execute("INSERT INTO pulley_migrations VALUES (%s)", [version])
    await AsyncPostgresSaver(connection).setup()


async def _lock(connection: Connection) -> None:
    # Polled, because the saver's CREATE INDEX CONCURRENTLY waits for every running statement,
    # and one that is blocked on this lock would never end.
    while True:
        attempt = await connection.execute(TRY_LOCK)
        if await attempt.fetchone() == {"held": True}:
            return
        await asyncio.sleep(0.1)


def _scripts() -> dict[int, str]:
    """SQL by version. Version 0 is the schema of the pinned procrastinate."""
    return {0: SchemaManager.get_schema()} | {
        int(file.name.partition("_")[0]): file.read_text(encoding="utf-8")
        for file in resources.files("migrations").iterdir()
        if file.name.endswith(".sql")
    }
