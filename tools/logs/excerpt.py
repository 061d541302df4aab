"""Keeps the parts of a streamed log that are worth a close reading, in bounded memory.

The end of a log is kept whole. Of what comes before, only the surroundings of a few cue words are
kept, found at the speed of `bytes.find`, so that no Python code runs for each line.
"""

from collections import deque
from typing import NamedTuple

MAX_MEGABYTES = 128
MAX_BYTES = MAX_MEGABYTES << 20
BLOCK_BYTES = 1 << 16
TAIL_BYTES = 1 << 20
TAIL_LINES = 15_000
LINE_BYTES = 4096

# Each cue has its own quota, so a log full of one harmless cue cannot hide another.
CUES = (
    *(b"FAIL", b"Fail", b"failed", b"ERR", b"Error", b"error:", b"error[", b"error ", b"[error]"),
    *(b"fatal", b"panic", b"not ok", b"Exception", b"exited with", b"##[group]Run"),
)
QUOTA = 12  # so many of a cue's first passages are kept, and so many of its last
BYTES_BEFORE_CUE = 300
BYTES_AFTER_CUE = 900


class Passage(NamedTuple):
    """Whole, consecutive lines of a log."""

    first_line: int
    data: bytes


class Excerpt:
    def __init__(self) -> None:
        self._around: dict[bytes, list[Passage]] = {cue: [] for cue in CUES}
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
                self._extend_tail(block[:end])

    def passages(self) -> list[Passage]:
        """What was kept, in log order. Passages may overlap."""
        earlier = sorted({passage for kept in self._around.values() for passage in kept})
        return [*earlier, *self._tail, Passage(self._next_line, self._unfinished_line)]

    def _extend_tail(self, lines: bytes) -> None:
        self._tail.append(Passage(self._next_line, lines))
        self._tail_bytes += len(lines)
        self._next_line += lines.count(b"\n")
        while len(self._tail) > 1 and (
            self._tail_bytes - len(self._tail[0].data) >= TAIL_BYTES
            or self._next_line - self._tail[1].first_line >= TAIL_LINES
        ):
            oldest = self._tail.popleft()
            self._tail_bytes -= len(oldest.data)
            self._keep_cues(oldest)

    def _keep_cues(self, block: Passage) -> None:
        for cue, kept in self._around.items():
            if (first := block.data.find(cue)) >= 0:
                kept += (_surroundings(block, at) for at in sorted({first, block.data.rfind(cue)}))
                del kept[QUOTA:-QUOTA]


def _surroundings(block: Passage, at: int) -> Passage:
    first_line, data = block
    start = data.rfind(b"\n", 0, max(0, at - BYTES_BEFORE_CUE)) + 1
    end = data.find(b"\n", at + BYTES_AFTER_CUE) + 1 or len(data)
    lines = map(_shorten, data[start:end].split(b"\n"))
    return Passage(first_line + data.count(b"\n", 0, start), b"\n".join(lines))


def _shorten(line: bytes) -> bytes:
    """Keep both ends of a long line: a progress bar leaves its message after the last `\\r`."""
    half = LINE_BYTES // 2
    return line if len(line) <= LINE_BYTES else line[:half] + line[-half:]
