"""What is stored of a thread, and how it stands up to retries, length and age."""

import asyncio
import json
from contextlib import aclosing
from pathlib import Path

import pytest
from langgraph.checkpoint.base import empty_checkpoint

from bot.messages import Question
from graphs.memory import stored_thread
from tests.graphs.world import Faulty, Hang, forge_of, memory_of, numbers, pull, repo, stored_rows

VERSION_1 = json.loads((Path(__file__).parent / "thread_v1.json").read_text())


async def test_a_turn_that_is_run_again_replaces_itself(rig, store):
    forge = forge_of(repo("o/r", *map(pull, range(1, 66))))
    await rig(forge=forge).ask("all", "list()")
    runs = [await rig(forge=forge).ask("more", "more()", id="again") for _ in range(3)]
    assert [numbers(run) for run in runs] == [[*range(31, 61)]] * 3
    assert (await memory_of(store)).later_questions == ("more",)


async def test_an_introduction_that_is_run_again_still_answers_the_waiting_question(rig):
    bot = rig()
    await bot.ask("my PRs?", "list(author=me)")
    first, second = [await bot.ask("I am dkim", "iam(dkim)", id="again") for _ in range(2)]
    assert first == second and first.prs


@pytest.mark.parametrize("earlier", [[], ["is 412 green?"]])
async def test_a_turn_that_was_cut_off_can_be_run_again(rig, store, earlier):
    for text in earlier:
        await rig().ask(text, "ci(412)")
    hang = Hang()
    cut_off = asyncio.create_task(rig(forge=Faulty("diff", hang)).ask("418?", "files(418)", id="x"))
    await hang.begun.wait()
    cut_off.cancel()
    await asyncio.wait([cut_off])
    assert numbers(await rig().ask("418?", "files(418)", id="x")) == [418]
    memory = await memory_of(store)
    assert [memory.first_question, *memory.later_questions] == [*earlier, "418?"]


async def test_a_turn_that_was_cut_off_stores_nothing_that_it_found(rig, store):
    hang = Hang()
    bot = rig(forge=Faulty("diff", hang))
    cut_off = asyncio.create_task(bot.ask("418 and 415?", "files(418) pr(415)"))
    await hang.begun.wait()
    await asyncio.sleep(0.3)
    cut_off.cancel()
    await asyncio.wait([cut_off])
    assert b"default HTTP timeout" not in b"".join(await stored_rows(store))


async def test_a_turn_that_was_cut_off_at_once_does_not_break_its_thread(rig, store):
    versions = {"__start__": store.saver.get_next_version(None, None)}
    values = {"__start__": {"thread": VERSION_1}}
    checkpoint = empty_checkpoint() | {"channel_values": values, "channel_versions": versions}
    config = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}
    await store.saver.aput(config, checkpoint, {"source": "input", "step": -1}, versions)
    assert numbers(await rig().ask("418?", "pr(418)")) == [418]
    assert (await memory_of(store)).first_question == VERSION_1["after"]["first_question"]


async def test_a_reader_that_leaves_after_the_facts_stops_the_prose(rig):
    bot, hang = rig(), Hang()
    bot.model.plans.append("summary(415)")
    bot.model.prose.append(hang)
    async with aclosing(bot.assistant.answer(Question("1", "t", "U1", "415?"))) as replies:
        await anext(replies)
        await hang.begun.wait()
    assert hang.cancelled
    assert numbers(await bot.ask("is 412 green?", "ci(412)")) == [412]


async def test_a_thread_is_stored_and_pruned_by_the_time_of_its_final_reply(rig, store):
    bot, rows = rig(), []
    for turn in "123":
        async with aclosing(bot.assistant.answer(Question(turn, "t", "U1", "hi"))) as replies:
            assert (await anext(replies)).final
        assert (await stored_thread(store.saver, "t")).turn_id == turn
        rows.append(len(await stored_rows(store)))
    assert len(set(rows)) == 1


async def test_questions_that_come_at_once_are_all_remembered(rig, store):
    await asyncio.gather(*(rig().ask(text, "thanks()") for text in "abc"))
    memory = await memory_of(store)
    assert sorted([memory.first_question, *memory.later_questions]) == ["a", "b", "c"]


async def test_200_turns_store_about_what_20_do(rig, store):
    bot, size = rig(forge=forge_of(repo("o/r", *map(pull, range(1, 201))))), {}
    for turn in range(1, 201):
        await bot.ask(f"who wrote {turn}?", f"pr({turn})")
        if turn in (20, 200):
            size[turn] = sum(map(len, await stored_rows(store)))
    assert size[200] < 1.2 * size[20]


@pytest.mark.parametrize(
    ("plan", "meant"),
    [
        ("pr(it)", [415]),
        ("pr(second)", [429]),
        ("narrow(state=approved)", [429]),
        ("same(418)", [418]),
        ("iam(mlee)", [409, 412, 427, 430]),
    ],
)
async def test_a_thread_stored_by_version_1_opens_whole_and_goes_on(rig, store, plan, meant):
    versions = {"thread": store.saver.get_next_version(None, None)}
    values = {"channel_values": {"thread": VERSION_1}, "channel_versions": versions}
    config = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}
    await store.saver.aput(config, empty_checkpoint() | values, {"step": 3}, versions)
    assert holds((await stored_thread(store.saver, "t")).model_dump(mode="json"), VERSION_1)
    assert numbers(await rig().ask("and?", plan)) == meant


def holds(opened, stored):
    """A later version may add fields, and must lose none."""
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored
