"""Each limit: where it lies, what is said at it, and that the thread goes on."""

import threading

import pytest

from tests.graphs.world import Faulty, Hang, file, forge_of, numbers, pull, repo, still_answers
from tests.graphs.world import raw_call as call
from tests.rig import scripted

GREEN = (412, 413, 416, 418, 419, 427, 431, 384, 389, 396)
ROOMY = {"C2": {"recursion_limit": 12, "turn_seconds": 60}}
"""A channel in which to ask the next question."""


@pytest.mark.parametrize(
    ("plans", "plans_freely", "steps"),
    [
        (["thanks()"], False, 2),
        (["ci(412)"], False, 3),
        (["ci(412) files(418) list(author=dkim)"], False, 3),
        (["ci(412)"], True, 4),
        (["ci(412)", "ci(413)"], True, 6),
    ],
)
async def test_a_turn_is_whole_from_exactly_the_steps_that_it_needs(
    rig, plans, plans_freely, steps
):
    for most in range(1, steps + 2):
        bot = rig(plans_freely=plans_freely, recursion_limit=most)
        for thread in (f"new {most}", "used"):
            reply = await bot.ask("well?", *plans, thread=thread)
            assert reply.outcome == ("answered" if most >= steps else "incomplete"), (most, thread)


async def test_an_endless_loop_gives_what_was_found_at_every_recursion_limit(rig):
    for most in range(1, 13):
        bot = rig(plans_freely=True, recursion_limit=most, channel=ROOMY)
        reply = await bot.ask("go on", *(f"pr({number})" for number in GREEN))
        assert (reply.outcome, numbers(reply)) == ("incomplete", [*GREEN[: most // 2]])
        assert f"limit of {most} step" in reply.text
        assert await still_answers(bot, channel="C2")


async def test_what_was_found_before_a_limit_is_remembered(rig):
    await rig(recursion_limit=2).ask("is 415 green?", "ci(415)")
    assert numbers(await rig().ask("who wrote it?", "pr(it)")) == [415]


@pytest.mark.parametrize("repeats", [0, 1, 3])
async def test_a_model_that_repeats_itself_is_stopped(rig, repeats):
    bot = rig(plans_freely=True, repeated_calls=repeats)
    reply = await bot.ask("is 415 green?", *["ci(415)"] * 10)
    assert (reply.outcome, len(bot.model.requests)) == ("incomplete", repeats + 2)
    assert reply.text.count("CI failed") == 1
    assert await still_answers(bot)


@pytest.mark.parametrize(("most", "outcome"), [(2, "incomplete"), (3, "answered")])
@pytest.mark.parametrize("plans", [["pr(412) pr(413) pr(416)"], ["pr(412)", "pr(413) pr(416)"]])
async def test_look_ups_are_counted_over_the_whole_turn(rig, plans, most, outcome):
    bot = rig(plans_freely=True, tool_calls=most)
    reply = await bot.ask("those three?", *plans)
    assert (reply.outcome, numbers(reply)) == (outcome, [*GREEN[:most]])
    assert await still_answers(bot)


async def test_them_counts_as_a_look_up_for_each(rig):
    bot = rig(tool_calls=2)
    await bot.ask("dkim's?", "list(author=dkim)")
    reply = await bot.ask("are they green?", "ci(them)")
    assert (reply.outcome, numbers(reply)) == ("incomplete", [415, 416])


@pytest.mark.parametrize("steps", [1, 2, 3])
async def test_the_diff_agent_reads_further_within_its_steps(rig, steps):
    files = [file(f"{name}.py", f"{name}_value = 1" + " + 1" * 20) for name in "abcde"]
    profiles = {"reader": scripted("reader", plans_freely=True, evidence_chars=100)}
    bot = rig(
        forge=forge_of(repo("o/r", pull(1, files=files))),
        profiles=profiles,
        reader_model="reader",
        specialist_steps=steps,
    )
    reader = bot.models["reader"]
    reader.plans.extend(call("read_files", paths=[f"{name}.py"]) for name in "bcde")
    reply = await bot.ask("is anything cached in 1?", "code(1)")
    assert (reply.outcome, len(reader.plan_requests)) == ("answered", steps - 1)
    assert f"{'abc'[steps - 1]}_value" in reader.prose_requests[0].text


async def test_the_time_limit_cancels_the_planners_call(rig):
    bot, hang = rig(turn_seconds=1, channel=ROOMY), Hang()
    reply = await bot.ask("is 415 green?", hang)
    assert (reply.outcome, hang.cancelled) == ("incomplete", True)
    assert "limit of 1 second" in reply.text
    assert await still_answers(bot, channel="C2")


async def test_the_time_limit_cancels_prose_and_keeps_the_facts(rig):
    bot, hang = rig(turn_seconds=1.5, channel=ROOMY), Hang()
    facts, final = await bot.replies("what does 415 do?", "summary(415)", prose=[hang])
    assert (facts.final, final.final, hang.cancelled) == (False, True, True)
    assert (final.outcome, final.ci) == ("incomplete", facts.ci)
    assert numbers(await bot.ask("is it green?", "ci(it)", channel="C2")) == [415]


async def test_the_time_limit_keeps_the_look_ups_that_had_finished(rig):
    hang = Hang()
    bot = rig(forge=Faulty("diff", hang), turn_seconds=1.5, channel=ROOMY)
    reply = await bot.ask("files of 418, CI of 412?", "files(418) ci(412)")
    assert (reply.outcome, numbers(reply)) == ("incomplete", [412])
    assert await still_answers(bot, channel="C2")
    assert hang.cancelled


async def test_a_turn_with_no_time_at_all_leaves_the_thread_usable(rig):
    bot = rig(turn_seconds=1e-6, channel=ROOMY)
    assert (await bot.ask("is 415 green?", "ci(415)")).outcome == "incomplete"
    assert await still_answers(bot, channel="C2")


@pytest.mark.parametrize(
    ("limit", "plans"),
    [
        ({"recursion_limit": 2}, ["ci(415)"]),
        ({"tool_calls": 1}, ["ci(415) ci(413)"]),
        ({"repeated_calls": 0}, ["ci(415)", "ci(415)"]),
        ({"turn_seconds": 0.3}, ["ci(415)", Hang()]),
    ],
)
async def test_a_channel_can_have_its_own_limit_and_fail_at_it(rig, limit, plans):
    bot = rig(plans_freely=True, channel={"C1": {"on_limit": "fail", **limit}})
    reply = await bot.ask("is 415 green?", *plans, channel="C1")
    assert (reply.outcome, reply.prs) == ("error", [])
    assert "limit" in reply.text
    assert await still_answers(bot, channel="C2")


async def test_a_question_over_the_length_limit_reaches_no_model(rig):
    bot = rig(channel={"C1": {"question_chars": 13}})
    reply = await bot.ask("is 412 green??", "ci(412)", channel="C1")
    assert (reply.outcome, bot.model.requests) == ("clarify", [])
    assert await still_answers(bot, channel="C1")


@pytest.mark.parametrize("text", ["", " \n", "\0", "\ud83d", "?", "#" + "9" * 400, "#0"])
async def test_odd_text_is_no_error(rig, text):
    reply = await rig().ask(text, "offtopic()")
    assert reply.outcome in ("clarify", "out_of_scope", "not_found")


async def test_a_channel_says_when_a_pull_request_is_stale(rig):
    bot = rig(forge=forge_of(repo("o/r", pull(1))), channel={"C1": {"stale_days": 4}})
    assert numbers(await bot.ask("stale?", "list(state=stale)", channel="C1")) == [1]
    assert numbers(await bot.ask("stale?", "list(state=stale)", channel="C2")) == []


async def test_loading_a_model_does_not_count_against_the_time_limit(rig, monkeypatch):
    bot = rig(turn_seconds=2)
    model = bot.assistant.staff.crew(None).planning.first

    def slowly(_):
        threading.Event().wait(2.5)
        return bot.model

    monkeypatch.setattr(model, "_load", slowly)
    assert (await bot.ask("is 415 green?", "ci(415)")).outcome == "answered"
