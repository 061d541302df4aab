"""The one thread that a model runs on. Somebody waits for a plan, so plans go ahead of prose."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

Pause = Callable[[], None]
"""A job calls this before each step. It raises if the job is cancelled."""


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="inference")
        self._urgent: deque[Callable[[], None]] = deque()

    @contextmanager
    def running(self, job: Callable[[Pause], T], *, urgent: bool) -> Iterator[Future[T]]:
        """An urgent job runs in the next pause of one that is not. Leaving cancels the job."""
        result: Future[T] = Future()
        cancelled = threading.Event()

        def pause() -> None:
            if not urgent:
                self._run_urgent()
            if cancelled.is_set():
                raise CancelledError

        def run() -> None:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(job(pause))
                except Exception as error:
                    result.set_exception(error)

        if urgent:
            self._urgent.append(run)
        self._thread.submit(self._run_urgent if urgent else run)
        try:
            yield result
        finally:
            cancelled.set()

    def _run_urgent(self) -> None:
        while self._urgent:
            self._urgent.popleft()()
