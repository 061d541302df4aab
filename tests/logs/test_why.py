import io
import json
from pathlib import Path

import pytest

from bot.why import why

LOG = b"$ make\n\x1b[31ma.c:4:1: error: \x1b]0;title\x07no [bold]type\x1b[0m\n"


@pytest.fixture
def log(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> str:
    monkeypatch.chdir(tmp_path)
    Path("job.log").write_bytes(LOG)
    return "job.log"


def test_the_kind_and_lines_are_printed_as_plain_text(
    log: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert why([log], as_json=False) == 0
    assert capsys.readouterr().out.splitlines() == [
        "job.log: the code does not compile or type-check",
        "  2  a.c:4:1: error: no [bold]type",
    ]


def test_json_has_one_line_for_each_file_and_a_dash_is_standard_input(
    log: str, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"all is well\n")))

    assert why([log, "-"], as_json=True) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [
        {"file": "job.log", "lines": [2]},
        {"file": "-", "lines": []},
    ]


def test_a_missing_file_is_told_and_the_others_are_read(
    log: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert why(["gone.log", log], as_json=False) == 1
    printed = capsys.readouterr()
    assert printed.err == "pulley: cannot read gone.log: No such file or directory\n"
    assert printed.out.startswith("job.log: ")
