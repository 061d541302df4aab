from collections import Counter

import pytest

from tests.fakes.github import Fault
from tests.forges.builders import FIRST, REPO, Connect, check, pull, review, snapshot
from tools.domain import Ref
from tools.errors import ForgeError, NotFound


async def test_two_hundred_pull_requests_take_two_pages_and_parallel_batches(
    connect: Connect,
) -> None:
    states = ["passed", "failed"] * 100
    pulls = [pull(n, checks=[check("tests", state)]) for n, state in enumerate(states, 1)]
    github, forge = await connect(snapshot(*pulls))

    listed = await forge.open_pull_requests(REPO)

    assert [(each.ref.number, each.ci) for each in listed] == list(enumerate(states, 1))
    assert Counter(call.target for call in github.calls) == {"Index": 2, "Pulls": 10, "Rollups": 10}


async def test_a_502_is_met_with_smaller_pages(connect: Connect) -> None:
    pulls = (pull(number, state="open" if number <= 60 else "merged") for number in range(1, 131))
    github, forge = await connect(snapshot(*pulls))
    github.largest_page = 25

    assert len(await forge.open_pull_requests(REPO)) == 60
    assert len(await forge.ended_pull_requests(REPO)) == 60


async def test_a_review_is_wanted_from_its_request_or_the_drafts_end(connect: Connect) -> None:
    asked = {"bo": "2026-03-02T00:00:00Z", "cy": "2026-03-04T00:00:00Z"}
    fields = {"requested_reviewers": [*asked], "requested_at": asked}
    _, forge = await connect(snapshot(pull(**fields, ready_at="2026-03-03T00:00:00Z")))

    found = await forge.pull_request(FIRST)

    assert [(who, at.day) for who, at in found.requested_at] == [("bo", 3), ("cy", 4)]


async def test_a_batch_is_halved_until_github_manages_it(connect: Connect) -> None:
    github, forge = await connect(snapshot(*(pull(number) for number in range(1, 21))))
    github.largest_batch = 6

    listed = await forge.open_pull_requests(REPO)

    assert [each.ref.number for each in listed] == list(range(1, 21))


async def test_a_504_is_not_blamed_on_the_token(connect: Connect) -> None:
    github, forge = await connect(snapshot(pull(1), pull(2)))
    github.faults.append(Fault(504, "<html>Gateway Timeout</html>", on="Pulls"))

    with pytest.raises(ForgeError, match=r"^GitHub failed to answer \(HTTP 504\)\. Try again"):
        await forge.open_pull_requests(REPO)


async def test_a_queue_past_the_limit_is_refused_but_can_be_asked_by_number(
    connect: Connect,
) -> None:
    _, forge = await connect(snapshot(*(pull(number) for number in range(1, 2002))))

    with pytest.raises(ForgeError, match="2,001 open pull requests, and a list can cover 2,000"):
        await forge.open_pull_requests(REPO)
    assert (await forge.pull_request(FIRST)).title == "Change 1"


@pytest.mark.parametrize("number", [2, 0, -1, 2**31, 10**30])
async def test_an_unknown_number_is_not_found(connect: Connect, number: int) -> None:
    _, forge = await connect(snapshot(pull()))

    with pytest.raises(NotFound, match=f"no pull request acme/shop#{number}"):
        await forge.pull_request(Ref(REPO, number))


@pytest.mark.parametrize("hidden", ["teams", "read:org"])
async def test_a_team_the_token_cannot_see_costs_only_its_name(
    connect: Connect, hidden: str
) -> None:
    github, forge = await connect(snapshot(pull(requested_reviewers=["bo", "acme/payments"])))
    github.hidden.add(hidden)

    [listed] = await forge.open_pull_requests(REPO)

    assert listed.requested_reviewers == ("bo", "acme/(hidden team)")
    assert await forge.pull_request(FIRST) == listed


async def test_withheld_reviews_do_not_pass_for_no_reviews(connect: Connect) -> None:
    github, forge = await connect(snapshot(pull(reviews=[review("bo", "changes_requested")])))
    github.hidden.add("reviews")

    with pytest.raises(ForgeError, match="Resource not accessible"):
        await forge.open_pull_requests(REPO)


@pytest.mark.parametrize(("kind", "fails"), [("NOT_FOUND", False), ("SERVICE_UNAVAILABLE", True)])
async def test_only_a_deleted_pull_request_drops_out_of_a_list(
    connect: Connect, kind: str, fails: bool
) -> None:
    github, forge = await connect(snapshot(pull()))
    error = {"type": kind, "message": "No additions count.", "path": ["nodes", 0, "additions"]}
    github.faults.append(Fault(200, {"data": {"nodes": [None]}, "errors": [error]}, on="Pulls"))

    if fails:
        with pytest.raises(ForgeError, match="withheld a pull request of acme/shop: No additions"):
            await forge.open_pull_requests(REPO)
    else:
        assert await forge.open_pull_requests(REPO) == []


async def test_a_verdict_outlives_a_long_discussion(connect: Connect) -> None:
    chatter = [review("ana", "commented", submitted_at="2026-03-02T09:00:00Z")] * 60
    unsent = review("cy", "pending", submitted_at=None)
    reviews = [review("bo", "changes_requested"), *chatter, unsent]
    _, forge = await connect(snapshot(pull(reviews=reviews)))

    [listed] = await forge.open_pull_requests(REPO)

    assert listed.objectors == ["bo"]
    assert {each.author for each in listed.reviews} == {"ana", "bo"}


async def test_a_wordless_objection_carries_its_inline_comments(connect: Connect) -> None:
    comments = [{"path": "cart.py", "body": "Use cents."}, {"path": "tax.py", "body": "Why?"}]
    reviews = [review("bo", "changes_requested", comments=comments)]
    _, forge = await connect(snapshot(pull(reviews=reviews)))

    [objection] = (await forge.pull_request(FIRST)).reviews

    assert objection.body == "cart.py: Use cents.\ntax.py: Why?"


async def test_the_rules_of_the_repository_are_reported(connect: Connect) -> None:
    green = {"checks": [check("lint", "passed")], "reviews": [review("bo", "approved")]}
    _, forge = await connect(
        snapshot(
            pull(1, merge_state="BLOCKED", **green),
            pull(2, merge_state="BEHIND", **green),
            pull(3, review_decision="REVIEW_REQUIRED", **green),
            pull(4, merge_state="UNKNOWN", **green),
        )
    )

    blocked, behind, short, unsure = await forge.open_pull_requests(REPO)

    assert (blocked.ci, blocked.approved, blocked.held_by_rules) == ("passed", True, True)
    assert (behind.behind_base, behind.held_by_rules) == (True, False)
    assert not short.approved
    assert unsure.conflicts is None


async def test_an_untried_merge_is_asked_about_once_more(connect: Connect) -> None:
    pulls = [
        pull(n, conflicts=True, merge_tried_after=reads) for n, reads in [(1, 1), (2, 1), (3, 9)]
    ]
    _, forge = await connect(snapshot(*pulls))

    assert (await forge.pull_request(FIRST)).conflicts is True
    assert [each.conflicts for each in await forge.open_pull_requests(REPO)] == [True, True, None]
