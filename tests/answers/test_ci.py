from tests.answers.builders import TAX_FAILS, TOTAL_FAILS, failed, file, pull, seen
from tests.fakes.github import Fault
from tests.forges.builders import check

EXIT_CODE = "##[error]Process completed with exit code 1.\n"
CHANGES_THE_TEST = [file("tests/test_cart.py", "-    assert total == 3", "+    assert total == 4")]


async def why(bot, number=1):
    return seen(await bot.ask("is it my fault?", f"ci({number})"))


async def test_a_failure_is_quoted_and_without_evidence_nobody_is_blamed(team):
    text = await why(team(pull(checks=[failed(), check("lint", "passed"), check("e2e", "queued")])))

    assert "❌ CI failed\n`tests` failed: a test fails.\n```" in text
    assert "FAILED tests/test_cart.py::test_total - assert 3 == 4" in text
    assert "*Whose fault is not known*.\nQueued: `e2e` · 1 check passed" in text


async def test_only_the_same_error_on_the_base_branch_clears_a_change(team):
    unknown = "*Whose fault is not known*: the check"
    on_base = {
        "*Probably not this change*: it fails the same way on `main`": failed(),
        f"{unknown} fails on `main` too, but with another error": failed(TAX_FAILS),
        f"{unknown} also fails on `main`, though I could not compare": failed(None),
        f"{unknown} passes on `main`": check("tests", "passed"),
        "*Whose fault is not known*.": check("tests", "running"),
    }

    for verdict, twin in on_base.items():
        assert verdict in await why(team(pull(checks=[failed()]), base_checks={"main": [twin]}))


async def test_any_job_of_a_matrix_may_show_the_same_error_on_the_base_branch(team):
    ours = [failed(name="test (1)"), failed(name="test (2)")]
    theirs = [failed(TAX_FAILS, "test (1)"), failed(name="test (2)")]

    assert "the same way on" in await why(team(pull(checks=ours), base_checks={"main": theirs}))


async def test_another_run_of_the_same_commit_shows_a_flaky_check(team):
    bot = team(
        pull(1, checks=[failed(passed_before=True)]),
        pull(2, checks=[check("tests", "passed", failed_before=True)]),
    )

    assert "*Probably not this change*: it passed on another run of this commit" in await why(bot)
    assert "passed only on a re-run: `tests`" in await why(bot, 2)


async def test_the_same_failure_counts_only_on_independent_open_pull_requests(team):
    bot = team(
        pull(1, checks=[failed()]),
        pull(2, checks=[failed()]),
        pull(3, checks=[failed(TAX_FAILS)]),
        pull(4, checks=[failed()], base="topic1"),
        pull(5, checks=[failed()], head_sha="head1"),
        pull(6, checks=[failed()], state="closed"),
    )

    assert "*Probably not this change*: the same failure is on #2." in await why(bot)


async def test_neither_a_forks_main_branch_nor_a_missing_commit_id_hides_the_same_failure(team):
    for ours, theirs in [({"head": "main"}, {}), ({"head_sha": ""}, {"head_sha": ""})]:
        bot = team(pull(1, checks=[failed()], **ours), pull(2, checks=[failed()], **theirs))

        assert "the same failure is on #2." in await why(bot)


async def test_an_error_in_a_changed_file_points_at_the_change_and_shows_it(team):
    namesake = file("legacy/tests/test_cart.py", "+other")
    text = await why(team(pull(checks=[failed()], files=[namesake, *CHANGES_THE_TEST])))

    assert "*Probably this change*: the error names `tests/test_cart.py`, which it changes" in text
    assert "+    assert total == 4" in text


async def test_shared_words_show_the_closest_change_but_blame_nobody(team):
    files = [file("a.py", "+import os"), file("sums.py", "+total = round(x)")]

    text = await why(team(pull(checks=[failed()], files=files)))

    assert "*Whose fault is not known*.\nThe closest change is in `sums.py`" in text


async def test_conflicting_evidence_is_told_as_such(team):
    bot = team(pull(checks=[failed()], files=CHANGES_THE_TEST), base_checks={"main": [failed()]})

    assert "*The evidence points both ways*" in await why(bot)


async def test_a_generic_exit_code_is_never_evidence(team):
    log = f"##[group]Run ./build.sh\n./build.sh\n##[endgroup]\n{EXIT_CODE}"
    bot = team(
        pull(1, checks=[failed(log)], files=[file("build.sh", "+exit $code")]),
        pull(2, checks=[failed(log)]),
        base_checks={"main": [failed(log)]},
    )

    text = await why(bot)

    assert "*Whose fault is not known*" in text
    assert "#2" not in text
    assert "build.sh`" not in text


async def test_matrix_jobs_with_one_cause_are_told_once(team):
    matrix = [failed(f"Python 3.{n}\n{TOTAL_FAILS}", f"test (3.{n})") for n in range(5)]

    text = await why(team(pull(checks=matrix)))

    assert "`test (3.0)`, `test (3.1)`, `test (3.2)` and 2 more failed" in text
    assert text.count("::test_total") == 1


async def test_a_large_matrix_does_not_hide_another_jobs_failure(team):
    matrix = [failed(name=f"test ({n})") for n in range(20)]

    text = await why(team(pull(checks=[*matrix, failed(TAX_FAILS, "integration")])))

    assert "::test_tax" in text
    assert "Also failed: `test (11)`, `test (12)`, `test (13)` and 6 more" in text


async def test_a_check_without_a_log_is_quoted_from_its_summary(team):
    scan = failed(None, "scan", summary="**2 new bugs** ![](x.svg)", required=False)

    text = await why(team(pull(checks=[scan])))

    assert "`scan` failed (not required).\n```\n2 new bugs\n```\nIt has no log" in text


async def test_no_checks_is_not_green(team):
    reply = await team(pull()).ask("green?", "ci(1)")

    assert "No checks have run" in seen(reply)
    assert reply.ci == {"acme/shop#1": "none"}


async def test_an_expired_log_is_told_and_the_check_still_failed(on_github):
    github, bot = await on_github(pull(checks=[failed()]))
    github.faults.append(Fault(410, {"message": "Gone"}, on="/logs"))

    reply = await bot.ask("why?", "ci(1)")

    assert "The log has expired" in seen(reply)
    assert (reply.outcome, reply.ci) == ("answered", {"acme/shop#1": "failed"})


async def test_unreadable_checks_are_unknown_in_every_kind_of_reply(on_github):
    github, bot = await on_github(pull(checks=[check("tests", "passed")]))
    github.hidden |= {"rollup", "check_runs", "actions", "statuses"}

    for plan in ("list()", "pr(1)", "files(1)", "ci(1)"):
        reply = await bot.ask("green?", plan)
        assert reply.ci == {"acme/shop#1": "unknown"}
        assert "CI unknown" in seen(reply)
        assert "passed" not in seen(reply)
    assert "GitHub hides some checks from this token" in seen(reply)
