"""`pulley serve`: takes questions in at once, and answers them as soon as the assistant is open."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Literal, Protocol

from bot.health import Check, health_routes, serve_http
from bot.messages import Answerer
from bot.settings import Settings
from bot.slack import SlackEdge, check_settings
from bot.slack.cancellation import race
from bot.slack.pace import DEFAULT_PACE, Pace
from bot.store import Store, open_store
from bot.switching import Switch, follow_settings
from models.background import in_background

logger = logging.getLogger(__name__)

Role = Literal["all", "intake", "worker"]

EVENTS_PORT = 3000


class Served(Answerer, Protocol):
    """What serving needs of an assistant."""

    @property
    def is_warm(self) -> bool: ...

    async def warm_up(self) -> object: ...

    async def switch_to(self, settings: Settings) -> None: ...


Opener = Callable[[Settings, Store], AbstractAsyncContextManager[Served]]


@asynccontextmanager
async def open_checked_assistant(settings: Settings, store: Store) -> AsyncIterator[Served]:
    # The import takes seconds, in which Slack must still get its acknowledgements.
    await in_background(lambda: import_module("bot.app"))
    from bot.app import open_assistant

    async with open_assistant(settings, store) as assistant:
        settings.check_audience(await assistant.forge.repositories())
        if settings.uses_sample:
            logger.warning("PULLEY_REPOS is not set, so I answer from the bundled sample queue.")
        yield assistant


async def serve(
    settings: Settings,
    role: Role = "all",
    opener: Opener = open_checked_assistant,
    pace: Pace = DEFAULT_PACE,
) -> int:
    """Serves until SIGINT or SIGTERM."""
    await check_settings(settings, receives=role != "worker")
    async with open_store(settings.database_url, settings.data_dir) as store:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        edits = partial(follow_settings, settings)
        await Replica(settings, store, role, opener, pace, edits).run(stop)
    return 0


@dataclass
class Replica:
    settings: Settings
    store: Store
    role: Role
    opener: Opener
    pace: Pace
    follow_settings: Callable[[Switch], Awaitable[None]]
    _assistant: Served | None = None

    async def run(self, stop: asyncio.Event) -> None:
        """Serves until `stop` is set or a part fails, then lets the running answers finish."""
        slack = await SlackEdge.open(self.settings, self.store, self.pace)
        checks: dict[str, Check] = {"database": self.store.is_reachable}
        parts, routes = [slack.keep_house], []
        if self.role != "worker":
            checks["slack"] = slack.is_listening
            parts.append(slack.take_in)
            routes = slack.routes()
        if self.role == "intake":
            parts.append(lambda: self._follow(slack.switch_to))
        else:
            checks["model"] = self._is_warm
            parts.append(lambda: self._answer(slack))
        async with AsyncExitStack() as stack:
            if port := self.settings.port or (EVENTS_PORT if routes else None):
                routes += health_routes(checks)
                await stack.enter_async_context(serve_http(self.settings.host, port, routes))
                logger.info("Serving HTTP on %s:%d", self.settings.host, port)
            await race(_until(stop), *(part() for part in parts))

    async def _answer(self, slack: SlackEdge) -> None:
        async with self.opener(self.settings, self.store) as assistant:
            self._assistant = assistant
            logger.info("Answering questions")
            following = self._follow(assistant.switch_to, slack.switch_to)
            await race(slack.answer(assistant), following, self._warm(assistant))

    async def _follow(self, *switches: Switch) -> None:
        async def switch(settings: Settings) -> None:
            for each in switches:
                await each(settings)

        await self.follow_settings(switch)

    async def _warm(self, assistant: Served) -> None:
        try:
            await assistant.warm_up()
            logger.info("The model is ready")
            await asyncio.Event().wait()
        finally:
            self._assistant = None  # not ready while draining

    async def _is_warm(self) -> bool:
        return self._assistant is not None and self._assistant.is_warm


async def _until(stop: asyncio.Event) -> None:
    await stop.wait()
    logger.info("Stopping once the running answers are done")
