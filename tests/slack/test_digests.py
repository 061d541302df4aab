from datetime import UTC, datetime

import pytest

from bot.settings import Settings
from bot.slack.digests import digests_due
from tests.fakes.slack import LOST_RESPONSE, until


def due_now():
    return {"C1": {"digest_at": f"{datetime.now(UTC):%H:%M}", "digest_days": "daily"}}


@pytest.mark.parametrize(
    ("table", "now", "due"),
    [
        ({}, "12 09:00", None),
        ({"digest_at": "9am"}, "12 08:59", None),
        ({"digest_at": "9am"}, "12 10:59", "12 09:00"),
        ({"digest_at": "9am"}, "12 11:00", None),
        ({"digest_at": "9am"}, "14 09:00", None),
        ({"digest_at": "9, 10:30"}, "12 10:40", "12 10:30"),
        ({"digest_at": "23:30", "digest_days": "Sun - Thu"}, "13 00:10", "12 23:30"),
        ({"digest_at": "9", "time_zone": "europe/berlin"}, "27 08:00", "27 08:00"),
        ({"digest_at": "9", "time_zone": "europe/berlin"}, "30 07:00", "30 07:00"),
        ({"digest_at": "9", "time_zone": "Pacific/Auckland"}, "15 20:00", "15 20:00"),
    ],
)
def test_a_digest_falls_due_by_the_channels_clock(table, now, due):
    """In March 2026 the 14th is a Saturday, and Europe's clocks go forward on the 29th."""
    found = digests_due(Settings(channel={"C1": table}), datetime.fromisoformat(f"2026-03-{now}Z"))
    wanted = [datetime.fromisoformat(f"2026-03-{due}Z").timestamp()] if due else []
    assert [float(each.ts) for each in found] == wanted


async def test_it_is_posted_once_by_many_replicas_through_a_lost_response_and_a_restart(rig):
    rig.configure(channel=due_now())
    rig.slack.fail("chat.postMessage", LOST_RESPONSE)
    async with rig.serving(), rig.serving("worker"), rig.serving("intake"):
        await rig.until_found("SELECT 1 FROM inbox WHERE finished_at IS NOT NULL")
    async with rig.serving():
        await rig.slack.replies(await rig.slack.mention("up?"))
        assert await rig.final_texts(None) == ["digest of C1"]


async def test_one_that_no_worker_took_in_time_is_dropped(rig):
    rig.configure(channel=due_now())
    async with rig.serving("intake"):
        await rig.until_found("SELECT 1 FROM inbox")
    await rig.sql("UPDATE inbox SET ts = (ts::numeric - 86400)::text")
    async with rig.serving("worker"):
        await rig.until_found("SELECT 1 FROM inbox HAVING count(finished_at) = 2")
    assert len(rig.slack.thread(None)) == 1


async def test_an_edit_turns_it_on_without_a_restart(bot):
    bot.configure(channel=due_now())
    await bot.edits.put(bot.settings)
    await until(lambda: bot.slack.thread(None))
    assert await bot.final_texts(None) == ["digest of C1"]


@pytest.mark.parametrize("doubt", ["shared", "no scope"])
async def test_none_goes_where_outsiders_may_read_it(rig, doubt):
    rig.configure(channel=due_now())
    if doubt == "shared":
        rig.slack.shared_channels.add("C1")
    else:
        rig.slack.scopes.remove("channels:read")
    async with rig.serving():
        await rig.until_found("SELECT 1 FROM inbox WHERE finished_at IS NOT NULL")
    assert rig.slack.messages == []
