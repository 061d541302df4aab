"""For loops that outlive errors, but must not outlive a shutdown."""

import asyncio


def being_cancelled() -> bool:
    """True even if a library has swallowed the `CancelledError`, or raised another in its place."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
