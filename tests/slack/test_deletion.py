"""Questions that are deleted in Slack, and threads that are forgotten."""

from bot.store import Store
from tests.fakes.slack import FakeSlack, until
from tests.slack.rig import Rig
from tests.store.memory import remember, remembered


async def test_a_deleted_question_that_waits_is_skipped(bot: Rig, slack: FakeSlack) -> None:
    ts = await slack.mention("slow")
    await slack.delete(await slack.mention("oops", thread_ts=ts))
    await slack.mention("next", thread_ts=ts)
    assert await bot.sql("SELECT id FROM inbox WHERE text = 'oops'") == []
    bot.answerer.proceed.set()
    assert await bot.final_texts(ts) == ["re: slow", "re: next"]


async def test_a_running_answer_is_stopped_and_its_draft_removed(
    bot: Rig, slack: FakeSlack
) -> None:
    ts = await slack.mention("slow")
    await slack.mention("next", thread_ts=ts)
    await slack.replies(ts)
    await slack.delete(ts)
    assert await bot.final_texts(ts) == ["re: next"]


async def test_a_finished_answer_stays(bot: Rig, slack: FakeSlack) -> None:
    ts = await slack.direct_message("hi")
    await bot.emptied()
    await slack.delete(ts)
    assert await bot.final_texts(ts) == ["re: hi"]


async def test_a_deletion_may_overtake_its_question(bot: Rig, slack: FakeSlack) -> None:
    ts = slack.mention_unheard("hi")
    await slack.delete(ts)
    assert await bot.final_texts(await slack.mention("hi", ts=ts)) == []


async def test_the_deletion_of_other_messages_is_not_stored(bot: Rig, slack: FakeSlack) -> None:
    await slack.delete(await slack.deliver(slack.event("chatter", type="message")))
    assert await bot.sql("SELECT id FROM inbox") == []


async def test_forgetting_stops_a_thread_and_leaves_nothing_of_it(
    bot: Rig, slack: FakeSlack, store: Store
) -> None:
    ts = await slack.mention("slow")
    await slack.mention("waiting", thread_ts=ts)
    await slack.replies(ts)
    await remember(store, f"C1:{ts}")
    assert await store.forget(f"C1:{ts}")
    assert await bot.final_texts(ts) == ["draft"]
    assert await bot.sql("SELECT id FROM inbox") == []
    assert await remembered(store) == set()
    await slack.mention("afresh", thread_ts=ts)
    await until(lambda: bot.answerer.texts == ["slow", "afresh"])


async def test_idle_threads_expire_while_serving(rig: Rig, store: Store) -> None:
    rig.configure(thread_days=2)
    await remember(store, "idle", days_ago=3)
    await remember(store, "recent", days_ago=1)
    async with rig.serving():
        await rig.until_found("SELECT 1 FROM checkpoints HAVING count(*) = 1")
    assert await remembered(store) == {"recent"}
