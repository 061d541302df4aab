"""What a kind of line tells about a failure."""

from dataclasses import dataclass

from tools.logs.failure import Kind

# Weights. A failed test outweighs a compiler's error, which may be part of that test's output.
VERDICT = 11.0  # the CI service says why it stopped the job
FAILED_TEST = 10.0
CAUSE = 9.5  # a compiler's or a linter's error, a missing package
FIRM = 9.0  # part of a test's report: its heading, its explanation
MESSAGE = 8.5  # an assertion or a crash
ERROR = 7.0  # an error, though jobs that pass print such lines too
MENTION = 6.5  # has "error:" or the like somewhere in it
TALLY = 5.5  # "3 failed, 120 passed"
HINT = 4.5  # has a word like "failed" or "cannot"
WARNING = 2.5
RELAY = 1.0  # says only that something failed
HARMLESS = 0.0


@dataclass(frozen=True, eq=False)
class Rule:
    kind: Kind
    weight: float
    patterns: tuple[str, ...] = ()
    below: int = 0
    """How many of the next lines go on with the report, even if they are not indented."""
    above: int = 0
    """How many of the lines before it belong to the report."""
    place_above: bool = False
    """Whether the file may be named before this line, rather than after it."""
    heading: bool = False
    """Whether the line names no cause without the lines below it."""
    alone: bool = False
    """Whether the indented lines after it are not worth quoting."""
