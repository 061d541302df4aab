"""Keeps a remote forge's repositories at hand, so that one that is down delays no other."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from tools.domain import Repository
from tools.errors import ForgeError, Outage

FRESH_SECONDS = 60
RETRY_SECONDS = 10
PATIENCE_SECONDS = 1
"""For a repository that could not be read last time. Its reading goes on in the background."""


class Directory:
    def __init__(self, names: Sequence[str], read: Callable[[str], Awaitable[Repository]]) -> None:
        self._entries = [_Entry(name, read) for name in names]

    async def repositories(self) -> list[Repository]:
        found = await asyncio.gather(*(entry.current() for entry in self._entries))
        errors = [entry.error for entry in self._entries if entry.error]
        if errors and len(errors) == len(found):
            for entry in self._entries:
                entry.expiry = 0  # With nothing else to answer from, waiting gains nothing.
            raise errors[0].with_traceback(None)
        return list(dict.fromkeys(found))

    def close(self) -> None:
        for entry in self._entries:
            if entry.reading:
                entry.reading.cancel()


class _Entry:
    def __init__(self, name: str, read: Callable[[str], Awaitable[Repository]]) -> None:
        self._name, self._read = name, read
        self._known = Repository(name, url="", private=None)
        self.error: ForgeError | None = None
        self._has_failed = False
        self.expiry = 0.0
        self.reading: asyncio.Task[None] | None = None

    async def current(self) -> Repository:
        if self.expiry <= time.monotonic():
            if self.reading is None or self.reading.done():
                self.reading = asyncio.create_task(self._refresh())
            patience = PATIENCE_SECONDS if self._has_failed else None
            done, _ = await asyncio.wait([self.reading], timeout=patience)
            for task in done:
                task.result()
        return replace(self._known, unreadable=str(self.error or ""))

    async def _refresh(self) -> None:
        try:
            self._known, self.error = await self._read(self._name), None
            self._has_failed, self.expiry = False, time.monotonic() + FRESH_SECONDS
        except ForgeError as error:
            # A look-up meets a passing outage by itself, and retries as the policy says.
            is_passing = isinstance(error, Outage) and self._known.private is not None
            self.error = self.error if is_passing else error
            self._has_failed, self.expiry = True, time.monotonic() + RETRY_SECONDS
