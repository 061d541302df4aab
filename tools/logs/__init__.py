"""Reading CI logs: from a stream of bytes to the few lines that explain a failure."""

import asyncio
from collections.abc import AsyncIterable
from dataclasses import replace

from tools.logs.diagnosis import diagnose
from tools.logs.excerpt import BLOCK_BYTES, MAX_BYTES, MAX_MEGABYTES, Excerpt
from tools.logs.failure import Failure, Kind, LogLine, Place

__all__ = ["Failure", "Kind", "LogLine", "Place", "read_failure"]


async def read_failure(chunks: AsyncIterable[bytes]) -> Failure:
    """Explain the log that `chunks` streams. Past the cap, the rest of it is left unread."""
    excerpt = Excerpt()
    # Whole blocks keep the result independent of how the network happened to cut the stream.
    pending = bytearray()
    size = 0
    async for chunk in chunks:
        pending += chunk[: MAX_BYTES - size]
        size += len(chunk)
        if size > MAX_BYTES:
            break
        if whole_blocks := len(pending) // BLOCK_BYTES * BLOCK_BYTES:
            await asyncio.to_thread(excerpt.feed, bytes(pending[:whole_blocks]))
            del pending[:whole_blocks]
    await asyncio.to_thread(excerpt.feed, bytes(pending))
    failure = await asyncio.to_thread(diagnose, excerpt.passages())
    return replace(failure, partial=f"the first {MAX_MEGABYTES} MB" if size > MAX_BYTES else None)
