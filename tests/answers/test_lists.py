import pytest

from tests.answers.builders import ago, failed, file, numbers, pull, seen
from tests.forges.builders import check, review

GREEN = [check("tests", "passed")]
APPROVED = [review("dkim", "approved")]
QUEUE = [
    pull(
        1,
        title="Retry failed webhooks",
        created_at=ago(days=20),
        updated_at=ago(days=7),
        labels=["bug"],
        checks=GREEN,
        reviews=APPROVED,
        files=[file("api/hooks.py", "+a")],
    ),
    pull(
        2,
        author="jsmith",
        created_at=ago(days=10),
        updated_at=ago(days=6, hours=23),
        labels=["bug", "good first issue"],
        checks=[failed(), check("lint", "running")],
        requested_reviewers=["dkim", "acme/core"],
        files=[file("web/app.ts", *["+a"] * 50), file("db/migrations/1.sql", "+a")],
    ),
    pull(
        3,
        created_at=ago(days=9),
        draft=True,
        checks=[check("tests", "queued"), check("lint", "cancelled")],
        requested_reviewers=["dkim"],
        files=[file("docs/api.md", *["+a"] * 5, previous_path="guide/api.md")],
    ),
    pull(
        4,
        author="dependabot[bot]",
        created_at=ago(hours=20),
        conflicts=True,
        checks=[check("tests", "cancelled"), *GREEN],
        reviews=[review("jsmith", "changes_requested"), *APPROVED],
        files=[file("uv.lock", *["+a"] * 9)],
    ),
    pull(5, author="dkim", created_at=ago(hours=2), reviews=[review("dkim", "commented")]),
    pull(6, state="merged", created_at=ago(days=30), updated_at=ago(days=2)),
    pull(7, state="closed"),
]
LISTS = {
    "people": {
        "": [1, 2, 3, 4, 5],
        "author=me": [1, 3],
        "author!=me": [2, 4, 5],
        "author=jsmith, author=dkim": [2, 5],
        "author!=jsmith, author!=dkim": [1, 3, 4],
        "author=bots": [4],
        "author!=bots": [1, 2, 3, 5],
        "repo=shop, author=jsmith": [2],
        "repo!=shop": [],
    },
    "reviews": {
        "reviewer=dkim": [2],
        "reviewer!=dkim": [1, 3, 4, 5],
        "reviewer=core": [2],
        "reviewer=anyone": [2],
        "reviewer=nobody": [5],
        "reviewed_by=jsmith": [4],
        "reviewed_by=dkim": [1, 4],
        "reviewed_by!=dkim": [2, 3, 5],
        "approved_by=dkim": [1, 4],
        "approved_by=jsmith": [],
        "approved_by!=dkim": [2, 3, 5],
    },
    "ci": {
        "ci=passed": [1],
        "ci=failed": [2],
        "ci=running": [3],
        "ci=cancelled": [4],
        "ci=none": [5],
        "ci=failed, ci=cancelled": [2, 4],
        "ci!=passed": [2, 3, 4, 5],
    },
    "states": {
        "state=draft": [3],
        "state=approved": [1],
        "state=changes_requested": [4],
        "state=mergeable": [1],
        "state!=mergeable": [2, 3, 4, 5],
        "state=conflicts": [4],
        "state=stale": [1, 3],
        "state=stale, state!=draft": [1],
        "state=unreviewed": [2, 3, 5],
        "state=merged": [6],
        "state=closed": [7],
        "state=merged, updated_within=1d": [],
    },
    "contents": {
        'label="bug"': [1, 2],
        'label!="bug"': [3, 4, 5],
        'label="bug", label="good first issue"': [2],
        "path=migration": [2],
        "path=*.py": [1],
        "path=web/app.ts": [2],
        "path=guide/": [3],
        "path!=web": [1, 3, 4, 5],
        'about="webhook"': [1],
        'about!="webhook"': [2, 3, 4, 5],
        'about="bug"': [1, 2],
    },
    "bounds": {
        "opened_within=today": [5],
        "opened_within=yesterday": [4, 5],
        "opened_within=36h": [4, 5],
        "older_than=2w": [1],
        "updated_within=3d": [4, 5],
        "idle_for=8d": [3],
        "under_lines=5": [1, 5],
        "over_lines=9": [2],
    },
    "orders": {
        "pick=oldest": [1],
        "pick=newest": [5],
        "pick=smallest": [5],
        "pick=biggest": [2],
        "pick=stalest": [3],
        "sort=newest": [5, 4, 3, 2, 1],
        "sort=biggest, top=2": [2, 4],
        "author=me, pick=biggest": [3],
    },
}


