"""Loading in the background, so that what needs no model does not wait for one."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from langchain_core.language_models import BaseChatModel

from models.loading import LoadedModel
from models.profiles import Profile

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> asyncio.Future[T]:
    """Unlike `asyncio.to_thread`, a download that is under way does not hold up an exit."""
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(done)


class Model:
    """A model that is loaded when first needed. A failed load is tried again the next time."""

    def __init__(self, name: str, profile: Profile, load: Callable[[], LoadedModel]) -> None:
        self.name = name
        self.profile = profile
        self._load = load
        self._loading: asyncio.Future[LoadedModel] | None = None

    async def chat(self) -> BaseChatModel:
        """Afterwards `name` and `profile` are the fallback's, if it came to that."""
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = in_background(self._load)
        loaded = await asyncio.shield(self._loading)
        self.name, self.profile = loaded.name, loaded.profile
        return loaded.chat
