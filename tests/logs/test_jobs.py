"""The job around the failure: its steps, its service's markup, and sheer size."""

from collections.abc import Callable

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tools.logs
from tools.logs import Failure

Read = Callable[..., Failure]

ERROR = "src/tax.c:4:12: error: 'rate' undeclared"
EXIT = "##[error]Process completed with exit code 1."
JOBS = {
    "GitHub Actions": (
        "\ufeff2026-01-01T00:00:00.0000000Z ##[group]Run make\r\n"
        "2026-01-01T00:00:00.0000000Z \x1b[36;1mecho 'fatal: no build'\x1b[0m\r\n"
        "2026-01-01T00:00:00.0000000Z shell: /usr/bin/bash -e {0}\r\n"
        "2026-01-01T00:00:00.0000000Z ##[endgroup]\r\n"
        f"\ufeff2026-01-01T00:00:01.0000000Z ##[error]\x1b[31m{ERROR}\x1b[0m\r\n"
        f"2026-01-01T00:00:01.0000000Z {EXIT}\r\n"
    ),
    "GitLab": (
        'section_start:1:step_script\r\x1b[0KExecuting "step_script" stage of the job script\n'
        "\x1b[32;1m$ make\x1b[0;m\n"
        f"{ERROR}\n"
        "section_end:2:step_script\r\x1b[0KRunning after_script\n"
        "$ ./upload.sh\n"
        "fatal: nothing to upload\n"
        "\x1b[31;1mERROR: Job failed: exit code 2\n"
    ),
    "GitLab with timestamps": (
        "2026-01-01T00:00:00.000000Z 01O \x1b[32;1m$ make\x1b[0;m\n"
        f"2026-01-01T00:00:01.000000Z 01E {ERROR}\n"
        "2026-01-01T00:00:02.000000Z 00O section_end:2:step_script\r\x1b[0K\n"
        "2026-01-01T00:00:02.000000Z 00O+Cleaning up project directory and file based variables\n"
        "2026-01-01T00:00:03.000000Z 00O ERROR: Job failed: exit code 2\n"
    ),
    "Travis": (
        "$ ./probe.sh\nError: no GPU, using the CPU\n"
        'The command "./probe.sh" exited with 0.\n'
        "travis_time:start:1\r\x1b[0K$ yarn build\n"
        f"$ cc src/tax.c\n{ERROR}\n$ cc src/cart.c\n"
        'The command "yarn build" exited with 2.\n'
        "Done. Your build exited with 1.\n"
    ),
    "Buildkite": (
        "\x1b_bk;t=1767225600000\x07$ make\n"
        f"\x1b_bk;t=1767225601000\x07{ERROR}\n"
        "\x1b_bk;t=1767225601000\x07🚨 Error: The command exited with status 2\n"
        "~~~ Running global pre-exit hook\nfatal: no such container\n"
    ),
    "Jenkins": (
        "[Pipeline] sh\n[2026-01-01T00:00:00.000Z] + make\n"
        f"[2026-01-01T00:00:01.000Z] {ERROR}\n"
        "[Pipeline] End of Pipeline\nERROR: script returned exit code 2\nFinished: FAILURE\n"
    ),
    "gh run view --log": (
        "build\tRun make\t\ufeff2026-01-01T00:00:00.0000000Z ##[group]Run make\n"
        f"build\tRun make\t2026-01-01T00:00:01.0000000Z {ERROR}\n"
        f"build\tRun make\t2026-01-01T00:00:01.0000000Z {EXIT}\n"
    ),
    "a terminal": f"Building 10%\rBuilding 20%\r{ERROR}\rBuilding 30%",
}


@pytest.mark.parametrize("service", JOBS)
def test_only_the_error_is_quoted_and_without_markup(read: Read, service: str) -> None:
    log = JOBS[service]
    number = log[: log.index(ERROR)].count("\n") + 1

    failure = read(log)

    assert [(line.number, line.text) for line in failure.lines] == [(number, ERROR)]
    assert failure.places == (("src/tax.c", 4),)


@pytest.mark.parametrize(
    "log",
    [
        "",
        "test_error_page PASSED\n12 passed, 0 failed in 1s\n",
        "$ make\nError: no GPU, using the CPU\nJob succeeded\n",
        "$ make\nfatal: no tags\nDone. Your build exited with 0.\n",
        "##[group]Run make\nfatal: no tags\nPost job cleanup.\nCleaning up orphan processes\n",
    ],
)
def test_a_job_that_passed_has_nothing_to_quote(read: Read, log: str) -> None:
    assert read(log) == Failure()


@pytest.mark.parametrize(
    ("verdict", "kind"),
    [
        ("ERROR: Job failed: execution took longer than 1h0m0s seconds", "timeout"),
        ("No output has been received in the last 10m0s", "timeout"),
        ("##[error]The action 'Test' has timed out after 5 minutes.", "timeout"),
        ("ERROR: Job failed (system failure): pod was evicted", "runner"),
        ("##[error]The runner has received a shutdown signal.", "runner"),
    ],
)
def test_the_services_own_verdict_outweighs_the_output(read: Read, verdict: str, kind: str) -> None:
    failure = read(f"$ make\nError: retrying\n{verdict}\n")

    assert (failure.kind, failure.headline) == (kind, verdict.removeprefix("##[error]"))


