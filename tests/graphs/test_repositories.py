"""Several repositories in one queue."""

import pytest

from tests.answers.builders import seen
from tests.fakes.github import FakeGitHub
from tests.graphs.world import Faulty, forge_of, pull, repo
from tools.errors import Outage
from tools.forges import directory
from tools.forges.github import GitHubForge

FAILED = [{"name": "unit", "state": "failed"}]
REPOS = (
    repo("o/api", pull(1), pull(7, checks=FAILED), pull(8, state="merged")),
    repo("o/shop", pull(2, author="bo"), pull(7), pull(8)),
)
AT_HOME = {"channel": {"C1": {"default_repos": "Shop"}}}


@pytest.fixture
def bot(rig):
    return rig(forge=forge_of(*REPOS), **AT_HOME)


@pytest.mark.parametrize(
    ("text", "plan", "meant"),
    [
        ("shop#7", "pr(7)", "o/shop#7"),
        ("O/API#7", "pr(7)", "o/api#7"),
        ("https://github.com/o/shop/pull/7/files", "pr(7)", "o/shop#7"),
        ("7 in api", "pr(7, repo=api)", "o/api#7"),
        ("2", "pr(2)", "o/shop#2"),
        ("ana's oldest in shop", "pr(oldest, author=ana, repo=shop)", "o/shop#7"),
    ],
)
async def test_a_question_picks_its_repository(bot, text, plan, meant):
    assert (await bot.ask(text, plan)).prs == [meant]


@pytest.mark.parametrize("number", [7, 8])
async def test_a_number_that_two_have_is_asked_back(bot, number):
    reply = await bot.ask(f"is {number} green?", f"ci({number})")
    assert (reply.outcome, reply.prs, reply.ci) == ("clarify", [], {})
    assert f"api#{number}" in seen(reply) and f"shop#{number}" in seen(reply)


@pytest.mark.parametrize(
    ("text", "plan"),
    [
        ("api", "same(repo=api)"),
        ("only api", "narrow(repo=api)"),
        ("the api one", 'same(about="api")'),
        ("the first", "same(first)"),
        ("o/api#7", "same(7)"),
    ],
)
async def test_the_reply_to_that_completes_the_question(bot, text, plan):
    await bot.ask("2's files, and why is 7 red?", "files(2) ci(7)")
    reply = await bot.ask(text, plan)
    assert reply.prs == ["o/api#7"]
    assert "unit" in reply.text


@pytest.mark.parametrize(
    ("text", "plan", "then"),
    [
        ("2?", "pr(2)", ["o/shop#7"]),
        ("api's?", "list(repo=api)", ["o/api#7"]),
        ("red?", "list(ci=failed)", ["o/api#7"]),
        ("all?", "list()", []),
        ("bo's?", "list(author=bo)", []),
        ("api#7 and shop#7", "pr(7)", []),
    ],
)
async def test_the_thread_picks_only_a_repository_that_it_is_plainly_on(bot, text, plan, then):
    await bot.ask(text, plan)
    assert (await bot.ask("and 7?", "pr(7)")).prs == then


async def test_an_older_list_does_not_overrule_the_repository_just_named(bot):
    await bot.ask("api's?", "list(repo=api)")
    await bot.ask("shop#2?", "pr(2)")
    assert (await bot.ask("and 7?", "pr(7)")).outcome == "clarify"


async def test_one_repositorys_checks_going_down_costs_no_other_its_moves(rig):
    bot = rig(
        forge=Faulty("checks", Outage("Down."), forge=forge_of(*REPOS)), on_forge_outage="partial"
    )
    reply = await bot.ask("stuck?", "list(move_of=anyone)")
    assert reply.prs == ["o/shop#2", "o/shop#7", "o/shop#8"]
    assert "This leaves out o/api" in reply.text


