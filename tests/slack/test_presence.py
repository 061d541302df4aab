"""Reactions and buttons."""

from bot.slack.audience import GUEST, SHARED_CHANNEL
from tests.fakes.slack import OUTAGE, RATE_LIMIT, until


async def test_a_slow_question_has_a_reaction_until_it_is_answered(rig):
    rig.slack.fail("reactions.add", RATE_LIMIT, OUTAGE)
    async with rig.serving(slow=0.05), rig.serving("intake", slow=0.05):
        slow = await rig.slack.mention("slow")
        behind = await rig.slack.mention("next", thread_ts=slow)
        await until(lambda: rig.slack.reactions == {(slow, "eyes"), (behind, "eyes")})
        rig.answerer.proceed.set()
        await until(lambda: not rig.slack.reactions)
        assert await rig.final_texts(slow) == ["re: slow", "re: next"]


async def test_a_quick_one_gets_none(rig):
    async with rig.serving(slow=60):
        assert await rig.final_texts(await rig.slack.mention("quick")) == ["re: quick"]
    assert rig.slack.calls_to("reactions.add") == []


async def test_an_app_that_may_not_react_still_answers(rig):
    rig.slack.scopes.remove("reactions:write")
    async with rig.serving(slow=0.05):
        slow = await rig.slack.mention("slow")
        await rig.until_found("SELECT 1 FROM inbox WHERE reacted")
        rig.answerer.proceed.set()
        assert await rig.final_texts(slow) == ["re: slow"]
    assert len(rig.slack.calls_to("reactions.add")) == 1


async def test_a_button_asks_in_its_thread_as_whoever_pressed_it(rig):
    async with rig.serving():
        thread = await rig.slack.mention("first")
        [first] = await rig.slack.replies(thread)
    async with rig.serving("intake"):
        await rig.slack.press(first, "Again", user="U2")
    async with rig.serving("worker"):
        _, second = await rig.slack.replies(thread, 2)
    asked = rig.answerer.asked[-1]
    assert (asked.text, asked.user, asked.thread) == ("again", "U2", f"C1:{thread}")
    assert second["blocks"][0]["elements"][0]["text"] == "<@U2> asked: again"


async def test_a_button_gives_nothing_that_a_question_would_not(bot):
    thread = await bot.slack.mention("first")
    [first] = await bot.slack.replies(thread)
    bot.slack.users["UGUEST"] = {"is_restricted": True}
    await bot.slack.press(first, "Again", user="UGUEST")
    await bot.slack.replies(thread, 2)
    bot.slack.shared_channels.add("C1")
    await bot.slack.press(first, "Again")
    assert await bot.final_texts(thread) == ["re: first", GUEST, SHARED_CHANNEL]


async def test_a_reply_whose_thread_has_vanished_is_not_left_in_the_channel(bot):
    bot.slack.vanished.add("1700000000.000001")
    await bot.slack.mention("hello", thread_ts="1700000000.000001")
    await bot.emptied()
    assert (len(bot.slack.calls_to("chat.postMessage")), bot.slack.messages) == (1, [])
