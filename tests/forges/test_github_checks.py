from collections import Counter
from collections.abc import Sequence
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.github import Fault
from tests.forges.builders import FIRST, REPO, Connect, Json, check, pull, snapshot
from tools.domain import Check, CheckState, CiState, ci_state
from tools.errors import ForgeError, Unreadable
from tools.forges.github import GitHubForge
from tools.forges.github.runs import Run, collapse, collapse_partial

LATER = "2026-03-01T11:00:00Z"


async def ci_of(forge: GitHubForge) -> tuple[CiState, Sequence[Check]]:
    """The state and the checks, having made sure that every way of asking gives that state."""
    [listed] = await forge.open_pull_requests(REPO)
    assert (await forge.pull_request(FIRST)).ci == listed.ci
    try:
        checks = await forge.checks(listed)
    except Unreadable:
        assert listed.ci == "unknown"
        return listed.ci, []
    assert ci_state(checks) == listed.ci
    return listed.ci, checks


@pytest.mark.parametrize(
    ("runs", "state", "shown"),
    [
        pytest.param(
            [check("test", "failed", workflow="API"), check("test", "passed", workflow="Web")],
            "failed",
            {"API / test": "failed", "Web / test": "passed"},
            id="one name in two workflows",
        ),
        pytest.param(
            [check("test", "failed", event="push"), check("test", "passed")],
            "failed",
            {"CI / test (push)": "failed", "CI / test (pull_request)": "passed"},
            id="one job on two triggers",
        ),
        pytest.param(
            [check("test", "failed"), check("test", "passed")],
            "failed",
            {"CI / test (pull_request)": "failed", "CI / test (pull_request) [2]": "passed"},
            id="matrix twins",
        ),
        pytest.param(
            [check("test", "cancelled", run=1), check("test", "passed", run=2)],
            "passed",
            {"test": "passed"},
            id="cancelled, then passed",
        ),
        pytest.param(
            [check("test", "failed"), check("test", "queued")],
            "running",
            {"test": "queued"},
            id="a re-run that has not started",
        ),
        pytest.param(
            [check("deploy", "passed", status=True), check("test", "failed")],
            "failed",
            {"deploy": "passed", "test": "failed"},
            id="a green status beside a red job",
        ),
        pytest.param(
            [check("jenkins", "running", status=True), check("scan", "passed", app="Sonar")],
            "running",
            {"jenkins": "running", "scan": "passed"},
            id="outside Actions",
        ),
        pytest.param(
            [check("jenkins", "passed", status=True)], "passed", {"jenkins": "passed"}, id="status"
        ),
        pytest.param([], "none", {}, id="no checks"),
    ],
)
async def test_runs_become_checks(
    connect: Connect, runs: list[Json], state: CiState, shown: dict[str, str]
) -> None:
    _, forge = await connect(snapshot(pull(checks=runs)))

    ci, checks = await ci_of(forge)

    assert (ci, {each.name: each.state for each in checks}) == (state, shown)


@pytest.mark.parametrize(
    ("conclusion", "state"),
    [
        ("TIMED_OUT", "failed"),
        ("STARTUP_FAILURE", "failed"),
        ("NEUTRAL", "passed"),
        ("STALE", "cancelled"),
        ("NEW_WORD", "running"),
    ],
)
async def test_rarer_conclusions(connect: Connect, conclusion: str, state: CiState) -> None:
    _, forge = await connect(snapshot(pull(checks=[check("a", "passed", conclusion=conclusion)])))

    assert (await ci_of(forge))[0] == state


@pytest.mark.parametrize(
    "runs",
    [
        [check("test", "failed"), check("test", "passed", started_at=LATER)],
        [check("test", "failed", run=1), check("test", "passed", run=2)],
        [check("test", "passed", failed_before=True)],
    ],
    ids=["attempt in the rollup", "second workflow run", "attempt only in the suite"],
)
async def test_a_rerun_remembers_the_failure(connect: Connect, runs: list[Json]) -> None:
    _, forge = await connect(snapshot(pull(checks=runs)))

    ci, [only] = await ci_of(forge)

    assert (ci, only.failed_before, only.passed_before) == ("passed", True, False)


async def test_a_check_that_has_just_passed_is_not_shown_as_pending(connect: Connect) -> None:
    job = check("test", "running")
    _, forge = await connect(snapshot(pull(checks=[job])))
    assert (await ci_of(forge))[0] == "running"

    job["state"] = "passed"

    assert (await ci_of(forge))[0] == "passed"