async def test_a_repository_alone_goes_on_from_a_pull_request_or_a_list(bot):
    await bot.ask("shop#7?", "pr(7)")
    assert (await bot.ask("and in api?", "same(repo=api)")).prs == ["o/api#7"]
    await bot.ask("shop's?", "list(repo=shop)")
    assert (await bot.ask("and in api?", "same(repo=api)")).prs == ["o/api#1", "o/api#7"]


async def test_a_channels_default_holds_until_the_question_says_otherwise(bot):
    async def ask(plan, thread=None):
        return await bot.ask("well?", plan, channel="C1", login="ana", thread=thread or plan)

    assert (await ask("pr(7)")).prs == ["o/shop#7"]
    assert (await ask("pr(1)")).prs == ["o/api#1"]
    at_home = await ask("list()")
    assert (len(at_home.prs), "in o/shop" in at_home.text) == (3, True)
    assert len((await ask("narrow(repo=all)", thread="list()")).prs) == 5
    assert len((await ask("list(repo=api)")).prs) == 2
    assert len((await ask("list(author=me)")).prs) == 4
    assert (await bot.ask("7?", "pr(7)", channel="C2")).outcome == "clarify"


async def test_a_default_does_not_open_or_name_a_private_repository(rig):
    bot = rig(forge=forge_of(REPOS[0], REPOS[1] | {"private": True}), **AT_HOME)
    assert "shop" not in repr(await bot.ask("all", "list()", channel="C1"))


async def test_repositories_of_one_name_are_told_apart(rig):
    bot = rig(forge=forge_of(repo("a/shop", pull(1)), repo("b/shop", pull(1))))
    reply = await bot.ask("shop#1", "pr(1)")
    assert reply.outcome == "clarify"
    assert "a/shop#1" in seen(reply) and "b/shop#1" in seen(reply)


async def test_a_repository_that_goes_down_is_named_where_it_was_needed(rig):
    class ShopIsDown(Faulty):
        async def open_pull_requests(self, name):
            if name == "o/shop":
                raise Outage("It is down.")
            return await self._forge.open_pull_requests(name)

    forge = ShopIsDown("", None, forge=forge_of(*REPOS))
    bot = rig(forge=forge, on_forge_outage="partial")
    everything = await bot.ask("all", "list()")
    assert (everything.outcome, everything.prs) == ("incomplete", ["o/api#1", "o/api#7"])
    assert "This leaves out o/shop. It is down." in everything.text
    for text, plan in [("api's", "list(repo=api, author=ana)"), ("api#7", "ci(7)")]:
        assert (await bot.ask(text, plan)).outcome == "answered"
    assert (await bot.ask("shop's", "list(repo=shop)")).outcome == "error"
    assert (await rig(forge=forge, on_forge_outage="fail").ask("all", "list()")).prs == []


@pytest.fixture
async def lacking_shop():
    data = {"repos": [REPOS[0]]}
    async with FakeGitHub(data) as github:
        forge = GitHubForge(["o/api", "o/shop"], api_url=github.url, token=github.token)
        yield data, forge
        await forge.aclose()


async def test_a_repository_that_was_never_read_is_named_until_it_is(
    rig, lacking_shop, monkeypatch
):
    monkeypatch.setattr(directory, "RETRY_SECONDS", 0)
    data, forge = lacking_shop
    bot = rig(forge=forge, **AT_HOME)
    found = await bot.ask("1?", "pr(1)", channel="C2")
    assert (found.outcome, found.prs) == ("incomplete", ["o/api#1"])
    assert "This leaves out o/shop" in found.text
    at_home = await bot.ask("7?", "pr(7)", channel="C1", thread="home")
    assert (at_home.outcome, at_home.prs) == ("error", [])
    data["repos"].append(REPOS[1])
    assert len((await bot.ask("all", "list()")).prs) == 5


async def test_one_that_may_be_private_is_missed_but_not_named(rig, lacking_shop):
    bot = rig(forge=lacking_shop[1], channels=["C1"])
    reply = await bot.ask("all", "list()", channel="C2")
    assert (reply.outcome, len(reply.prs)) == ("incomplete", 2)
    assert "shop" not in repr(reply)
