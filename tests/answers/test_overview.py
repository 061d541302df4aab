import pytest

from tests.answers.builders import ago, failed, pull, seen
from tests.forges.builders import check, review
from tools.markdown import opening, plain

READY = {"reviews": [review("dkim", "approved")], "checks": [check("tests", "passed")]}
TEMPLATE = """<!--
Thanks for contributing! Describe your change.
-->
## Summary
[![build](https://ci.test/badge.svg)](https://ci.test) <img src="a.png" width="40">

**Rounds** totals in `cart.py`, as <b>finance</b> asked
in [the ticket](https://t.test/1).![screenshot](https://t.test/s.png)<br>

- [x] I have read the guidelines
""".replace("\n", "\r\n")


def in_turn(*states):
    return [review("dkim", state, submitted_at=ago(hours=9 - n)) for n, state in enumerate(states)]


async def verdict(bot, number):
    lines = seen(await bot.ask(f"can {number} be merged?", f"pr({number})")).split("\n")
    [told] = [line for line in lines if line.startswith(("*Blocked", "*Ready"))]
    return told


async def test_each_blocker_is_named_alone(team):
    blocked = {
        "it is a draft": {"draft": True},
        "it needs an approval (asked: bo)": {"reviews": [], "requested_reviewers": ["bo"]},
        "it needs an approval": {"reviews": in_turn("approved", "dismissed")},
        "changes requested by dkim": {"reviews": in_turn("changes_requested", "commented")},
        "failed check `tests`": {"checks": [failed()]},
        "unfinished check `e2e`": {"checks": [check("e2e", "queued")]},
        "cancelled check `e2e`": {"checks": [check("e2e", "cancelled")]},
        "its checks could not be read": {"checks": None},
        "merge conflicts": {"conflicts": True},
        "the forge has not yet checked for conflicts": {"conflicts": None},
    }
    bot = team(*(pull(n, **READY | why) for n, why in enumerate(blocked.values(), 1)))

    for number, words in enumerate(blocked, 1):
        assert await verdict(bot, number) == f"*Blocked:* {words}"


async def test_several_blockers_are_all_named(team):
    bot = team(pull(draft=True, checks=[failed()], conflicts=True))

    expected = "it is a draft; it needs an approval; failed check `tests`; merge conflicts"
    assert await verdict(bot, 1) == f"*Blocked:* {expected}"


async def test_the_repositorys_own_rules_block_a_merge(on_github):
    _, bot = await on_github(
        pull(1, **READY, merge_state="BEHIND"),
        pull(2, **READY, merge_state="BLOCKED"),
        pull(3, **READY, review_decision="REVIEW_REQUIRED"),
    )

    assert "behind its base" in await verdict(bot, 1)
    assert "a rule of the repository" in await verdict(bot, 2)
    assert "needs an approval" in await verdict(bot, 3)


async def test_only_the_latest_verdict_and_required_checks_count(team):
    bot = team(
        pull(1, reviews=in_turn("changes_requested", "approved", "commented")),
        pull(2, **READY | {"checks": [failed(required=False)]}),
    )

    assert await verdict(bot, 1) == "*Ready to merge.*"
    assert await verdict(bot, 2) == "*Ready to merge.* The checks that did not pass are optional."


async def test_a_merged_pull_request_is_neither_ready_nor_blocked(team):
    text = seen(await team(pull(state="merged", **READY)).ask("1?", "pr(1)"))

    assert "· merged ·" in text
    assert "Ready" not in text
    assert "Blocked" not in text


async def test_the_authors_own_reply_is_no_review(team):
    reply = await team(pull(reviews=[review("ana", "commented")])).ask("1?", "pr(1)")

    assert "Nobody has reviewed it" in seen(reply)


async def test_markdown_in_a_description_or_review_is_shown_as_its_words(team):
    said = "<!-- bot -->### Issues\n- Use **`Decimal`**, see [this](https://t.test)\n![x](y.png)"
    bot = team(pull(body=TEMPLATE, reviews=[review("dkim", "changes_requested", body=said)]))

    text = seen(await bot.ask("1?", "pr(1)"))

    assert "“Rounds totals in `cart.py`, as finance asked in the ticket.”" in text
    assert "“Issues Use `Decimal`, see this”" in text


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("Summary\n=======\nFixes it.", "Fixes it."),
        ("**What**\nFixes it.", "Fixes it."),
        ("<h2>What</h2>\n<p>Fixes it &amp; more.</p>", "Fixes it & more."),
        ("```\nmake test\n\nok\n```\nFixes it.", "Fixes it."),
        ("## Changes\n- Fixes it\n- Tests it", "Fixes it"),
        ("<details>\n<summary>Notes</summary>\n\nFixes it.\n</details>", "Fixes it."),
        (f"<!-- {'advice ' * 1000} -->Fixes it.", "Fixes it."),
        ("## What\n<!-- say what -->\n- [ ] Tested\n\n| a |\n---\n<!-- never closed\nx", ""),
    ],
    ids=range(8),
)
def test_a_description_opens_with_the_authors_own_words(body, words):
    assert opening(body) == words


def test_code_is_not_taken_for_markup():
    text = "Pass List<String> and **kwargs to __init__ when a * b < c, not `<b>**x**</b>`"

    assert plain(text) == text
