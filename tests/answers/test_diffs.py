from tests.answers.builders import ago, file, pull, seen
from tests.forges.builders import review

LOCK = file("package-lock.json", *(f'+"timeout-{n}": "1.0"' for n in range(500)))
CART = file("cart.py", "-total = x", "+total = round(x)")
TAX = file("tax.py", "+rate = 19")


def reviewed(commit, **more):
    reviews = [
        review("dkim", "commented", commit="first", submitted_at=ago(days=9)),
        review("dkim", "changes_requested", commit=commit, submitted_at=ago(hours=3)),
    ]
    return pull(reviews=reviews, files=[CART, TAX], **more)


async def since(bot, login="dkim"):
    return seen(await bot.ask("what is new?", "since_review(1)", login=login))


async def test_each_kind_of_file_is_told_as_what_it_is(team):
    files = [
        file("new.py", "+a", status="added"),
        file("gone.py", "-a", status="removed"),
        file("b.py", status="renamed", previous_path="a.py"),
        file("logo.png"),
        file("dump.sql", additions=30_000, deletions=2),
        LOCK,
    ]

    text = seen(await team(pull(files=files)).ask("size?", "files(1)"))

    assert text.splitlines()[1:8] == [
        "6 files, +30,501 −3:",
        "• `dump.sql` +30,000 −2, patch withheld by the forge",
        "• `new.py` new, +1 −0",
        "• `gone.py` deleted, +0 −1",
        "• `a.py` → `b.py` renamed",
        "• `logo.png` binary or no text to show",
        "• `package-lock.json` +500 −0, generated",
    ]


async def test_an_empty_diff_is_told_and_the_model_is_not_asked(team):
    bot = team(pull())

    assert "It changes no files." in seen(await bot.ask("what?", "summary(1)"))
    assert bot.model.prose_requests == []


async def test_a_withheld_patch_counts_as_not_read(team):
    bot = team(pull(files=[CART, file("dump.sql", additions=900)]))

    text = seen(await bot.ask("what?", "summary(1)"))

    assert "Not read: 900 changed lines; 1 file not at all." in text


async def test_a_diff_that_was_read_whole_claims_nothing_unread(team):
    text = seen(await team(pull(files=[CART])).ask("what?", "summary(1)"))

    assert "```\n-total = x\n+total = round(x)\n```" in text
    assert "Not read" not in text


async def test_a_change_of_blank_lines_shows_them(team):
    bot = team(pull(files=[file("a.py", " a", "+", " b")]))

    assert "```\n a\n+\n b\n```" in seen(await bot.ask("what?", "summary(1)"))


async def test_a_pointed_question_finds_its_lines_among_3000_files(team):
    files = [file(f"pkg/m{n}.py", f"+value = {n}") for n in range(2999)]
    bot = team(pull(files=[*files, file("net.py", "+RETRY_LIMIT = 5")]))

    text = seen(await bot.ask("what is the retry limit?", "code(1)"))

    read = bot.model.prose_requests[0].text.count("Added to")
    assert "3,000 files, +3,000 −0:" in text
    assert text.split("```")[1] == "\n+RETRY_LIMIT = 5\n"
    assert f"Not read: {3000 - read:,} changed lines; {3000 - read:,} files not at all." in text
    assert len(text) < 1520


async def test_files_past_the_forges_limit_are_counted(on_github):
    _, bot = await on_github(pull(files=[CART], changed_files=3200))

    text = seen(await bot.ask("what?", "summary(1)"))

    assert "and 3,199 more, of which the forge does not list 3,199" in text
    assert "Not read: 3,199 files not at all." in text


async def test_a_lock_file_is_read_last_unless_it_is_named(team):
    bot = team(pull(files=[LOCK, CART]))

    unnamed = seen(await bot.ask("which timeout?", "code(1)"))
    named = seen(await bot.ask("what is in package-lock.json?", "code(1)"))

    assert "total" in unnamed.split("```")[1]
    assert "timeout" in named.split("```")[1]


async def test_since_a_review_shows_only_what_followed_the_latest_one(team):
    bot = team(reviewed("old", changes_since={"old": [TAX], "first": [CART, TAX]}))

    text = await since(bot)

    assert "Since dkim's review 3 h ago:\n1 file, +1 −0:\n• `tax.py`" in text
    assert "cart.py" not in text + bot.model.prose_requests[0].text


async def test_since_a_review_of_the_head_nothing_has_changed(team):
    text = await since(team(reviewed("head1")))

    assert "Nothing has changed since dkim's review" in text
    assert "cart.py" not in text


async def test_where_no_comparison_is_possible_the_reason_precedes_the_whole_diff(team):
    reasons = {
        "A force-push replaced the commit": await since(team(reviewed("gone"))),
        "does not say which commit": await since(team(reviewed(None))),
        "bo has not reviewed it": await since(team(reviewed("old")), "bo"),
    }

    for reason, text in reasons.items():
        assert reason in text
        assert "In all:\n2 files" in text
