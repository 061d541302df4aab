"""The parts of the Slack edge, wired together. Each role runs some of them, until cancelled."""

import logging
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Self

from aiohttp import web
from slack_sdk.web.async_client import AsyncWebClient

from bot import metrics
from bot.messages import Answerer
from bot.settings import Settings
from bot.slack.api import make_client
from bot.slack.audience import Audience
from bot.slack.cancellation import every, race
from bot.slack.catch_up import CatchUp
from bot.slack.digests import digests_due
from bot.slack.inbox import Inbox
from bot.slack.intake import Intake
from bot.slack.jobs import Jobs
from bot.slack.listener import HttpListener, SocketListener, make_app
from bot.slack.pace import Pace
from bot.slack.posting import Poster
from bot.slack.reactions import Reactions
from bot.slack.responder import Responder
from bot.slack.tokens import Identity, identify
from bot.store import Store

logger = logging.getLogger(__name__)


class SlackEdge:
    def __init__(
        self, settings: Settings, store: Store, client: AsyncWebClient, bot: Identity, pace: Pace
    ) -> None:
        self._store, self._pace = store, pace
        self._inbox = Inbox(store.pool)
        self._jobs = Jobs(store.pool, pace)
        audience = Audience(client, bot, settings.allow_guests, settings.allow_external)
        poster = Poster(client, bot, self._inbox, pace)
        self._responder = Responder(store, self._inbox, audience, poster, pace)
        self._reactions = Reactions(client, store, pace)
        self._intake = intake = Intake(settings, bot, self._inbox, self._jobs, store.people)
        app_token, secret = settings.slack_app_token, settings.slack_signing_secret
        self._listener = (
            HttpListener(make_app(intake), secret)
            if secret and not app_token
            else SocketListener(make_app(intake), client, app_token or "", pace)
        )
        self._catch_up = CatchUp(
            client, intake, store, self.is_listening, settings.catch_up_hours, pace
        )

    @classmethod
    async def open(cls, settings: Settings, store: Store, pace: Pace) -> Self:
        client = make_client(settings.slack_bot_token or "", settings.slack_api_url)
        edge = cls(settings, store, client, await identify(client), pace)
        await edge._jobs.open()
        return edge

    def routes(self) -> list[web.RouteDef]:
        """What `take_in` needs served over HTTP. Nothing in Socket Mode."""
        return self._listener.routes()

    async def is_listening(self) -> bool:
        return await self._listener.is_listening()

    async def switch_to(self, settings: Settings) -> None:
        self._intake.settings = settings

    async def take_in(self) -> None:
        # Refusals are sent from here: they are needed most when the workers are behind or away.
        refusing = self._jobs.work_on_refusals(self._responder.refuse)
        await race(self._listener.listen(), self._catch_up.keep_up(), refusing)

    async def answer(self, answerer: Answerer) -> None:
        await self._jobs.work_on_answers(partial(self._responder.answer, answerer))

    async def keep_house(self) -> None:
        await race(
            every(self._pace.heartbeat, self._tend_queue),
            every(self._pace.digest, self._order_digests),
            every(self._pace.tidy, self._tidy),
            self._reactions.keep_up(),
        )

    async def _order_digests(self) -> None:
        settings = self._intake.settings
        for digest in digests_due(settings, datetime.now(UTC)):
            await self._inbox.add(digest, settings, self._jobs.enqueue)

    async def _tend_queue(self) -> None:
        await self._jobs.requeue_lost()
        waiting, oldest = await self._inbox.backlog()
        metrics.BACKLOG.set(waiting)
        metrics.OLDEST_SECONDS.set(oldest.total_seconds())

    async def _tidy(self) -> None:
        await self._inbox.forget_old()
        if expired := await self._store.expire(timedelta(days=self._intake.settings.thread_days)):
            logger.info("Forgot %d idle thread(s)", expired)
