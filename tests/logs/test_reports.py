"""Each tool's report, as the failing step of a job among set-up and clean-up that mislead."""

from collections.abc import Callable
from pathlib import Path

import pytest

from tools.logs import Failure

REPORTS = Path(__file__).with_name("reports.txt").read_text(encoding="utf-8").split("\n@@@ ")[1:]
SET_UP = """\
##[group]Run ./set-up.sh
shell: /usr/bin/bash -e {0}
##[endgroup]
Error: cache entry not found, building from scratch
##[group]Run make check || echo "error: the checks failed"
make check || echo "error: the checks failed"
shell: /usr/bin/bash -eo pipefail {0}
##[endgroup]
""".splitlines()
CLEAN_UP = """\
##[error]Process completed with exit code 1.
Post job cleanup.
fatal: no submodule mapping found
Cleaning up orphan processes
""".splitlines()


@pytest.mark.parametrize("report", REPORTS, ids=lambda report: report.partition(" |")[0])
def test_a_report_gives_its_kind_headline_place_and_lines(
    read: Callable[..., Failure], report: str
) -> None:
    header, *marked = report.splitlines()
    _, kind, headline, path = (field.strip() for field in header.split("|"))
    numbered = dict(enumerate(marked, start=len(SET_UP) + 1))

    failure = read("\n".join([*SET_UP, *(line[2:] for line in marked), *CLEAN_UP]))

    quoted = {line.number for line in failure.lines}
    assert [line for n, line in numbered.items() if line[0] == "*" and n not in quoted] == []
    assert quoted <= numbered.keys()
    assert headline in failure.headline
    assert failure.kind == kind
    assert not path or path in dict(failure.places)
