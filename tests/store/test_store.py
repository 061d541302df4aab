import asyncio
import socket
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

from bot.errors import SetupError
from bot.slack.inbox import Inbox, Message
from bot.store import Store, migrate, open_store


async def refusal(url: str, data_dir: Path) -> str:
    with pytest.raises(SetupError) as raised:
        async with open_store(url, data_dir):
            pass
    assert "\n" not in str(raised.value)
    return str(raised.value)


async def test_the_latest_login_is_remembered(store: Store) -> None:
    assert await store.people.login("U1") is None
    await store.people.remember("U1", "mlee")
    await store.people.remember("U1", "m-lee")
    assert await store.people.login("U1") == "m-lee"


async def test_simultaneous_first_starts_all_succeed(database_url: str, tmp_path: Path) -> None:
    async def start() -> object:
        async with open_store(database_url, tmp_path) as store:
            return await store.saver.aget({"configurable": {"thread_id": "t"}})

    assert await asyncio.gather(*(start() for _ in range(3))) == [None] * 3


async def test_a_question_that_waited_under_schema_3_is_answered(
    database_url: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    released = {version: sql for version, sql in migrate._scripts().items() if version <= 3}
    with monkeypatch.context() as before:
        before.setattr(migrate, "_scripts", lambda: released)
        async with open_store(database_url, tmp_path) as store, store.pool.connection() as old:
            await old.execute(
                "INSERT INTO inbox (channel, ts, thread_ts, lane, user_id, text, externally_shared)"
                " VALUES ('C1', '1.2', '1.1', 'C1:1.1', 'U1', 'is 7 green?', false)"
            )
    async with open_store(database_url, tmp_path) as store:
        attempt = await Inbox(store.pool).next_attempt("C1:1.1")
    assert attempt.message == Message("C1", "1.2", "1.1", "U1", "is 7 green?")


async def test_a_database_of_a_newer_pulley_is_refused(
    store: Store, database_url: str, tmp_path: Path
) -> None:
    async with store.pool.connection() as connection:
        await connection.execute("INSERT INTO pulley_migrations VALUES (9999)")
    assert "newer Pulley" in await refusal(database_url, tmp_path)


async def test_a_database_with_a_clashing_table_is_refused(
    database_url: str, tmp_path: Path
) -> None:
    with psycopg.connect(database_url) as connection:
        connection.execute("CREATE TABLE people ()")
    assert '"people" already exists' in await refusal(database_url, tmp_path)


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@127.0.0.1/db",
        "postgresql://me:hunter2%zz@127.0.0.1/db",
        "postgresql://me:x@hunter2@127.0.0.1/db",
        "postgresql://me:hunter2/x@127.0.0.1/db",
        "postgresql://me:hunter2",
    ],
)
async def test_a_malformed_url_is_refused_without_its_password(url: str, tmp_path: Path) -> None:
    message = await refusal(url, tmp_path)
    assert "not a Postgres URL" in message
    assert "hunter2" not in message


async def test_an_unreachable_database_is_named_without_its_password(tmp_path: Path) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/db"
        message = await refusal(url, tmp_path)
    assert "127.0.0.1" in message
    assert "PULLEY_DATABASE_URL" in message
    assert "hunter2" not in message


async def test_more_turns_than_the_pool_has_connections_lose_no_update(store: Store) -> None:
    async def turn() -> None:
        async with store.thread_lock("t"):
            so_far = await store.people.login("U1") or ""
            await store.people.remember("U1", so_far + "x")

    turns = store.pool.max_size + 4
    await asyncio.gather(*(turn() for _ in range(turns)))
    assert await store.people.login("U1") == "x" * turns


async def test_a_lock_holds_up_its_own_thread_only(store: Store) -> None:
    entered = []

    async def turn(thread: str) -> None:
        async with store.thread_lock(thread):
            entered.append(thread)

    async with store.thread_lock("a"):
        waiting = asyncio.create_task(turn("a"))
        await turn("b")
        assert entered == ["b"]
    await waiting
    assert entered == ["b", "a"]


@dataclass
class Stranger:
    name: str


async def test_checkpoints_revive_no_arbitrary_class(store: Store) -> None:
    serde = store.saver.serde
    assert serde.loads_typed(serde.dumps_typed(Stranger("x"))) == {"name": "x"}
