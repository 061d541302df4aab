"""Whose move it is."""

import pytest

from tests.answers.builders import ago, failed, numbers, pull, seen, snapshot
from tests.forges.builders import check, review
from tools.forges.snapshot import SnapshotForge

GREEN = [check("tests", "passed", required=True)]
OPTIONAL = failed(name="links", required=False)
APPROVAL = [review("bo", "approved", submitted_at=ago(hours=5))]
OBJECTION = [review("bo", "changes_requested", submitted_at=ago(hours=7))]


@pytest.fixture
def team(rig):
    return lambda *pulls: rig(forge=SnapshotForge.parse(snapshot(*pulls)))


def by_ana(number=1, **fields):
    usual = {"author": "ana", "checks": GREEN, "committed_at": ago(hours=9)}
    return pull(number, **usual | fields)


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"requested_reviewers": ["bo", "cy"]}, "bo, cy to review (24 h)"),
        (
            {"requested_reviewers": ["bo", "cy"], "requested_at": {"cy": ago(hours=2)}},
            "bo to review (24 h); cy to review (2 h)",
        ),
        ({"reviews": OBJECTION}, "ana to answer the requested changes (7 h)"),
        ({"reviews": OBJECTION, "requested_reviewers": ["bo"]}, "bo to review (7 h)"),
        ({"reviews": APPROVAL, "checks": [failed()]}, "ana to fix CI (9 h)"),
        ({"reviews": APPROVAL, "checks": [check("t", "cancelled")]}, "ana to re-run CI (9 h)"),
        ({"reviews": APPROVAL, "conflicts": True}, "ana to resolve conflicts (9 h)"),
        ({"reviews": APPROVAL}, "ana to merge (5 h)"),
        ({"reviews": APPROVAL, "checks": [*GREEN, OPTIONAL]}, "ana to merge (5 h)"),
        ({"reviews": APPROVAL, "checks": [OPTIONAL]}, "ana to fix CI (9 h)"),
        ({"reviews": APPROVAL, "author": "renovate[bot]"}, "bo to merge (5 h)"),
        ({"conflicts": True}, "ana to resolve conflicts (9 h) and ask for a review (24 h)"),
        (
            {"requested_reviewers": ["bo"], "checks": [failed()]},
            "ana to fix CI (9 h); bo to review (24 h)",
        ),
    ],
)
async def test_who_must_act_why_and_since_when(team, fields, told):
    bot = team(by_ana(**fields))
    assert f"*Next:* {told}\n" in seen(await bot.ask("whose move is 1?", "pr(1)"))
    assert f"↳ {told}\n" in seen(await bot.ask("what's stuck?", "list(move_of=anyone)"))


@pytest.mark.parametrize(
    "fields",
    [
        {"draft": True, "requested_reviewers": ["bo"], "checks": [failed()]},
        {"reviews": APPROVAL, "checks": [check("tests", "running")]},
        {"reviews": APPROVAL, "state": "merged"},
    ],
)
async def test_some_wait_on_nobody(team, fields):
    bot = team(by_ana(**fields))
    assert "Next:" not in (await bot.ask("1?", "pr(1)")).text
    assert "#1" not in (await bot.ask("stuck?", "list(move_of=anyone)")).text


@pytest.mark.parametrize(("author", "merger"), [("ana", "ana"), ("renovate[bot]", "bo")])
@pytest.mark.parametrize("doubt", [{"checks": None}, {"conflicts": None}])
async def test_nobody_is_told_to_merge_what_could_not_be_read(team, doubt, author, merger):
    bot = team(by_ana(reviews=APPROVAL, author=author, **doubt))
    reply = await bot.ask("mine?", "list(move_of=me)", login=merger)
    assert reply.prs == []
    assert "would not say whether these match: #1" in seen(reply)


async def test_my_attention_is_my_reviews_and_my_own_with_the_longest_wait_first(team):
    bot = team(
        by_ana(1, reviews=APPROVAL),
        by_ana(2, requested_reviewers=["bo"]),
        pull(3, author="bo", requested_reviewers=["ana"], requested_at={"ana": ago(hours=6)}),
        by_ana(4, reviews=OBJECTION),
        pull(5, author="bo", requested_reviewers=["cy"], conflicts=True),
    )
    mine = await bot.ask("what needs me?", "list(move_of=me)", login="ana")
    assert numbers(mine) == [4, 3, 1]
    assert "ana to act · longest wait first" in mine.text
    assert numbers(await bot.ask("the first?", "pr(first)")) == [4]
    assert numbers(await bot.ask("and bo?", "same(person=bo)")) == [2, 5]
    assert numbers(await bot.ask("worst?", "list(move_of=me, top=1)", login="ana")) == [4]
