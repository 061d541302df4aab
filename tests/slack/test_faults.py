"""An acknowledged question gets exactly one reply, whatever goes wrong."""

import os
import signal
from pathlib import Path

import pytest

from bot.slack.responder import APOLOGY, MAX_FAILURES
from bot.store import open_store
from tests.fakes.slack import LOST_RESPONSE, OUTAGE, RATE_LIMIT, FakeSlack, Fault, until
from tests.slack.rig import Rig


async def test_a_rate_limit_is_waited_out_without_answering_again(
    bot: Rig, slack: FakeSlack
) -> None:
    slack.fail("chat.postMessage", RATE_LIMIT, RATE_LIMIT)
    assert await bot.final_texts(await slack.mention("hi")) == ["re: hi"]
    assert bot.answerer.texts == ["hi"]
    assert slack.calls_to("conversations.replies") == []


@pytest.mark.parametrize("method", ["users.info", "chat.postMessage", "chat.update"])
async def test_a_long_outage_does_not_count_against_a_question(
    bot: Rig, slack: FakeSlack, method: str
) -> None:
    slack.fail(method, *[OUTAGE, Fault("internal_error")] * 7)
    bot.answerer.proceed.set()
    assert await bot.final_texts(await slack.mention("slow")) == ["re: slow"]


async def test_a_post_whose_response_was_lost_is_found_and_not_repeated(
    bot: Rig, slack: FakeSlack
) -> None:
    ts = await slack.mention("slow")
    next_ts = await slack.mention("next", thread_ts=ts)
    await slack.replies(ts)
    same_marker = {"event_payload": {"to": f"C1:{next_ts}"}}
    slack.messages.append(slack.event("other", bot_id="B2", thread_ts=ts, metadata=same_marker))
    slack.fail("chat.postMessage", LOST_RESPONSE)
    slack.fail("conversations.replies", OUTAGE)
    bot.answerer.proceed.set()
    assert await bot.final_texts(ts) == ["re: slow", "other", "re: next"]
    assert len(slack.calls_to("chat.postMessage")) == 2


@pytest.mark.parametrize("method", ["chat.postMessage", "chat.update"])
async def test_refused_blocks_give_way_to_the_fallback(
    bot: Rig, slack: FakeSlack, method: str
) -> None:
    slack.fail(method, Fault("invalid_blocks"))
    bot.answerer.proceed.set()
    text = "slow" if method == "chat.update" else "hi"
    assert await bot.final_texts(await slack.mention(text)) == [f"re: {text}"]
    assert not slack.messages[0].get("blocks")


@pytest.mark.parametrize("text", ["fail", "mute"])
async def test_a_failing_question_ends_in_an_apology_and_frees_its_thread(
    bot: Rig, slack: FakeSlack, text: str
) -> None:
    ts = await slack.mention(text)
    await slack.mention("next", thread_ts=ts)
    assert await bot.final_texts(ts) == [APOLOGY, "re: next"]
    assert bot.answerer.texts == [text] * MAX_FAILURES + ["next"]


async def test_a_hanging_answer_ends_in_an_apology(rig: Rig, slack: FakeSlack) -> None:
    async with rig.serving(attempt=0.3):
        assert await rig.final_texts(await slack.mention("slow")) == [APOLOGY]


async def test_a_channel_that_is_gone_is_not_tried_again(bot: Rig, slack: FakeSlack) -> None:
    slack.fail("chat.postMessage", Fault("is_archived"))
    assert await bot.final_texts(await slack.mention("hi")) == []
    assert bot.answerer.texts == ["hi"]


async def test_a_running_answer_finishes_after_stop(rig: Rig, slack: FakeSlack) -> None:
    async with rig.serving() as stop:
        ts = await slack.mention("slow")
        await slack.replies(ts)
        stop.set()
        await until(lambda: not slack.sockets)
        rig.answerer.proceed.set()
    assert await rig.final_texts(ts) == ["re: slow"]