@pytest.mark.parametrize("kind", LISTS)
async def test_a_list_holds_exactly_what_its_filter_means(team, kind):
    bot = team(*QUEUE)

    replies = {
        given: await bot.ask("which?", f"list({given})", login="ana") for given in LISTS[kind]
    }

    assert {given: numbers(reply) for given, reply in replies.items()} == LISTS[kind]
    assert {reply.outcome for reply in replies.values()} == {"answered"}


async def test_a_list_is_headed_by_its_filter(team):
    bot = team(*QUEUE)
    headings = {
        "author=ana, state!=draft": "*1 open pull request* · by ana · not draft",
        "ci=failed, ci=running": "*2 open pull requests* · CI failed or running",
        "ci=none": "*1 open pull request* · without CI checks",
        "reviewer!=nobody": "*4 open pull requests* · with a reviewer",
        "state=merged": "*1 recent pull request* · merged",
    }

    for given, heading in headings.items():
        assert seen(await bot.ask("which?", f"list({given})")).splitlines()[0] == heading


async def test_a_row_shows_the_figure_or_failure_that_it_was_chosen_by(team):
    bot = team(*QUEUE)

    assert "+51 −0" in seen(await bot.ask("biggest?", "list(pick=biggest)"))
    assert "updated 9 days ago" in seen(await bot.ask("stale?", "list(state=stale)"))
    assert "test_total" in seen(await bot.ask("red?", "list(ci=failed)"))


async def test_a_count_gives_the_number_and_links_but_no_states(team):
    reply = await team(*QUEUE).ask("how many?", "count(author=ana)")

    assert seen(reply).startswith("*2 open pull requests* · by ana\n#1, #3\n")
    assert reply.ci == {}


async def test_a_tally_puts_the_largest_first_and_leaves_drafts_out_of_a_reviewers_load(team):
    bot = team(*QUEUE)
    tallies = {
        "author": "ana 2, jsmith 1, dependabot[bot] 1, dkim 1",
        "reviewer": "dkim 1, acme/core 1",
        "label": "bug 2, good first issue 1",
    }

    for per, tally in tallies.items():
        assert f"Per {per}: {tally}\n" in seen(await bot.ask("who?", f"count(per={per})"))


async def test_a_long_list_comes_in_pages_of_thirty(team):
    bot = team(*(pull(number) for number in range(1, 36)))

    first, second, third = [await bot.ask("list", plan) for plan in ("list()", "more()", "more()")]

    assert (numbers(first), numbers(second)) == ([*range(1, 31)], [*range(31, 36)])
    assert "5 more. Say “more”" in seen(first)
    assert "There are no more" in seen(third)


async def test_what_the_forge_does_not_know_matches_neither_a_filter_nor_its_negation(team):
    unknown_ci = team(pull(checks=None, reviews=APPROVED))
    unknown_conflicts = team(pull(checks=GREEN, conflicts=None, reviews=APPROVED))
    cases = {
        unknown_ci: ["ci=passed", "ci!=failed", "ci=none", "state=mergeable", "state!=mergeable"],
        unknown_conflicts: ["state=conflicts", "state!=conflicts", "state=mergeable"],
    }

    for bot, filters in cases.items():
        for given in filters:
            reply = await bot.ask("which?", f"list({given})")
            assert numbers(reply) == [], given
            assert "would not say whether these match: #1" in seen(reply), given


async def test_a_path_beyond_the_files_that_the_forge_lists_is_in_doubt(on_github):
    _, bot = await on_github(pull(files=[file("a.py", "+a")], changed_files=3200))

    assert numbers(await bot.ask("which?", "list(path=a.py)")) == [1]
    assert "would not say" in seen(await bot.ask("which?", "list(path!=db)"))
