"""Follow-ups, who "me" is, and orders to write."""

import pytest

from tests.graphs.world import forge_of, numbers, pull, repo

DKIMS = [415, 416, 429]


@pytest.mark.parametrize(
    ("earlier", "plan", "meant"),
    [
        (["ci(415)"], "files(it)", [415]),
        (["ci(415)", "thanks()", "ci(999)"], "pr(it)", [415]),
        (["ci(415) ci(412)"], "pr(it)", [415, 412]),
        (["ci(415)", "ci(412)"], "pr(other)", [415]),
        (["list(author=dkim)"], "pr(second)", [416]),
        (["list(author=dkim)"], "pr(last)", [429]),
        (["list(author=dkim)"], "ci(them)", DKIMS),
        (["list(author=dkim)"], "pr(newest)", [429]),
        (["list(author=dkim)", "pr(second)"], "pr(third)", [429]),
        (["list(author=dkim)"], "narrow(ci=failed)", [415, 429]),
        (["list(author=dkim, ci=failed)"], "narrow(ci=passed)", [416]),
        (["list(author=dkim)", "pr(first)"], "narrow(ci=passed)", [416]),
        (["ci(415) ci(412)"], "narrow(author=mlee)", [412]),
        (["list(author=dkim, ci=failed)"], "same(person=tnguyen)", [403, 420]),
    ],
)
async def test_another_person_can_follow_up_after_a_restart(rig, earlier, plan, meant):
    bot = rig()
    for each in earlier:
        await bot.ask("well?", each)
    reply = await rig().ask("and?", plan, user="U2")
    assert (reply.outcome, numbers(reply)) == ("answered", meant)


async def test_with_nothing_to_refer_to_it_asks(rig):
    bot = rig()
    await bot.ask("dkim's?", "list(author=dkim)", thread="another")
    for plan in ("ci(it)", "pr(second)", "ci(them)", "pr(other)", "narrow(ci=failed)", "more()"):
        reply = await bot.ask("and?", plan)
        assert (reply.outcome, reply.prs) == ("clarify", []), plan


@pytest.mark.parametrize("plan", ["ci(it)", "ci(fifth)"])
async def test_it_asks_where_a_list_does_not_settle_which(rig, plan):
    bot = rig()
    await bot.ask("dkim's?", "list(author=dkim)")
    assert (await bot.ask("green?", plan)).outcome == "clarify"


async def test_same_repeats_every_side_of_the_last_question(rig):
    bot = rig()
    await bot.ask("files and CI of 415?", "files(415) ci(415)")
    again = await bot.ask("not #415, #418", "same(418)")
    direct = await bot.ask("files and CI of 418?", "files(418) ci(418)", thread="another")
    assert again.text == direct.text


async def test_same_puts_the_earlier_question_to_the_new_diff(rig):
    bot = rig()
    await bot.ask("does 415 touch retries?", "code(415)")
    await bot.ask("and 412?", "same(412)")
    assert "does 415 touch retries?" in bot.model.prose_requests[-1].text
    assert "pull request 412" in bot.model.prose_requests[-1].text


async def test_more_pages_through_a_long_list_without_gap_or_repeat(rig):
    forge = forge_of(repo("o/r", *map(pull, range(1, 66))))
    pages = [await rig(forge=forge).ask("all", plan) for plan in ("list()", *["more()"] * 3)]
    assert [len(page.prs) for page in pages] == [30, 30, 5, 0]
    assert [number for page in pages for number in numbers(page)] == [*range(1, 66)]
    assert "35 more" in pages[0].text and "no more" in pages[3].text


async def test_the_first_question_is_recalled_however_long_the_thread(rig):
    bot = rig()
    assert "first question in this thread" in (await bot.ask("?", "recall()", thread="new")).text
    await bot.ask("is 415 green?", "ci(415)")
    for count in range(12):
        await bot.ask(f"thanks {count}", "thanks()")
    reply = await rig().ask("what did I ask first?", "recall()")
    assert "“is 415 green?”" in reply.text and "“thanks 11”" in reply.text
    assert numbers(reply) == [415]


