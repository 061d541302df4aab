from tests.answers.builders import numbers, pull, seen

QUEUE = [
    pull(1, author="jsmith", title="Raise the webhook timeout", head="fix/hook-wait"),
    pull(2, author="dkim", title="Lower the database timeout", labels=["security"]),
    pull(3, author="sara-lee", title="Add dark mode", base="fix/hook-wait"),
    pull(4, author="sara-kahn", title="Export invoices as CSV", state="merged"),
    pull(5, title="Tidy imports", body="<!-- Mention any kubernetes impact -->\nSorted them."),
]


async def test_a_misspelt_name_is_shown_as_it_was_understood(team):
    bot = team(*QUEUE)
    meant = {
        "author=JSmith": "by jsmith",
        "author=jsmth": "by jsmith",
        "author=jsmtih": "by jsmith",
        "author=kim": "by dkim",
        'label="secuirty"': "labelled security",
    }

    for given, heading in meant.items():
        assert f"*1 open pull request* · {heading}\n" in seen(await bot.ask("?", f"list({given})"))


async def test_what_is_unknown_is_named_as_not_found(team):
    bot = team(*QUEUE, on_mistake="tell")
    unknown = {
        "list(author=asmith)": "asmith",
        "list(author!=zed)": "zed",
        'list(label="urgent")': "urgent",
        "list(repo=website)": "website",
        'list(about="kubernetes")': "kubernetes",
        'pr(about="payroll")': "payroll",
        "pr(99)": "#99",
    }

    for plan, name in unknown.items():
        reply = await bot.ask(name, plan)
        assert (reply.outcome, reply.prs) == ("not_found", []), plan
        assert name in seen(reply)


async def test_a_name_that_fits_two_people_is_asked_about(team):
    reply = await team(*QUEUE).ask("sara's?", "list(author=sara)")

    assert reply.outcome == "clarify"
    assert "sara-kahn or sara-lee" in seen(reply)


async def test_an_asker_without_pull_requests_gets_an_empty_list(team):
    reply = await team(*QUEUE).ask("mine?", "list(author=me)", login="kim")

    assert seen(reply).startswith("*No open pull requests* · by kim")


async def test_a_pull_request_is_found_by_topic_branch_or_author(team):
    bot = team(*QUEUE)
    meant = {
        'about="dark mode"': [3],
        'about="webhok"': [1],
        'about="fix/hook-wait"': [1],
        'about="hook-wait"': [1],
        'about="invoice export"': [4],
        'about="timeout", author=dkim': [2],
        "author=jsmith": [1],
    }

    found = {given: numbers(await bot.ask("?", f"pr({given})", thread=given)) for given in meant}

    assert found == meant


async def test_two_likely_matches_are_both_shown(team):
    reply = await team(*QUEUE).ask("the timeout one", 'pr(about="timeout")')

    assert sorted(numbers(reply)) == [1, 2]


async def test_many_likely_matches_are_asked_about(team):
    bot = team(*(pull(number, title="Bump lodash") for number in range(1, 6)))

    reply = await bot.ask("the lodash one", 'pr(about="lodash")')

    assert reply.outcome == "clarify"
    assert "5 fit" in seen(reply)


async def test_a_topic_with_nothing_open_finds_what_was_merged(team):
    bot = team(*QUEUE)

    reply = await bot.ask("anyone on invoices?", 'list(about="invoices")')
    others = await bot.ask("anything else?", 'list(about!="invoices")')

    assert "#4 Export invoices as CSV · sara-kahn · merged" in seen(reply)
    assert numbers(others) == [1, 2, 3, 5]
