"""Questions without a mention."""

import pytest

ON = {"C1": {"follow_ups": True}}


@pytest.fixture
async def thread(rig):
    rig.configure(channel=ON)
    async with rig.serving():
        ts = await rig.slack.mention("first")
        await rig.slack.replies(ts)
        yield ts


async def test_the_asker_goes_on_without_a_mention(rig, thread):
    for text in ("second", "third"):
        await rig.slack.say(text, thread_ts=thread)
    assert await rig.final_texts(thread) == ["re: first", "re: second", "re: third"]


@pytest.mark.parametrize(
    "cutting_in", [{"text": "hm", "user": "U2"}, {"text": "<@U2> look"}, {"text": "<!here> look"}]
)
async def test_people_who_talk_to_each_other_are_left_alone_until_a_mention(
    rig, thread, cutting_in
):
    await rig.slack.say(**cutting_in, thread_ts=thread)
    await rig.slack.say("what do you think?", thread_ts=thread)
    await rig.slack.mention("second", thread_ts=thread)
    await rig.slack.say("third", thread_ts=thread)
    assert await rig.final_texts(thread) == ["re: first", "re: second", "re: third"]
    assert len(await rig.sql("SELECT id FROM inbox")) == 3


async def test_only_the_last_to_ask_needs_no_mention(rig, thread):
    await rig.slack.mention("mine", thread_ts=thread, user="U2")
    await rig.slack.say("and mine", thread_ts=thread, user="U2")
    await rig.slack.say("good point", thread_ts=thread)
    assert await rig.final_texts(thread) == ["re: first", "re: mine", "re: and mine"]


async def test_a_remark_that_is_no_question_on_code_gets_no_reply(rig, thread):
    ts = await rig.slack.say("chatter", thread_ts=thread)
    assert await rig.final_texts(thread) == ["re: first"]
    await rig.slack.mention("chatter", thread_ts=thread, ts=ts)  # An edit.
    assert await rig.final_texts(thread) == ["re: first", "re: chatter"]


async def test_one_that_arrives_after_a_later_interruption_still_counts(rig, thread):
    late = rig.slack.event("second", type="message", thread_ts=thread)
    await rig.slack.say("hm", thread_ts=thread, user="U2")
    await rig.slack.deliver(late)
    assert await rig.final_texts(thread) == ["re: first", "re: second"]


async def test_a_mention_that_also_comes_as_a_message_is_one_question(rig, thread):
    event = rig.slack.event(f"<@{rig.slack.bot_user}> chatter", thread_ts=thread)
    await rig.slack.deliver(event | {"type": "message", "channel_type": "channel"})
    await rig.slack.deliver(event)
    assert await rig.final_texts(thread) == ["re: first", "re: chatter"]


async def test_elsewhere_a_mention_is_needed(rig, thread):
    other = await rig.slack.mention("there", channel="C2")
    await rig.slack.say("and?", channel="C2", thread_ts=other)
    await rig.slack.say("a new topic")
    await rig.emptied()
    assert rig.answerer.texts == ["first", "there"]


async def test_one_that_was_asked_during_an_outage_is_caught_up(rig):
    rig.configure(channel=ON, catch_up_hours=1)
    thread = rig.slack.mention_unheard("first")
    for text, user in [("second", "U1"), ("hm", "U2"), ("quite", "U1")]:
        said = rig.slack.event(text, type="message", thread_ts=thread, user=user)
        rig.slack.said[said["ts"]] = said
    async with rig.serving():
        await rig.until_found("SELECT 1 FROM hearing WHERE heard_until > 'epoch'")
        assert await rig.final_texts(thread) == ["re: first", "re: second"]
