from collections.abc import Callable

import pytest

from tools.logs import Failure

Read = Callable[..., Failure]

EXIT = "\n##[error]Process completed with exit code 1."


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("--- FAIL: TestTotal (0.01s)", "--- FAIL: TestTotal (12.40s)"),
        ("--- FAIL: TestA\n--- FAIL: TestB", "--- FAIL: TestB\n--- FAIL: TestA"),
        ("not ok 6 adds tax", "not ok 17 adds tax"),
        ("FAILED a.py::test_a - <Cart at 0x7f01>", "FAILED a.py::test_a - <Cart at 0x55e2>"),
        ("FAILED tests/a.py::test_a", "FAILED tests\\a.py::test_a"),
        ("/home/ci/app/a.c:4:1: error: no type", "/Users/ci/work/app/a.c:19:3: error: no type"),
        ("error: cannot read /tmp/tmpa81x/in", "error: cannot read /tmp/tmpzz0q/in"),
        ("fatal: bad object 3f2a9c81d0", "fatal: bad object 77b0e1c9aa"),
        ("Error: refused by 10.0.0.4:51234", "Error: refused by 10.0.3.9:40022"),
    ],
)
def test_one_cause_has_one_signature(read: Read, one: str, other: str) -> None:
    assert read(one + EXIT).signature == read(other + EXIT).signature is not None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("FAILED a.py::test_a[1]", "FAILED a.py::test_a[2]"),
        ("FAILED a.py::test_a[5s]", "FAILED a.py::test_a[9s]"),
        ("FAILED a.py::test_a", "FAILED a.py::test_a\nFAILED a.py::test_b"),
        ("--- FAIL: TestV1", "--- FAIL: TestV2"),
        ("--- FAIL: TestWait/5s (0.01s)", "--- FAIL: TestWait/9s (0.01s)"),
        ("1) Cart\n   adds tax:\n  Error: no", "1) Cart\n   rounds:\n  Error: no"),
        ("A.hs:1:1: error:\n  Not in scope: a", "A.hs:1:1: error:\n  Not in scope: b"),
        ("a.js\n  1:1  error  Missing semicolon", "b.js\n  1:1  error  Missing semicolon"),
        ("Error: the server said 403", "Error: the server said 503"),
    ],
)
def test_different_causes_differ(read: Read, one: str, other: str) -> None:
    assert len({read(one + EXIT).signature, read(other + EXIT).signature} - {None}) == 2


@pytest.mark.parametrize(
    "line",
    [
        "",
        "1 failed, 129 passed in 6.41s",
        "make: *** [Makefile:9: check] Error 2",
        "make: *** Error 2",
        "Build failed",
        "Error: Tests failed.",
        "##[error]Docker build failed with exit code 1",
        "Error: ./scripts/verify.sh exited with code 3",
        "##[error]The operation was canceled.",
        "error Command failed with exit code 1.",
        "npm error Lifecycle script `test` failed with error:",
        "ERROR: Job failed: exit code 1",
        "FAILURE: Build failed with an exception.",
        "> Task :test FAILED\nExecution failed for task ':test'.\n> There were failing tests.",
        "comparing the tables",
    ],
)
def test_a_line_that_names_no_cause_is_no_evidence(read: Read, line: str) -> None:
    failure = read(line + EXIT)

    assert failure.lines
    assert failure.signature is None