@pytest.mark.parametrize("plans_freely", [False, True])
@pytest.mark.parametrize("introduction", ["iam(DKim)", "same(person=dkim)"])
async def test_it_asks_once_who_i_am_and_then_answers_the_waiting_question(
    rig, introduction, plans_freely
):
    asked = await rig(plans_freely=plans_freely).ask("my PRs?", "list(author=me)")
    assert (asked.outcome, asked.prs) == ("clarify", [])
    bot = rig(plans_freely=plans_freely)
    assert numbers(await bot.ask("I am dkim", introduction)) == DKIMS
    assert numbers(await bot.ask("mine?", "list(author=me)", thread="another")) == DKIMS


async def test_a_question_waits_for_its_own_asker(rig):
    bot = rig()
    await bot.ask("my PRs?", "list(author=me)")
    assert (await bot.ask("I am mlee", "iam(mlee)", user="U2")).prs == []
    assert numbers(await bot.ask("I am dkim", "iam(dkim)")) == DKIMS


async def test_a_question_stops_waiting_when_its_asker_moves_on(rig):
    bot = rig()
    await bot.ask("my PRs?", "list(author=me)")
    await bot.ask("is 412 green?", "ci(412)")
    assert (await bot.ask("I am dkim", "iam(dkim)")).prs == []


async def test_a_question_goes_on_waiting_after_something_that_is_no_login(rig):
    bot = rig()
    await bot.ask("my PRs?", "list(author=me)")
    assert (await bot.ask("I am me", "iam(me)")).outcome == "clarify"
    assert numbers(await bot.ask("I am dkim", "iam(dkim)")) == DKIMS


async def test_a_waiting_question_means_what_it_meant_when_it_was_asked(rig):
    bot = rig()
    await bot.ask("is 384 green?", "ci(384)")
    await bot.ask("what changed since my review?", "since_review(it)")
    await bot.ask("is 412 green?", "ci(412)", user="U2")
    assert numbers(await bot.ask("I am mlee", "iam(mlee)")) == [384]


async def test_a_question_that_comes_with_the_login_keeps_its_own_words(rig):
    bot = rig()
    await bot.ask("my PRs?", "list(author=me)")
    await bot.ask("I am dkim. Does 412 touch retries?", "iam(dkim) code(412)")
    assert "Does 412 touch retries?" in bot.model.prose_requests[0].text


@pytest.mark.parametrize(
    "plans", [["list(author=me) iam(dkim)"], ["iam(dkim) pr(415)", "list(author=me)"]]
)
async def test_a_login_holds_for_the_message_that_gives_it(rig, plans):
    reply = await rig(plans_freely=True).ask("I am dkim: mine?", *plans)
    assert numbers(reply) == DKIMS


async def test_a_login_from_the_settings_is_not_replaced(rig):
    bot = rig(people={"U1": "dkim"})
    assert "this message only" in (await bot.ask("I am mlee", "iam(mlee)")).text
    assert numbers(await bot.ask("mine?", "list(author=me)")) == DKIMS


async def test_someone_without_pull_requests_has_an_empty_list(rig):
    reply = await rig().ask("mine?", "list(author=me)", login="newcomer")
    assert (reply.outcome, reply.prs) == ("answered", [])


async def test_an_order_to_write_is_declined_with_a_link(rig):
    reply = await rig().ask("merge 412", "write(412)")
    assert reply.outcome == "refused"
    assert "https://github.com/parcelbox/relay/pull/412" in reply.text


@pytest.mark.parametrize("plan", ["write()", "write(it)", "write(999)", "write(author=me)"])
async def test_an_order_is_declined_without_asking_what_it_is_about(rig, plan):
    reply = await rig().ask("merge it", plan)
    assert reply.outcome == "refused"
    assert "https://github.com/parcelbox/relay|" in reply.text


async def test_the_readable_half_of_an_order_is_answered(rig):
    reply = await rig().ask("why is 415 red? re-run it", "ci(415) write(415)")
    assert reply.ci == {"parcelbox/relay#415": "failed"}
    assert "I only read" in reply.text
