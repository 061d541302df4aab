"""Reads that outlive a turn, and that askers share."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

MOST_CHARS = 64_000_000
_CHARS_PER_ENTRY = 8000


@dataclass
class _Entry:
    read: asyncio.Future[Any]
    expiry: float
    chars: int = 0
    waiters: int = 0


class SharedReads:
    """Two who want the same thing wait for one request. A failure is not kept."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._chars = 0

    async def get(
        self,
        key: Hashable,
        read: Callable[[], Awaitable[T]],
        *,
        seconds: float = math.inf,
        chars: Callable[[T], int] = lambda _: 0,
    ) -> T:
        """`seconds` count from the request, since the forge may have answered at any time since."""
        entry = self._entries.get(key)
        if entry is None or entry.expiry <= time.monotonic():
            self._drop(key)
            entry = _Entry(asyncio.ensure_future(read()), time.monotonic() + seconds)
            entry.read.add_done_callback(partial(self._settle, key, entry, chars))
            self._entries[key] = entry
        self._entries.move_to_end(key)
        entry.waiters += 1
        try:
            result: T = await asyncio.shield(entry.read)
            return result
        finally:
            entry.waiters -= 1
            # A read that hangs must not be what the next asker waits for.
            if not entry.waiters and entry.read.cancel() and self._entries.get(key) is entry:
                self._drop(key)

    def _settle(
        self, key: Hashable, entry: _Entry, chars: Callable[[Any], int], read: asyncio.Future[Any]
    ) -> None:
        has_failed = read.cancelled() or read.exception() is not None
        if self._entries.get(key) is not entry:
            return
        if has_failed:
            self._drop(key)
            return
        entry.chars = _CHARS_PER_ENTRY + chars(read.result())
        self._chars += entry.chars
        while self._chars > MOST_CHARS:
            self._drop(next(iter(self._entries)))

    def _drop(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self._chars -= entry.chars
