"""Choosing the part of a diff that is worth reading."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tools.domain import Diff, FileChange
from tools.words import rarity, stems

HUNK_LINES = 24
"""A longer hunk is cut into pieces, so that one new file cannot take the whole budget."""
LINE_CHARS = 200

_HEADER = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")
_GENERATED = re.compile(
    r"""(^|/)(vendor|third_party|node_modules|dist|_*generated_*|__snapshots__)/
    | \.(lock|lockb|snap|map|svg|min\.js|min\.css|pb\.go|g\.dart|designer\.cs)$
    | [-.]lock\.(json|ya?ml|hcl)$ | (^|/)(go\.sum|npm-shrinkwrap\.json|package\.resolved)$
    | _pb2(_grpc)?\.pyi?$ | [._](gen|generated)\.""",
    re.VERBOSE | re.IGNORECASE,
)
_GENERATED_BANNER = re.compile(r"@generated|generated\b.*\bdo not edit", re.IGNORECASE)
_SUPPORTING = re.compile(r"(^|[/_.-])(tests?|specs?|docs?|fixtures?)[/_.]|\.(md|rst)$", re.I)


@dataclass(frozen=True)
class Hunk:
    path: str
    start: int
    """The number of its first line in the new file."""
    lines: tuple[str, ...]
    """Each with its `+`, `-` or space."""

    @cached_property
    def words(self) -> set[str]:
        return stems("\n".join((self.path, *self.lines)))

    @cached_property
    def changed(self) -> list[str]:
        return [line for line in self.lines if line.startswith(("+", "-"))]

    @property
    def chars(self) -> int:
        return len(self.path) + sum(len(line) + 1 for line in self.lines)

    def distance_to(self, line_number: int) -> int:
        end = self.start + sum(not line.startswith("-") for line in self.lines) - 1
        return max(self.start - line_number, line_number - end, 0)

    def around(self, wanted: set[str], most: int) -> tuple[str, ...]:
        """At most `most` consecutive lines, where they share the most with `wanted`."""
        only_spacing = not any(line[1:].strip() for line in self.changed)
        lines = [line for line in self.lines if line[1:].strip() or only_spacing]
        scores = [len(stems(line) & wanted) + 0.5 * (line[0] in "+-") for line in lines]
        starts = range(max(1, len(lines) - most + 1))
        best = max(starts, key=lambda start: sum(scores[start : start + most]))
        return tuple(lines[best : best + most])


@dataclass(frozen=True)
class Excerpt:
    hunks: tuple[Hunk, ...]
    """The most relevant first."""
    unread_lines: int
    unread_files: int
    """Files with changed lines of which none was read."""


def is_generated(file: FileChange) -> bool:
    return bool(_GENERATED.search(file.path) or _GENERATED_BANNER.search((file.patch or "")[:300]))


def by_importance(files: Sequence[FileChange]) -> list[FileChange]:
    """Source before tests and docs, generated files last; the larger change first."""
    return sorted(files, key=lambda file: (_tier(file), -(file.additions + file.deletions)))


def hunks_of(file: FileChange) -> Iterator[Hunk]:
    start = position = 1
    lines: list[str] = []
    for line in (file.patch or "").split("\n"):
        header = _HEADER.match(line)
        if header or len(lines) == HUNK_LINES:
            yield from _if_changed(Hunk(file.path, start, tuple(lines)))
            start = position = int(header[1]) if header else position
            lines = []
        if not header and not line.startswith("\\"):
            lines.append(line[:LINE_CHARS].rstrip() or " ")
            position += not line.startswith("-")
    yield from _if_changed(Hunk(file.path, start, tuple(lines)))


def excerpt(
    diff: Diff, question: str, budget: int, first: Sequence[str] = (), most: int | None = None
) -> Excerpt:
    """The hunks that bear most on `question`, within `budget` characters and `most` hunks."""
    files = {file.path: file for file in by_importance(diff.files)}
    hunks = [hunk for file in files.values() for hunk in hunks_of(file)]
    wanted, typed = stems(question), set(re.findall(r"[\w.+-]*\w", question.casefold()))
    weights = rarity([hunk.words & wanted for hunk in hunks])
    tiers = {path: _tier(file) for path, file in files.items()}
    seen: Counter[str] = Counter()

    def rank(hunk: Hunk) -> tuple[bool, bool, float, int]:
        seen[hunk.path] += 1
        named = hunk.path.rpartition("/")[2].casefold() in typed
        relevance = sum(weights[word] for word in hunk.words & wanted) + 10 * named
        # Among equals each file gets a turn before any gets a second.
        turn = seen[hunk.path] + 2 * tiers[hunk.path]
        return hunk.path not in first, tiers[hunk.path] == 2 and not named, -relevance, turn

    chosen: list[Hunk] = []
    for hunk in sorted(hunks, key=rank)[:most]:
        if hunk.chars <= budget or not chosen:
            chosen.append(hunk)
            budget -= hunk.chars
    changed = {path: file.additions + file.deletions for path, file in files.items()}
    read = {hunk.path for hunk in chosen}
    unlisted = diff.total_files - len(diff.files)
    return Excerpt(
        hunks=tuple(chosen),
        unread_lines=max(0, sum(changed.values()) - sum(len(hunk.changed) for hunk in chosen)),
        unread_files=unlisted + sum(bool(n) and path not in read for path, n in changed.items()),
    )


def _tier(file: FileChange) -> int:
    return 2 if is_generated(file) else int(bool(_SUPPORTING.search(file.path)))


def _if_changed(hunk: Hunk) -> Iterator[Hunk]:
    if hunk.changed:
        yield hunk
