from datetime import timedelta

import pytest

from bot.store import Store
from bot.threads import terminal_key, thread_key
from tests.store.memory import remember, remembered

KEY = "C012AB:1700000000.000100"
ARCHIVE = "https://acme.slack.com/archives/C012AB"


async def test_forgetting_deletes_one_thread_and_says_whether_it_was_there(store: Store) -> None:
    for thread in "ab":
        await remember(store, thread)
    assert await store.forget("a")
    assert not await store.forget("a")
    assert await remembered(store) == {"b"}


async def test_a_thread_expires_by_its_last_turn(store: Store) -> None:
    for thread, days_ago in [("idle", 9), ("revived", 9), ("revived", 1)]:
        await remember(store, thread, days_ago)
    assert await store.expire(timedelta(days=5)) == 1
    assert await remembered(store) == {"revived"}


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        (f"{ARCHIVE}/p1700000000000100", KEY),
        (f"{ARCHIVE}/p1700000999000200?thread_ts=1700000000.000100&cid=C012AB", KEY),
        (f"<{ARCHIVE}/p1700000999000200?cid=C012AB&amp;thread_ts=1700000000.000100>", KEY),
        ("https://app.slack.com/client/T1/C012AB/thread/C012AB-1700000000.000100", KEY),
        (f" {KEY}\n", KEY),
        (" review ", "terminal:review"),
        ("caf\xe9\0", "terminal:caf\\xe9\\x00"),
    ],
)
def test_what_an_admin_pastes_names_a_thread(typed: str, key: str) -> None:
    assert thread_key(typed) == key


def test_a_terminal_cannot_name_a_slack_thread() -> None:
    assert terminal_key(KEY) != KEY
