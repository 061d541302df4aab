"""Questions that go wrong at first, or whose parts lean on each other."""

import json

from bot.settings import SAMPLE_DIR
from tools.forges.snapshot import SnapshotForge

RELAY = "parcelbox/relay"


def sample():
    return json.loads((SAMPLE_DIR / "queue.json").read_text())


async def test_a_corrected_number_completes_the_question(rig):
    bot = rig()
    assert (await bot.ask("files of 4188?", "files(4188)")).outcome == "not_found"
    assert "csv_legacy.py" in (await bot.ask("sorry, 418", "same(418)")).text


async def test_a_bare_number_answers_which_one(rig):
    bot = rig()
    assert (await bot.ask("why did CI fail?", "ci(it)")).outcome == "clarify"
    assert "AssertionError" in (await bot.ask("415", "same(415)")).text


async def test_it_means_what_the_same_message_has_named(rig):
    bot = rig()
    await bot.ask("is 415 green?", "ci(415)")
    assert (await bot.ask("who wrote 418, is it green", "pr(418) ci(it)")).prs == [f"{RELAY}#418"]
    reply = await bot.ask("find the oldest and close it", "list(pick=oldest) write(it)")
    assert reply.prs == [f"{RELAY}#371"]


async def test_which_of_those_got_merged_stays_among_those(rig):
    bot = rig()
    await bot.ask("everything", "list()")
    assert (await bot.ask("which of those got merged", "narrow(state=merged)")).prs == []


async def test_a_count_of_merged_ones_says_when_it_may_be_short(rig):
    queue = sample()
    pulls = queue["repos"][0]["pull_requests"]
    merged = next(pull for pull in pulls if pull["state"] == "merged")
    queue["repos"][0]["pull_requests"] = [merged | {"number": n} for n in range(1, 61)]
    bot = rig(forge=SnapshotForge.parse(queue))
    assert "There may be more" in (await bot.ask("merged?", "count(state=merged)")).text
    recent = await bot.ask("in the last hour?", "count(state=merged, updated_within=1h)")
    assert "There may be more" not in recent.text
