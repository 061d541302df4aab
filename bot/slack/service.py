"""Runs the listener, the worker and their housekeeping together."""

import asyncio
import logging

import psycopg

from bot.messages import Answerer
from bot.slack.api import make_client
from bot.slack.cancellation import being_cancelled
from bot.slack.decoding import LoginOf
from bot.slack.inbox import Inbox
from bot.slack.jobs import Jobs
from bot.slack.listener import listen, make_app
from bot.slack.pace import DEFAULT_PACE, Pace
from bot.slack.posting import Poster
from bot.slack.responder import Responder
from bot.slack.tokens import identify
from bot.store import Store

logger = logging.getLogger(__name__)


async def serve(
    *,
    answerer: Answerer,
    store: Store,
    login_of: LoginOf,
    bot_token: str,
    app_token: str,
    api_url: str | None,
    stop: asyncio.Event,
    pace: Pace = DEFAULT_PACE,
) -> None:
    """Answers in Slack until `stop` is set, then lets the running answers finish."""
    client = make_client(bot_token, api_url)
    bot = await identify(client)
    inbox = Inbox(store.pool)
    poster = Poster(client, bot, inbox, pace)
    responder = Responder(answerer, client, bot, store, inbox, poster, pace)
    jobs = Jobs(store.pool, responder.respond, pace)
    await jobs.open()
    app = make_app(bot, inbox, jobs, login_of)

    async with asyncio.TaskGroup() as group:
        tasks = [
            group.create_task(listen(app, client, app_token, pace)),
            group.create_task(jobs.work()),
            group.create_task(_keep_house(inbox, jobs, pace)),
        ]
        await stop.wait()
        for task in tasks:
            task.cancel()


async def _keep_house(inbox: Inbox, jobs: Jobs, pace: Pace) -> None:
    while not being_cancelled():
        try:
            await jobs.requeue_lost()
            await inbox.forget_old()
        except psycopg.Error as error:
            logger.warning("Housekeeping must wait for the database: %s", error)
        await asyncio.sleep(pace.heartbeat)
