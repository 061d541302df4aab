"""For work that outlives errors, but must not outlive a shutdown."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NoReturn, TypeVar

import psycopg

from bot.store.connections import cause_of

logger = logging.getLogger(__name__)

T = TypeVar("T")


def being_cancelled() -> bool:
    """True even if a library has swallowed the `CancelledError`, or raised another in its place."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def race(*coroutines: Coroutine[Any, Any, T]) -> T:
    """Ends as the first of them does, once the others have been cancelled and have wound up."""
    # Not a TaskGroup, which would wrap the error that callers tell apart by its type.
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return next(task for task in tasks if task in done).result()


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> NoReturn:
    """Does the chore now and after each pause, through outages of the database."""
    while True:
        try:
            await chore()
        except psycopg.Error as error:
            logger.warning("Waiting for the database: %s", cause_of(error))
        if being_cancelled():
            raise asyncio.CancelledError
        await asyncio.sleep(seconds)
