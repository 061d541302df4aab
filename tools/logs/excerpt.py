"""Keeps the parts of a streamed log that are worth a close reading, in bounded memory.

The end of a log is kept whole. Of what comes before, only the surroundings of a few cue words are
kept, found at the speed of `bytes.find`, so that no Python code runs for each line.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

MAX_MEGABYTES = 128
MAX_BYTES = MAX_MEGABYTES << 20
BLOCK_BYTES = 1 << 18
TAIL_BYTES = 1 << 20
TAIL_LINES = 20_000
# Each cue has its own quota, so a log full of one harmless cue cannot hide another.
CUES = (
    *(b"FAIL", b"Fail", b"failed", b"ERR", b"Error", b"error:", b"error[", b"error ", b"[error]"),
    *(b"fatal", b"panic", b"not ok", b"Exception", b"exited with", b"##[group]Run"),
)
BYTES_BEFORE_CUE = 300
BYTES_AFTER_CUE = 700


class Passage(NamedTuple):
    """Whole, consecutive lines of a log."""

    first_line: int
    data: bytes


class Excerpt:
    def __init__(self) -> None:
        self._earlier: list[Passage] = []
        self._tail: deque[Passage] = deque()
        self._tail_bytes = 0
        self._unfinished_line = b""
        self._next_line = 1

    def feed(self, data: bytes) -> None:
        for start in range(0, len(data), BLOCK_BYTES):
            block = self._unfinished_line + data[start : start + BLOCK_BYTES]
            end = block.rfind(b"\n") + 1
            self._unfinished_line = _shorten(block[end:])
            if end:
                self._keep(block[:end])

    def passages(self) -> list[Passage]:
        last = [Passage(self._next_line, self._unfinished_line)] if self._unfinished_line else []
        return [*self._earlier, *self._tail, *last]

    def _keep(self, lines: bytes) -> None:
        self._tail.append(Passage(self._next_line, lines))
        self._tail_bytes += len(lines)
        self._next_line += lines.count(b"\n")
        while len(self._tail) > 1 and (
            self._tail_bytes - len(self._tail[0].data) >= TAIL_BYTES
            or self._next_line - self._tail[1].first_line >= TAIL_LINES
        ):
            oldest = self._tail.popleft()
            self._tail_bytes -= len(oldest.data)
            self._earlier.extend(_around_cues(oldest))


def _shorten(line: bytes) -> bytes:
    """Keep both ends of an endless line: a progress bar leaves its message after the last `\\r`."""
    return line if len(line) <= BLOCK_BYTES else line[:4096] + line[-4096:]


def _around_cues(block: Passage) -> Iterator[Passage]:
    """Yield the lines around the first and the last occurrence of each cue."""
    line, data = block
    firsts = {cue: at for cue in CUES if (at := data.find(cue)) >= 0}
    done = 0
    for at in sorted({*firsts.values(), *map(data.rfind, firsts)}):
        start = max(done, data.rfind(b"\n", 0, max(0, at - BYTES_BEFORE_CUE)) + 1)
        end = data.find(b"\n", at + BYTES_AFTER_CUE) + 1 or len(data)
        line += data.count(b"\n", done, start)
        if start < end:
            kept = data[start:end].split(b"\n")
            yield Passage(line, b"\n".join(text[:2048] for text in kept))
            line += len(kept) - 1
            done = end
