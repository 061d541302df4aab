import asyncio
from collections.abc import AsyncIterator, Callable

import pytest

from tools.logs import Failure, read_failure


@pytest.fixture(scope="session")
def read() -> Callable[..., Failure]:
    """Read a log that arrives in chunks of the given size."""

    def read(log: str | bytes, chunk_size: int = 1 << 20) -> Failure:
        data = log.encode() if isinstance(log, str) else log

        async def chunks() -> AsyncIterator[bytes]:
            for start in range(0, len(data), chunk_size):
                yield data[start : start + chunk_size]

        return asyncio.run(read_failure(chunks()))

    return read
