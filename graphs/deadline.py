"""A turn's time limit. The clock stands still while a model is being downloaded or loaded."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

_LOOK_SECONDS = 0.25


@dataclass
class Deadline:
    at: float
    """On the monotonic clock."""
    is_paused: Callable[[], bool]

    async def within(self, work: Awaitable[T]) -> T:
        """Raises `TimeoutError`."""
        async with asyncio.timeout(None) as scope:
            watch = asyncio.create_task(self._expire(scope))
            try:
                return await work
            finally:
                watch.cancel()

    async def _expire(self, scope: asyncio.Timeout) -> None:
        while (left := self.at - (before := time.monotonic())) > 0:
            await asyncio.sleep(min(left, _LOOK_SECONDS))
            if self.is_paused():
                self.at += time.monotonic() - before
        scope.reschedule(0)
