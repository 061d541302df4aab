"""Which events get an answer, and what that looks like."""

import pytest

from bot.messages import Question
from tests.fakes.slack import FakeSlack, until
from tests.slack.rig import Rig, reply


async def test_a_mention_is_answered_in_its_thread(bot: Rig, slack: FakeSlack) -> None:
    await bot.store.people.remember("U2", "mlee")
    ts = await slack.mention("by <@U2>?")
    [posted] = await slack.replies(ts)
    assert bot.answerer.asked == [
        Question(f"C1:{ts}", f"C1:{ts}", "U1", "by @mlee?", "C1", hears_of_waits=True)
    ]
    assert (posted["channel"], posted["text"]) == ("C1", "re: by @mlee?")
    assert posted["blocks"] == reply("re: by @mlee?").blocks
    assert posted["unfurl_links"] is posted["unfurl_media"] is False


async def test_a_direct_message_and_its_follow_up_share_a_thread(
    bot: Rig, slack: FakeSlack
) -> None:
    ts = await slack.direct_message("one")
    await slack.direct_message("two", thread_ts=ts, subtype="thread_broadcast")
    assert await bot.final_texts(ts) == ["re: one", "re: two"]
    assert {question.thread for question in bot.answerer.asked} == {f"D1:{ts}"}


async def test_a_later_reply_replaces_the_first(bot: Rig, slack: FakeSlack) -> None:
    ts = await slack.mention("slow")
    await slack.replies(ts, containing="draft")
    bot.answerer.proceed.set()
    assert await bot.final_texts(ts) == ["re: slow"]


async def test_a_thread_waits_its_turn_while_others_go_on(bot: Rig, slack: FakeSlack) -> None:
    ts = await slack.mention("slow")
    await slack.replies(ts)
    for text in "abc":
        await slack.send(slack.event(text, thread_ts=ts))
    await slack.replies(await slack.mention("elsewhere"))
    assert bot.answerer.texts == ["slow", "elsewhere"]
    bot.answerer.proceed.set()
    assert await bot.final_texts(ts) == ["re: slow", "re: a", "re: b", "re: c"]


async def test_waiting_questions_are_answered_as_asked_not_as_they_arrived(
    bot: Rig, slack: FakeSlack
) -> None:
    ts = await slack.mention("slow")
    for event in reversed([slack.event(text, thread_ts=ts) for text in "abc"]):
        await slack.deliver(event)
    bot.answerer.proceed.set()
    assert await bot.final_texts(ts) == ["re: slow", "re: a", "re: b", "re: c"]


async def test_a_mention_that_arrives_many_times_gets_one_reply(bot: Rig, slack: FakeSlack) -> None:
    event = slack.event("hi")
    await slack.deliver(event | {"type": "message", "channel_type": "channel"})
    await slack.send(event)
    ts = await slack.deliver(event)
    await bot.emptied()
    await slack.deliver(event | {"text": "hi!", "edited": {"ts": ts}, "client_msg_id": None})
    await slack.deliver(event | {"ts": slack.event("")["ts"]})
    assert await bot.final_texts(ts) == ["re: hi"]
    assert bot.answerer.texts == ["hi"]


async def test_other_events_are_acknowledged_and_ignored(bot: Rig, slack: FakeSlack) -> None:
    await slack.mention("from a bot", bot_id="B2")
    await slack.direct_message("our own", user=slack.bot_user)
    await slack.direct_message("a reminder", user="USLACKBOT")
    await slack.direct_message("an edit", subtype="message_changed")
    await slack.mention("long forgotten", ts="1.0", edited={"ts": "9999999.0"})
    await slack.deliver(slack.event("chatter", type="message", channel_type="channel"))
    await slack.deliver(slack.event("", type="reaction_added"))
    assert await bot.sql("SELECT id FROM inbox") == []


async def test_a_pasted_secret_is_never_stored(bot: Rig, slack: FakeSlack) -> None:
    await bot.sql("ALTER TABLE inbox ADD CHECK (text NOT LIKE '%ghp%')")
    ts = await slack.mention(f"try ghp_{'a1' * 18}\0")
    assert await bot.final_texts(ts) == ["re: try [masked]"]


async def test_a_question_is_not_acknowledged_unless_its_job_is_stored(
    bot: Rig, slack: FakeSlack, caplog: pytest.LogCaptureFixture
) -> None:
    await bot.sql("ALTER TABLE procrastinate_jobs ADD CONSTRAINT broken CHECK (false)")
    event = slack.event("hi")
    envelope_id = await slack.send(event)
    await until(lambda: "Failed to run listener" in caplog.text)
    assert await bot.sql("SELECT id FROM inbox") == []

    await bot.sql("ALTER TABLE procrastinate_jobs DROP CONSTRAINT broken")
    assert await bot.final_texts(await slack.deliver(event)) == ["re: hi"]
    assert envelope_id not in slack.acks


async def test_finished_questions_are_emptied_and_later_deleted(bot: Rig, slack: FakeSlack) -> None:
    await bot.final_texts(await slack.mention("hi"))
    assert await bot.sql("SELECT text FROM inbox") == [{"text": ""}]
    await bot.sql("UPDATE inbox SET finished_at = now() - interval '8 days'")
    await bot.emptied("inbox")
    assert await bot.sql("SELECT id FROM procrastinate_events") == []


async def test_questions_that_wait_for_the_model_hold_up_no_others(rig: Rig) -> None:
    async with rig.serving():
        slow = [await rig.slack.mention("slow") for _ in range(12)]
        await rig.slack.mention("after", thread_ts=slow[-1])
        await rig.slack.replies(await rig.slack.mention("quick"), containing="re: quick")
        for thread in slow:
            await rig.slack.replies(thread, containing="draft")

        rig.answerer.proceed.set()
        for thread in slow[:-1]:
            assert len(await rig.slack.replies(thread, containing="re: slow")) == 1
        last = await rig.slack.replies(slow[-1], 2)
    assert [message["text"] for message in last] == ["re: slow", "re: after"]