async def test_an_answer_cut_short_by_restarts_is_completed(rig: Rig, slack: FakeSlack) -> None:
    async with rig.serving(grace=0):
        ts = await slack.mention("slow")
        await slack.replies(ts)
    for _ in range(MAX_FAILURES):
        rig.answerer.asked.clear()
        async with rig.serving(grace=0):
            await until(lambda: rig.answerer.asked)
    rig.answerer.proceed.set()
    async with rig.serving():
        assert await rig.final_texts(ts) == ["re: slow"]


async def test_a_reply_posted_just_before_a_crash_is_found(rig: Rig, slack: FakeSlack) -> None:
    async with rig.serving(grace=0):
        ts = await slack.mention("slow")
        await slack.mention("next", thread_ts=ts)
        await slack.replies(ts)
    await rig.sql("UPDATE inbox SET reply_ts = NULL")
    await rig.sql(
        "UPDATE procrastinate_jobs SET status = 'doing'"
        " WHERE id = (SELECT min(id) FROM procrastinate_jobs)"
    )
    rig.answerer.proceed.set()
    async with rig.serving():
        assert await rig.final_texts(ts) == ["re: slow", "re: next"]


async def test_waiting_for_a_post_in_doubt_is_not_held_against_a_question(
    rig: Rig, slack: FakeSlack
) -> None:
    slack.fail("chat.postMessage", LOST_RESPONSE)
    async with rig.serving(settle=60, grace=0):
        await slack.mention("hi")
        await rig.until_found("SELECT 1 FROM inbox WHERE attempts = 1 AND excused = 1")


async def test_a_revoked_token_loses_no_question(bot: Rig, slack: FakeSlack) -> None:
    slack.fail("chat.postMessage", *[Fault("token_revoked")] * (MAX_FAILURES + 2))
    assert await bot.final_texts(await slack.mention("hi")) == ["re: hi"]


async def test_a_superseded_attempt_posts_nothing(rig: Rig, slack: FakeSlack) -> None:
    async with rig.serving(heartbeat=60):
        ts = await slack.mention("slow")
        await slack.replies(ts)
        await rig.sql("UPDATE inbox SET attempts = attempts + 1, finished_at = now()")
        rig.answerer.proceed.set()
        assert await rig.final_texts(ts) == ["draft"]


async def test_a_live_worker_taken_for_dead_is_not_doubled(bot: Rig, slack: FakeSlack) -> None:
    ts = await slack.mention("slow")
    await slack.replies(ts)
    await bot.sql("UPDATE procrastinate_jobs SET status = 'todo'")
    await bot.until_found("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
    bot.answerer.proceed.set()
    assert await bot.final_texts(ts) == ["re: slow"]
    assert bot.answerer.texts == ["slow"]


async def test_it_carries_on_after_losing_every_database_connection(
    bot: Rig, slack: FakeSlack
) -> None:
    ts = await slack.mention("slow")
    await slack.replies(ts)
    await bot.sql(
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    bot.answerer.proceed.set()
    await slack.mention("next", thread_ts=ts)
    assert await bot.final_texts(ts) == ["re: slow", "re: next"]


async def test_it_carries_on_after_the_embedded_server_is_killed(
    slack: FakeSlack, tmp_path: Path
) -> None:
    async with open_store(None, tmp_path) as store:
        rig = Rig(slack, store)
        async with rig.serving():
            ts = await slack.mention("slow")
            await slack.replies(ts)
            pid = int((tmp_path / "postgres/data/postmaster.pid").read_text().split()[0])
            os.kill(pid, signal.SIGKILL)
            rig.answerer.proceed.set()
            await slack.replies(ts, containing="re: slow")
            await slack.replies(await slack.mention("hi"))
    assert [message["text"] for message in slack.messages] == ["re: slow", "re: hi"]


async def test_it_reconnects_when_the_first_try_fails(rig: Rig, slack: FakeSlack) -> None:
    async with rig.serving(socket_check=0.2):
        await slack.connected()
        slack.fail("apps.connections.open", OUTAGE)
        await slack.disconnect()
        assert await rig.final_texts(await slack.mention("hi")) == ["re: hi"]
