"""`pulley serve`: the checks at start, then Slack until a signal comes."""

import asyncio
import logging
import signal

from bot import slack
from bot.app import open_assistant
from bot.assistant import Assistant
from bot.errors import SetupError
from bot.settings import Settings

logger = logging.getLogger(__name__)


async def serve(settings: Settings) -> int:
    bot_token, app_token = settings.slack_bot_token, settings.slack_app_token
    if not (bot_token and app_token):
        missing = "SLACK_APP_TOKEN" if bot_token else "SLACK_BOT_TOKEN"
        raise SetupError(f"{missing} is not set: put it in .env, as docs/slack.md describes.")
    await slack.check_tokens(bot_token, app_token, settings.slack_api_url)
    async with open_assistant(settings) as assistant:
        await _check_audience(assistant)
        if settings.uses_sample:
            logger.warning("PULLEY_REPOS is not set, so I answer from the bundled sample queue.")
        await assistant.conversation.warm_up()
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await slack.serve(
            answerer=assistant,
            store=assistant.store,
            login_of=assistant.login_of,
            bot_token=bot_token,
            app_token=app_token,
            api_url=settings.slack_api_url,
            stop=stop,
        )
    return 0


async def _check_audience(assistant: Assistant) -> None:
    private = [repo.name for repo in await assistant.forge.repositories() if repo.private]
    if private and not assistant.settings.channels:
        raise SetupError(
            f"{private[0]} is private: set PULLEY_CHANNELS to the ids of the channels "
            "that may see it, or to all."
        )
