"""When the forge or a model is away, and which models work where."""

import pytest

from models.errors import ModelError
from tests.graphs.world import Faulty, numbers, still_answers
from tests.rig import scripted
from tools.errors import Outage

DOWN = Outage("The forge is down.")
PROSE = "It raises the default timeout."
WITH_SPARE = {"scripted": scripted("scripted", fallbacks=("spare",)), "spare": scripted("spare")}


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr("graphs.conversation.RETRY_WAITS", (0, 0, 0))


def footer(reply):
    return reply.text.splitlines()[-1]


@pytest.mark.parametrize(
    ("policy", "failures", "tries", "outcome", "shown"),
    [
        ("retry", 3, 4, "answered", [418, 412]),
        ("retry", 4, 4, "incomplete", [412]),
        ("partial", 1, 1, "incomplete", [412]),
        ("fail", 1, 1, "error", []),
    ],
)
async def test_the_channels_policy_decides_what_follows_a_forge_outage(
    rig, policy, failures, tries, outcome, shown
):
    forge = Faulty("diff", DOWN, times=failures)
    bot = rig(forge=forge, channel={"C1": {"on_forge_outage": policy}})
    reply = await bot.ask("files of 418, CI of 412?", "files(418) ci(412)", channel="C1")
    assert (reply.outcome, numbers(reply), forge.calls["diff"]) == (outcome, shown, tries)
    assert ("The forge is down." in reply.text) == (outcome != "answered")
    assert numbers(await bot.ask("files of 418?", "files(418)", channel="C1")) == [418]


async def test_an_outage_is_never_told_as_not_found(rig):
    reply = await rig(forge=Faulty("pull_request", DOWN)).ask("is 415 green?", "ci(415)")
    assert (reply.outcome, reply.ci) == ("error", {})


async def test_one_pull_request_is_answered_while_the_queue_cannot_be_read(rig):
    assert await still_answers(rig(forge=Faulty("open_pull_requests", DOWN)))


async def test_a_forge_that_cannot_name_its_repositories_is_reported(rig):
    bot = rig(forge=Faulty("repositories", DOWN, times=1))
    reply = await bot.ask("is 415 green?", "ci(415)")
    assert (reply.outcome, reply.text) == ("error", "The forge is down.")
    assert await still_answers(bot)


async def test_a_planner_that_is_down_gives_way_to_its_fallback_for_that_turn(rig):
    bot = rig(profiles=WITH_SPARE)
    bot.models["spare"].plans.append("ci(415)")
    reply = await bot.ask("is 415 green?", ModelError("Down."))
    assert (numbers(reply), footer(reply)) == ([415], "Model: spare")
    assert footer(await bot.ask("and 412?", "ci(412)")) == "Model: scripted"


async def test_a_channel_can_fail_instead_of_falling_back(rig):
    bot = rig(profiles=WITH_SPARE, channel={"C1": {"on_model_outage": "fail"}})
    reply = await bot.ask("is 415 green?", ModelError("Down."), channel="C1")
    assert (reply.outcome, bot.models["spare"].requests) == ("error", [])
    assert await still_answers(bot, channel="C1")


async def test_with_every_model_down_the_turn_is_an_error(rig):
    bot = rig(profiles=WITH_SPARE)
    bot.models["spare"].plans.append(ModelError("Down too."))
    assert (await bot.ask("is 415 green?", ModelError("Down."))).outcome == "error"
    assert await still_answers(bot)


@pytest.mark.parametrize("policy", ["fallback", "fail"])
async def test_a_model_that_cannot_be_loaded_is_passed_over(rig, policy):
    bot = rig(profiles=WITH_SPARE, on_model_outage=policy)
    bot.missing.add("scripted")
    bot.models["spare"].plans.append("ci(415)")
    assert footer(await bot.ask("is 415 green?")) == "Model: spare"


async def test_a_reader_that_is_down_gives_way_to_its_fallback(rig):
    bot = rig(profiles=WITH_SPARE)
    bot.models["spare"].prose.append(PROSE)
    reply = await bot.ask("what does 415 do?", "summary(415)", prose=[ModelError("Down.")])
    assert PROSE in reply.text
    assert footer(reply) == "Model: scripted, spare"


async def test_the_facts_stand_without_a_reader(rig):
    reply = await rig().ask("what does 415 do?", "summary(415)", prose=[ModelError("Down.")])
    assert (reply.final, reply.outcome, numbers(reply)) == (True, "answered", [415])


async def test_a_fallback_that_is_not_trusted_with_ci_does_not_explain_it(rig):
    trusted = scripted("scripted", fallbacks=("spare",), explains_ci=True)
    bot = rig(profiles=WITH_SPARE | {"scripted": trusted})
    bot.models["spare"].prose.append(PROSE)
    assert PROSE not in (await bot.ask("why?", "ci(415)", prose=[ModelError("Down.")])).text
    assert PROSE in (await bot.ask("why?", "ci(415)", prose=[PROSE])).text


async def test_a_channel_has_its_own_planner_and_reader(rig):
    bot = rig(
        profiles={name: scripted(name) for name in ("quick", "deep")},
        channel={"C1": {"planner_model": "quick", "reader_model": "deep"}},
    )
    quick, deep = bot.models["quick"], bot.models["deep"]
    quick.plans.append("summary(415)")
    deep.prose.append(PROSE)
    facts, final = await bot.replies("what does 415 do?", channel="C1")
    assert (footer(facts), footer(final)) == ("Model: quick", "Model: quick, deep")
    assert PROSE in final.text and PROSE not in facts.text
    assert quick.prose_requests == deep.plan_requests == bot.model.requests == []
    assert footer(await bot.ask("is 412 green?", "ci(412)", channel="C2")) == "Model: scripted"