async def test_checks_belong_to_the_commit_that_was_asked_about(connect: Connect) -> None:
    data = snapshot(pull(checks=[check("test", "failed")]))
    _, forge = await connect(data)
    before_the_push = await forge.pull_request(FIRST)

    data["repos"][0]["pull_requests"] = [
        pull(1, head_sha="pushed", checks=[check("test", "passed")]),
        pull(2, head_sha="head1", checks=[check("test", "failed")]),
    ]

    assert ci_state(await forge.checks(before_the_push)) == "failed"


@pytest.mark.parametrize("largest_page", [100, 25])
async def test_a_failure_on_the_last_page_counts(connect: Connect, largest_page: int) -> None:
    runs = [*(check(f"shard {n}", "passed") for n in range(110)), check("last", "failed")]
    github, forge = await connect(snapshot(pull(checks=runs)))
    github.largest_page = largest_page

    ci, checks = await ci_of(forge)

    assert (ci, len(checks)) == ("failed", 111)


@pytest.mark.parametrize(
    ("status", "body"), [(502, ""), (200, {"errors": [{"type": "FORBIDDEN", "message": "No."}]})]
)
async def test_a_failed_query_for_checks_leaves_the_list_standing(
    connect: Connect, status: int, body: Json | str
) -> None:
    github, forge = await connect(snapshot(pull(checks=[check("scan", "failed", app="Sonar")])))
    github.faults += [Fault(status, body, on="Rollups"), Fault(status, body, on="Checks")]

    assert await ci_of(forge) == ("unknown", [])


async def test_a_rate_limit_is_not_mistaken_for_unreadable_checks(connect: Connect) -> None:
    github, forge = await connect(snapshot(pull(checks=None)))
    github.faults.append(Fault(429, on="/actions/runs"))

    with pytest.raises(ForgeError, match="rate limit"):
        await forge.open_pull_requests(REPO)


GREEN, RED = check("test", "passed"), check("test", "failed")


@pytest.mark.parametrize(
    ("hidden", "runs", "state", "names"),
    [
        ("check_runs", [RED, check("ok", "passed", status=True)], "failed", {"test", "ok"}),
        ("check_runs", [GREEN, check("scan", "passed", app="Sonar")], "passed", {"test"}),
        ("check_runs", [check("test", "running")], "running", {"test"}),
        ("check_runs", [RED | {"run": 1}, GREEN | {"run": 2}], "passed", {"test"}),
        ("check_runs", [GREEN, check("scan", "failed", app="Sonar")], "unknown", set()),
        ("check_runs", [check("scan", "running", app="Sonar")], "unknown", set()),
        ("check_runs actions", [GREEN], "passed", {"checks hidden from this token"}),
        ("check_runs actions", [RED], "unknown", set()),
        ("rollup", [RED], "failed", {"test"}),
        ("rollup", [check("jenkins", "failed", status=True)], "failed", {"jenkins"}),
        ("rollup", [GREEN], "unknown", set()),
        ("rollup", [], "unknown", set()),
        ("statuses", [GREEN, check("jenkins", "failed", status=True)], "unknown", set()),
        ("statuses", [RED, check("jenkins", "passed", status=True)], "failed", {"test"}),
        (
            "actions",
            [RED | {"workflow": "API"}, GREEN],
            "failed",
            {"GitHub Actions / test", "GitHub Actions / test [2]"},
        ),
    ],
)
async def test_a_token_that_sees_only_some_checks(
    connect: Connect, hidden: str, runs: list[Json], state: CiState, names: set[str]
) -> None:
    github, forge = await connect(snapshot(pull(checks=runs)))
    github.hidden.update(hidden.split())

    ci, checks = await ci_of(forge)

    assert (ci, {each.name for each in checks}) == (state, names)


async def test_the_fallback_finds_logs_and_does_not_guess_what_is_required(
    connect: Connect,
) -> None:
    github, forge = await connect(snapshot(pull(checks=[RED | {"log": "boom", "required": True}])))
    github.hidden.add("check_runs")

    _, [job] = await ci_of(forge)

    assert job.required is None
    assert job.log_id
    assert [chunk async for chunk in forge.log(REPO, job.log_id)] == [b"boom"]


STATES = st.sampled_from(get_args(CheckState))


@given(st.lists(st.tuples(st.sampled_from("abc"), STATES, st.booleans())), st.booleans())
def test_hidden_checks_give_the_true_state_or_none(
    specs: list[tuple[str, CheckState, bool]], counted: bool
) -> None:
    runs = [
        Run(name, state, order, series="hidden" if hide else "seen")
        for order, (name, state, hide) in enumerate(specs)
    ]
    tally = Counter(run.state for run in runs) if counted else None

    checks = collapse_partial([run for run in runs if run.series == "seen"], tally)

    assert checks is None or ci_state(checks) == ci_state(collapse(runs))
