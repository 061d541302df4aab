"""From the model's calls to a reply: none, several, wrong ones, and ones that hit a bug."""

import asyncio
import re

import pytest
from langchain_core.messages import AIMessage

from tests.graphs.world import (
    Faulty,
    file,
    forge_of,
    numbers,
    pull,
    raw_call,
    repo,
    results_in,
    still_answers,
    stored_rows,
)
from tests.rig import calling, scripted

both_modes = pytest.mark.parametrize("plans_freely", [False, True])
BUG = "the innards of a bug"


@both_modes
async def test_a_reply_without_calls_is_never_shown(rig, plans_freely):
    reply = await rig(plans_freely=plans_freely).ask("tell me a joke", "Everything is green!")
    assert reply.outcome == "out_of_scope"
    assert "Everything is green" not in reply.text


async def test_a_pull_request_that_the_plan_leaves_out_is_still_looked_up(rig):
    bot = rig()
    assert numbers(await bot.ask("CI of #415 and #412?", "ci(415)")) == [415, 412]
    assert numbers(await bot.ask("what about #418", "No idea.")) == [418]


async def test_the_calls_of_one_step_run_side_by_side(rig):
    meeting = asyncio.Barrier(2)
    forge = Faulty("diff", meeting.wait, forge=Faulty("checks", meeting.wait))
    bot = rig(forge=forge, recursion_limit=3, turn_seconds=20)
    reply = await bot.ask("files of 418, CI of 412?", "files(418) ci(412)")
    assert (reply.outcome, numbers(reply)) == ("answered", [418, 412])


async def test_each_result_goes_back_under_the_id_of_its_call(rig):
    bot, plan = rig(plans_freely=True), calling("ci(415) files(418) pr(999) thanks()")
    await bot.ask("415, 418 and 999, thanks", plan)
    results = results_in(bot.model.plan_requests[1])
    assert [each.tool_call_id for each in results] == [call["id"] for call in plan.tool_calls]
    assert [each.status for each in results] == ["success", "success", "error", "success"]
    assert [re.findall(r"#(\d+)", each.text) for each in results] == [["415"], ["418"], ["999"], []]


async def test_a_free_planner_may_look_further(rig):
    reply = await rig(plans_freely=True).ask(
        "why is dkim's oldest red?", "list(author=dkim, pick=oldest)", "ci(415)", "Done."
    )
    assert reply.outcome == "answered"
    assert reply.ci["parcelbox/relay#415"] == "failed"


async def test_a_constrained_planner_is_asked_once(rig):
    bot = rig()
    reply = await bot.ask("is 999 green?", "ci(999)", "ci(412)")
    assert (reply.outcome, len(bot.model.requests)) == ("not_found", 1)


@pytest.mark.parametrize(
    ("bad", "hint"),
    [
        (raw_call("merge", pr="415"), "no tool merge"),
        (raw_call("ci", number=415), "not number"),
        (raw_call("ci", pr="the red one"), "pr cannot be"),
        (raw_call("ci", pr={"number": 415}), "pr cannot be"),
        (raw_call("list", ci=["purple"]), "ci cannot be"),
        (AIMessage("", invalid_tool_calls=[{"name": "ci", "args": "{", "id": "x"}]), "no JSON"),
        (AIMessage("", invalid_tool_calls=[{"name": "ci", "args": "{", "id": None}]), "no JSON"),
    ],
)
async def test_a_bad_call_is_explained_to_the_model_and_mended_unseen(rig, bad, hint):
    bot = rig()
    reply = await bot.ask("is 415 green?", bad, "ci(415)")
    assert hint in results_in(bot.model.plan_requests[1])[-1].text
    assert (reply.outcome, numbers(reply)) == ("answered", [415])
    assert "could not work out" not in reply.text


async def test_a_bad_call_that_is_not_mended_is_owned_up_to(rig):
    plan = AIMessage("", tool_calls=[*calling("ci(412)").tool_calls, *raw_call("x").tool_calls])
    reply = await rig(plans_freely=True).ask("is 412 green, and so on?", plan, "Done.")
    assert numbers(reply) == [412]
    assert "could not work out" in reply.text


async def test_mending_a_bad_call_drops_no_pull_request_that_was_named(rig):
    reply = await rig().ask("CI of #415 and #412?", raw_call("ci", number=415), "ci(415)")
    assert numbers(reply) == [415, 412]


async def test_the_models_own_slip_goes_unsaid_once_it_is_mended(rig):
    reply = await rig(plans_freely=True).ask("is the timeout one green?", "ci(999)", "ci(415)")
    assert numbers(reply) == [415]
    assert "999" not in reply.text


async def test_a_number_that_the_asker_gave_stays_not_found(rig):
    reply = await rig(plans_freely=True).ask("is 999 green?", "ci(999)", "ci(415)")
    assert "#999 was not found" in reply.text


