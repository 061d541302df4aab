"""What a CI log says about its failure."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["test", "compile", "lint", "dependency", "timeout", "memory", "runner", "unknown"]
Place = tuple[str, int | None]


@dataclass(frozen=True)
class LogLine:
    """A line fit to quote: cleaned, masked and cut."""

    number: int
    """Its place in the log, from 1, counting `\\n` only."""
    text: str
    rank: int
    """0 for the most telling line; to quote fewer lines, keep the lowest ranks."""


@dataclass(frozen=True)
class Failure:
    kind: Kind = "unknown"
    """`runner` is the infrastructure: machine, disk, network, a registry's rate limit."""
    lines: tuple[LogLine, ...] = ()
    """At most ten, in log order. A log without a failure has none."""
    headline: str = ""
    """The cause in one line."""
    signature: str | None = None
    """Equal for the same cause in another job or run; None where the log names no cause."""
    places: tuple[Place, ...] = ()
    """The files, with line numbers where given, that the failure names, as they were printed."""
    partial: str | None = None
    """Which part was read, if not all of the log was."""
