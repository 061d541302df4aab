import pytest

from tests.answers.builders import numbers
from tests.fakes.slack_limits import buttons_of
from tests.graphs.world import forge_of, pull, repo


def offered(reply):
    return {each["text"]["text"]: each["value"] for each in buttons_of({"blocks": reply.blocks})}


@pytest.mark.parametrize(
    ("plan", "labels"),
    [
        ("pr(415)", ["Why did it fail?", "Summarise"]),
        ("ci(415)", ["Summarise", "Can it be merged?"]),
        ("summary(412) pr(412)", []),
        ("list(author=dkim)", ["Why did #415 fail?", "Why did #429 fail?"]),
        ("count(ci=failed)", []),
        ("write(415)", []),
    ],
)
async def test_buttons_ask_only_what_the_reply_leaves_open(rig, plan, labels):
    assert [*offered(await rig().ask("well?", plan))] == labels


@pytest.mark.parametrize(
    ("plan", "asks"),
    [("files(7)", "Which files does o/a#7 change?"), ("code(7)", "In o/a#7: 7 ok?")],
)
async def test_a_choice_asks_the_whole_question_again(rig, plan, asks):
    bot = rig(forge=forge_of(repo("o/a", pull(7)), repo("o/b", pull(7))))
    assert offered(await bot.ask("7 ok?", plan))["a#7"] == asks


async def test_more_goes_on_from_its_own_page_and_no_other_list(rig):
    pulls = (pull(number, author="bo" if number >= 30 else "ana") for number in range(1, 66))
    bot = rig(forge=forge_of(repo("o/r", *pulls)))
    more = offered(await bot.ask("all", "list()"))["More"]
    for _ in range(2):
        assert numbers(await bot.ask(more, "more(30)")) == [*range(31, 61)]
    await bot.ask("bo's", "list(author=bo)")
    late = await bot.ask(more, "more(30)")
    assert (late.outcome, late.prs) == ("clarify", [])