@pytest.mark.parametrize(
    ("settings", "asked", "outcome"),
    [
        ({"on_mistake": "repair"}, 3, "not_found"),
        ({"on_mistake": "repair", "repairs": 1}, 2, "not_found"),
        ({"on_mistake": "repair", "repairs": 0}, 1, "not_found"),
        ({"on_mistake": "tell"}, 1, "not_found"),
        ({"on_mistake": "fail"}, 1, "error"),
    ],
)
async def test_the_policy_decides_what_follows_a_mistake(rig, settings, asked, outcome):
    bot = rig(plans_freely=True, **settings)
    reply = await bot.ask("is it green?", "ci(901)", "ci(902)", "ci(903)", "ci(904)")
    assert (reply.outcome, len(bot.model.requests)) == (outcome, asked)
    assert await still_answers(bot)


@pytest.mark.parametrize(
    ("policy", "asked", "outcome"),
    [("repair", 3, "clarify"), ("tell", 1, "clarify"), ("fail", 1, "error")],
)
async def test_the_policy_decides_what_follows_a_bad_call(rig, policy, asked, outcome):
    bot = rig(on_mistake=policy)
    reply = await bot.ask("is it green?", *(raw_call(name) for name in "abcd"))
    assert (reply.outcome, len(bot.model.requests)) == (outcome, asked)
    assert await still_answers(bot)


async def test_failing_on_a_mistake_withholds_the_rest_in_that_channel_alone(rig):
    bot = rig(channel={"C1": {"on_mistake": "fail"}})
    strict = await bot.ask("412 and 999?", "ci(412) ci(999)", channel="C1")
    usual = await bot.ask("412 and 999?", "ci(412) ci(999)", channel="C2")
    assert (strict.outcome, strict.prs) == ("error", [])
    assert (usual.outcome, numbers(usual)) == ("answered", [412])


def logged_under_its_id(reply, caplog):
    bug_id = re.search(r"log has it as (\w+)", reply.text)[1]
    [record] = [record for record in caplog.records if bug_id in record.getMessage()]
    return BUG in str(record.exc_info[1]) and BUG not in repr(reply)


@both_modes
async def test_a_bug_in_a_tool_costs_that_look_up_and_stays_in_the_log(
    rig, store, caplog, plans_freely
):
    bot = rig(forge=Faulty("diff", KeyError(BUG)), plans_freely=plans_freely)
    reply = await bot.ask("files of 418, CI of 412?", "files(418) ci(412)", "ci(415)")
    assert (reply.outcome, numbers(reply)) == ("incomplete", [412])
    assert logged_under_its_id(reply, caplog)
    assert len(bot.model.requests) == 1
    assert BUG.encode() not in b"".join(await stored_rows(store))
    assert await still_answers(bot)


@pytest.mark.parametrize("error", [KeyError(BUG), TimeoutError(BUG)])
async def test_a_bug_in_planning_stays_in_the_log(rig, store, caplog, error):
    bot = rig()
    reply = await bot.ask("is 415 green?", error)
    assert reply.outcome == "error"
    assert logged_under_its_id(reply, caplog)
    assert BUG.encode() not in b"".join(await stored_rows(store))
    assert await still_answers(bot)


async def test_a_bug_in_a_later_round_keeps_what_was_found(rig, caplog):
    reply = await rig(plans_freely=True).ask("is 412 green?", "ci(412)", KeyError(BUG))
    assert (reply.outcome, numbers(reply)) == ("incomplete", [412])
    assert logged_under_its_id(reply, caplog)


async def test_a_bug_in_writing_prose_takes_back_no_fact(rig, caplog):
    bot = rig()
    reply = await bot.ask("what does 415 do?", "summary(415)", prose=[KeyError(BUG)])
    assert numbers(reply) == [415]
    assert logged_under_its_id(reply, caplog)
    assert numbers(await bot.ask("is it green?", "ci(it)")) == [415]


async def test_a_bug_in_reading_further_keeps_the_first_reading(rig, caplog):
    reader = scripted("reader", plans_freely=True, evidence_chars=1)
    forge = forge_of(repo("o/r", pull(418, files=[file("a.py", "a = 1"), file("b.py", "b = 2")])))
    bot = rig(forge=forge, profiles={"reader": reader}, reader_model="reader")
    bot.models["reader"].plans.append(KeyError(BUG))
    reply = await bot.ask("does 418 drop a route?", "code(418)")
    assert (reply.outcome, numbers(reply)) == ("incomplete", [418])
    assert logged_under_its_id(reply, caplog)


async def test_a_bug_outside_the_graph_stays_in_the_log(rig, caplog):
    bot = rig(forge=Faulty("open_pull_requests", KeyError(BUG), times=1))
    reply = await bot.ask("what is open?", "list()")
    assert reply.outcome == "error"
    assert logged_under_its_id(reply, caplog)
    assert await still_answers(bot)
