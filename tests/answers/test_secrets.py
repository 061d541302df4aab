from tests.answers.builders import failed, file, pull
from tests.forges.builders import review
from tests.rig import scripted

SECRET = "Zq7" * 12
TOKEN = f"ghp_{SECRET}"


async def test_no_secret_reaches_the_model_or_the_reply(team):
    files = [file("tests/test_cart.py", f'+password = "{SECRET}"', f"+use({TOKEN})")]
    leaky = pull(
        title=f"Rotate {TOKEN}",
        body=f"**password**: {SECRET}",
        reviews=[review("dkim", "commented", body=f"Drop {TOKEN}", commit="old")],
        files=files,
        changes_since={"old": files},
        checks=[
            failed(f"FAILED tests/test_cart.py::test_login - bad token {TOKEN}\n"),
            failed(None, "scan", summary=f"Found {TOKEN}"),
        ],
    )
    bot = team(leaky, profiles={"scripted": scripted("scripted", explains_ci=True)})
    plans = ["list(ci=failed)", "pr(1)", "ci(1)", "files(1)", "code(1)", "since_review(1)"]

    for plan in [*plans, "summary(1)"]:
        replies = await bot.replies("show me", plan, login="dkim", prose=[f"It uses {TOKEN}."])
        assert "[masked]" in replies[-1].text, plan
        assert SECRET[:9] not in repr(replies), plan
    assert len(bot.model.prose_requests) == 4
    assert SECRET[:9] not in repr(bot.model.requests)
