"""The limits at intake."""

import asyncio

from bot.slack.limits import ADVICE, BACKLOG_FULL, TOO_FAST
from tests.fakes.slack import LOST_RESPONSE, FakeSlack, until
from tests.slack.rig import Rig


async def test_a_person_over_the_limit_is_told_once_and_may_ask_a_minute_later(
    rig: Rig, slack: FakeSlack
) -> None:
    rig.configure(questions_per_minute=2)
    async with rig.serving():
        threads = [await slack.mention(text) for text in "abcde"]
        threads.append(await slack.mention("other", user="U2"))
        threads.append(await slack.mention("later", ts=f"{float(threads[2]) + 60:.6f}"))
        said = [await rig.final_texts(ts) for ts in threads]
    refusal = f"{TOO_FAST.format(2)} {ADVICE}"
    assert said == [["re: a"], ["re: b"], [refusal], [], [], ["re: other"], ["re: later"]]


async def test_a_channel_has_its_own_limit(rig: Rig, slack: FakeSlack) -> None:
    rig.configure(channel={"C2": {"questions_per_minute": 1}})
    async with rig.serving():
        for channel in ("C2", "C2", "C1"):
            await slack.mention(channel, channel=channel)
        await rig.emptied()
    assert sorted(rig.answerer.texts) == ["C1", "C2"]


async def test_the_limit_holds_across_replicas(rig: Rig, slack: FakeSlack) -> None:
    rig.configure(questions_per_minute=3)
    async with rig.serving("intake"), rig.serving("intake"):
        await until(lambda: len(slack.sockets) == 2)
        for _ in range(12):
            slack.sockets.reverse()
            await slack.send(slack.event("hi"))
        await until(lambda: len(slack.acks) == 12)
        await rig.until_found("SELECT 1 FROM inbox WHERE refusal <> '' HAVING count(reply_ts) = 1")
    assert len(await rig.sql("SELECT id FROM inbox WHERE refusal IS NULL")) == 3
    assert len(await rig.sql("SELECT id FROM inbox WHERE refusal <> ''")) == 1


async def test_a_redelivery_does_not_count(rig: Rig, slack: FakeSlack) -> None:
    rig.configure(questions_per_minute=1)
    async with rig.serving():
        event = slack.event("hi")
        await asyncio.gather(*(slack.deliver(event) for _ in range(3)))
        assert await rig.final_texts(event["ts"]) == ["re: hi"]


async def test_a_full_backlog_is_refused_once_with_no_worker_running(
    rig: Rig, slack: FakeSlack
) -> None:
    rig.configure(backlog=1)
    slack.fail("chat.postMessage", LOST_RESPONSE)
    async with rig.serving("intake"):
        ts = await slack.mention("a")
        await slack.mention("b", thread_ts=ts, user="U2")
        await slack.replies(ts)
        async with rig.serving("worker"):
            await rig.emptied()
            await slack.mention("c", thread_ts=ts, user="U2")
            assert await rig.final_texts(ts) == [f"{BACKLOG_FULL} {ADVICE}", "re: a", "re: c"]
