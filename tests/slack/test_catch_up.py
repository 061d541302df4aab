"""Questions that were asked while nobody listened."""

import time

import pytest

from bot.slack.audience import SHARED_CHANNEL
from tests.fakes.slack import OUTAGE, RATE_LIMIT, FakeSlack, until
from tests.slack.rig import Rig

CAUGHT_UP = "SELECT 1 FROM hearing WHERE heard_until > now() - interval '1 minute'"


def hours_ago(hours: float) -> str:
    return f"{time.time() - hours * 3600:.6f}"


@pytest.fixture(autouse=True)
def twelve_hours(rig: Rig) -> None:
    rig.configure(catch_up_hours=12)


async def catch_up(rig: Rig) -> None:
    await rig.sql("UPDATE hearing SET heard_until = 'epoch'")
    async with rig.serving():
        await rig.until_found(CAUGHT_UP)
        await rig.emptied()


async def test_mentions_and_direct_messages_within_the_window_are_answered(
    rig: Rig, slack: FakeSlack
) -> None:
    rig.configure(questions_per_minute=1)  # by when they were asked, these are no burst
    old = slack.mention_unheard("too old", ts=hours_ago(13))
    slack.mention_unheard("one", thread_ts=old, ts=hours_ago(11))
    slack.mention_unheard("two", thread_ts=old, ts=hours_ago(10))
    slack.mention_unheard("top", channel="C2", ts=hours_ago(9))
    slack.mention_unheard("from a bot", bot_id="B2")
    for event in (slack.event("direct", channel="D1"), slack.event("chatter")):
        slack.said[event["ts"]] = event
    slack.fail("conversations.history", RATE_LIMIT, *[OUTAGE] * 5)
    await catch_up(rig)
    assert sorted(rig.answerer.texts) == ["direct", "one", "top", "two"]
    assert [message["text"] for message in slack.thread(old)] == ["re: one", "re: two"]


async def test_a_known_thread_is_searched_however_old(rig: Rig, slack: FakeSlack) -> None:
    ancient = hours_ago(24 * 30)
    async with rig.serving():
        await slack.mention("one", thread_ts=ancient)
        await slack.replies(ancient)
    slack.mention_unheard("two", thread_ts=ancient)
    await catch_up(rig)
    assert rig.answerer.texts == ["one", "two"]


async def test_a_forgotten_thread_is_not_answered_again(rig: Rig, slack: FakeSlack) -> None:
    ts = slack.mention_unheard("hi")
    await catch_up(rig)
    assert await rig.store.forget(f"C1:{ts}")
    await catch_up(rig)
    assert await rig.final_texts(ts) == ["re: hi"]


async def test_a_channel_shared_meanwhile_gets_no_answer(rig: Rig, slack: FakeSlack) -> None:
    ts = slack.mention_unheard("hi")
    slack.shared_channels.add("C1")
    await catch_up(rig)
    assert await rig.final_texts(ts) == [SHARED_CHANNEL]


async def test_a_long_disconnection_is_caught_up(rig: Rig, slack: FakeSlack) -> None:
    async with rig.serving(socket_check=0.3, gap=0.2):
        await rig.until_found(CAUGHT_UP)
        slack.fail("apps.connections.open", OUTAGE)
        await slack.disconnect()
        await slack.replies(slack.mention_unheard("hi"))


async def test_zero_hours_reads_no_history(rig: Rig, slack: FakeSlack) -> None:
    rig.configure(catch_up_hours=0)
    slack.mention_unheard("hi")
    await catch_up(rig)
    assert not slack.calls_to("users.conversations")


async def test_without_the_scopes_it_warns_and_serves(
    rig: Rig, slack: FakeSlack, caplog: pytest.LogCaptureFixture
) -> None:
    slack.scopes.remove("channels:read")
    async with rig.serving():
        await until(lambda: "Cannot catch up on missed questions (missing_scope)" in caplog.text)
        assert await rig.final_texts(await slack.mention("hi")) == ["re: hi"]
