"""What a digest holds, and what its thread can refer to."""

import pytest

from tests.answers.builders import ago, numbers, pull, seen, snapshot
from tests.graphs.world import Faulty
from tools.errors import ForgeError
from tools.forges.snapshot import SnapshotForge


async def digests(bot):
    posted = []

    async def post(reply):
        posted.append(reply)
        return "t"

    await bot.assistant.digest("C1", post)
    return posted


def forge(*pulls, **repo):
    return SnapshotForge.parse(snapshot(*pulls, **repo))


def for_review(number, reviewer, days, **fields):
    return pull(number, requested_reviewers=[reviewer], created_at=ago(days=days), **fields)


@pytest.fixture
def bot(rig):
    return rig(
        forge=forge(
            for_review(1, "bo", 3),
            for_review(2, "cy", 4),
            for_review(3, "bo", 5),
            for_review(4, "bo", 2, author="di", conflicts=True),
            for_review(5, "bo", 9, author="dependabot[bot]"),
            for_review(6, "bo", 9, draft=True),
        )
    )


async def test_it_is_grouped_by_whose_move_it_is_and_counts_the_bots(bot):
    [digest] = await digests(bot)
    assert numbers(digest) == [3, 1, 2, 4]
    lines = [text for text in seen(digest).split("\n") if text[0] not in " •"]
    assert lines[1:] == ["*bo*", "*cy*", "*di*", "Also open: 1 pull request by bots."]
    assert bot.model.requests == []


async def test_its_thread_can_refer_to_its_rows(bot):
    await digests(bot)
    assert numbers(await bot.ask("the second one?", "pr(second)")) == [1]
    await digests(bot)  # As when its job is run again.
    assert numbers(await bot.ask("its files?", "files(it)")) == [1]
    assert numbers(await bot.ask("just cy's", "narrow(move_of=cy)")) == [2]


async def test_with_nothing_waiting_on_a_persons_work_there_is_none(rig):
    quiet = forge(pull(1, draft=True), for_review(2, "bo", 1, author="renovate[bot]"))
    assert await digests(rig(forge=quiet)) == []


async def test_a_queue_that_cannot_be_read_does_not_pass_for_an_empty_one(rig):
    [digest] = await digests(rig(forge=Faulty("open_pull_requests", ForgeError("It is down."))))
    assert (digest.outcome, "It is down." in digest.text) == ("error", True)


async def test_it_shows_no_private_repository_where_that_is_not_allowed(rig):
    [digest] = await digests(rig(forge=forge(for_review(1, "bo", 1), private=True)))
    assert (digest.prs, "PULLEY_CHANNELS" in digest.text) == ([], True)
