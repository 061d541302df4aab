"""Receives events over Socket Mode or HTTP, and acknowledges each only once it is stored."""

import asyncio
import logging
import re
from functools import partial

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.api import Json
from bot.slack.intake import Intake
from bot.slack.pace import Pace

logger = logging.getLogger(__name__)

EVENTS_PATH = "/slack/events"


def make_app(intake: Intake) -> AsyncApp:
    # Bolt's own authorization calls Slack, and if that fails it acknowledges and drops the event.
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=intake.bot.enterprise_id,
            team_id=intake.bot.team_id,
            bot_user_id=intake.bot.user_id,
            bot_id=intake.bot.bot_id,
        )

    # Below errors, Bolt narrates each reconnection and warns of tokens that it does not need.
    bolt_logger = logger.getChild("bolt")
    bolt_logger.setLevel(logging.ERROR)
    app = AsyncApp(
        name="pulley",
        logger=bolt_logger,
        authorize=authorize,
        process_before_response=True,  # no acknowledgement if the listener raises
        request_verification_enabled=False,  # `HttpListener` checks before anything is parsed
    )

    @app.event(re.compile(".*"))  # every event, or Slack would send the others again
    async def receive(body: Json, event: Json) -> None:
        await intake.receive(event, externally_shared=bool(body.get("is_ext_shared_channel")))

    @app.action(re.compile(r"ask-\d+"))
    async def press(ack: AsyncAck, body: Json) -> None:
        await intake.press(body)
        await ack()

    return app


class SocketListener:
    def __init__(self, app: AsyncApp, client: AsyncWebClient, app_token: str, pace: Pace) -> None:
        self._new_handler = partial(AsyncSocketModeHandler, app, app_token, web_client=client)
        self._handler: AsyncSocketModeHandler | None = None
        self._pace = pace

    def routes(self) -> list[web.RouteDef]:
        return []

    async def is_listening(self) -> bool:
        return self._handler is not None and await self._handler.client.is_connected()

    async def listen(self) -> None:
        """Stays connected until cancelled."""
        # The SDK reconnects by itself, but can get stuck on an address that has expired.
        while True:
            self._handler = self._new_handler()
            try:
                async with asyncio.timeout(3 * self._pace.socket_check):
                    await self._handler.connect_async()  # type: ignore[no-untyped-call]
                logger.info("Listening to Slack")
                await self._until_deaf()
                logger.warning("Lost the connection to Slack: connecting afresh")
            except TimeoutError:
                logger.warning("Cannot connect to Slack: trying afresh")
            finally:
                await self._handler.close_async()  # type: ignore[no-untyped-call]

    async def _until_deaf(self) -> None:
        misses = 0
        while misses < 2:  # one may fall into a routine reconnection
            await asyncio.sleep(self._pace.socket_check)
            misses = 0 if await self.is_listening() else misses + 1


class HttpListener:
    def __init__(self, app: AsyncApp, signing_secret: str) -> None:
        self._app = app
        self._verifier = SignatureVerifier(signing_secret)
        self._open = False

    def routes(self) -> list[web.RouteDef]:
        return [web.post(EVENTS_PATH, self._receive)]

    async def is_listening(self) -> bool:
        return self._open

    async def listen(self) -> None:
        """Takes events until cancelled."""
        self._open = True
        logger.info("Listening to Slack at %s", EVENTS_PATH)
        try:
            await asyncio.Event().wait()
        finally:
            self._open = False

    async def _receive(self, request: web.Request) -> web.Response:
        if not self._verifier.is_valid_request(await request.read(), request.headers):
            logger.warning("Refused an event: check SLACK_SIGNING_SECRET and this machine's clock")
            return web.Response(status=401)
        if not self._open:
            return web.Response(status=503)
        response = await self._app.async_dispatch(await to_bolt_request(request))
        return await to_aiohttp_response(response)