def test_a_time_out_shows_where_the_job_hung(read: Read) -> None:
    failure = read("$ pytest\ntests/test_pool.py\nNo output has been received in the last 10m0s\n")

    assert [line.number for line in failure.lines] == [2, 3]


def test_a_bare_exit_code_is_quoted_when_there_is_nothing_else(read: Read) -> None:
    assert read(EXIT).headline == "Process completed with exit code 1."


def test_a_file_in_a_line_quoted_as_a_guess_is_not_a_place(read: Read) -> None:
    failure = read(f"reading src/tax.py\n{EXIT}")

    assert (failure.headline, failure.places) == ("reading src/tax.py", ())


def test_the_first_error_of_a_cascade_leads(read: Read) -> None:
    cascade = "".join(f"src/m{n}.c:1:1: error: unknown type\n" for n in range(500))

    assert read(f"{ERROR}\n{cascade}{EXIT}").headline == ERROR


def test_a_long_report_leaves_room_for_an_error_elsewhere(read: Read) -> None:
    reports = "".join(f"--- FAIL: Test{n}\n  got {n}\n  want {n}\n  in {n}\n" for n in range(9))
    log = "Error: the database did not start\n" + "waiting\n" * 20 + reports + EXIT

    failure = read(log)

    assert (len(failure.lines), failure.lines[0].number, failure.kind) == (10, 1, "test")


def test_a_vague_failure_is_quoted_with_the_error_of_an_earlier_step(read: Read) -> None:
    log = "$ ./fetch.sh\ncurl: (6) Could not resolve host: a.test\n$ ./cart\n./cart: not found\n"

    assert [line.number for line in read(log + "ERROR: Job failed: exit code 1").lines] == [2, 4]


def test_a_cause_far_from_the_end_is_found_among_harmless_cues(read: Read) -> None:
    noise = "".join(f"case {n}: handles an error well ... ok\n" for n in range(30_000))

    failure = read(f"{noise}{ERROR}\n{noise}{EXIT}")

    assert (failure.lines[0].number, failure.headline) == (30_001, ERROR)


def test_a_long_line_keeps_its_ends_and_the_numbering(read: Read) -> None:
    failure = read("error: cc " + "-Iinclude " * 30_000 + f"was stopped\n{EXIT}")

    [line] = failure.lines
    assert (line.number, len(line.text)) == (1, 200)
    assert line.text.startswith("error: cc -Iinclude")
    assert line.text.endswith("was stopped")


def test_past_the_cap_the_failure_says_what_was_read(
    read: Read, monkeypatch: pytest.MonkeyPatch
) -> None:
    log = f"{ERROR}\n"
    monkeypatch.setattr(tools.logs, "MAX_BYTES", len(log))

    assert read(log).partial is None
    failure = read(log + "FAILED tests/test_late.py::test_late\n")
    assert (failure.headline, failure.partial) == (ERROR, "the first 128 MB")


@pytest.mark.parametrize("padding", [0, 150, 380, 480, 5000])
def test_secrets_are_masked_wherever_a_line_is_cut(read: Read, padding: int) -> None:
    token = "ghp" + "_" + "Zq7" * 12

    failure = read(f"error: {'x ' * (padding // 2)}login with {token} refused\n{EXIT}")

    assert failure.lines
    assert "Zq7" not in repr(failure)


def test_a_private_key_is_masked_though_its_header_is_not_quoted(read: Read) -> None:
    header = "-----BEGIN RSA PRIVATE" + " KEY-----"
    body = "".join(f"{'Zq7' * 21}{n}\n" for n in range(9))

    failure = read(f"{header}\n{body}{EXIT}")

    assert [line.text for line in failure.lines] == ["[masked]"]


PIECES = [ERROR, EXIT, "--- FAIL: TestA", "##[group]Run a", "##[endgroup]", "shell: sh", "$ a"]
PIECES += ['The command "a" exited with 1.', "Job succeeded", "  at a (a.js:1)", "E   no", " "]
PIECES += ["\n", "\n", "\n", "\r", "\ufeff", "\x1b[1m", "\x1b]0;title\x07", "\u202e", "\t", "é"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=8)), st.integers(1, 9))
def test_any_bytes_give_well_formed_lines_however_they_arrive(
    read: Read, pieces: list[bytes], chunk_size: int
) -> None:
    log = b"".join(pieces)

    failure = read(log)

    numbers = [line.number for line in failure.lines]
    assert numbers == sorted(set(numbers))
    assert all(1 <= number <= log.count(b"\n") + 1 for number in numbers)
    assert sorted(line.rank for line in failure.lines) == list(range(len(numbers)))
    assert len(numbers) <= 10
    assert not {"\x1b", "\r", "\n", "\u202e"} & set("".join(line.text for line in failure.lines))
    assert read(log, chunk_size) == failure
