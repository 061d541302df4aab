"""Noticing that the settings files have changed."""

import asyncio
import logging
from collections.abc import AsyncIterator

from bot.errors import SetupError
from bot.settings import ChannelSettings, Settings, load_settings

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
_READ_AT_START = {"questions_per_minute", "backlog"}
LIVE = {*ChannelSettings.model_fields, "channel", "channels", "people", "profiles"} - _READ_AT_START
LIVE |= {"google_api_key", "openai_api_key", "openai_base_url"}


async def changed_settings(started_with: Settings) -> AsyncIterator[Settings]:
    """The running settings with each valid edit to those that can change without a restart."""
    handled: Settings | str = started_with
    previous = handled
    while True:
        await asyncio.sleep(POLL_SECONDS)
        latest = _read()
        # Read alike twice, so that a file which an editor is still writing is not taken up.
        is_settled, previous = latest == previous, latest
        if not is_settled or latest == handled:
            continue
        handled = latest
        if isinstance(latest, str):
            logger.error("The settings stay as they were. %s", latest)
            continue
        fixed = (name for name in Settings.model_fields if name not in LIVE)
        if waiting := [n for n in fixed if getattr(latest, n) != getattr(started_with, n)]:
            logger.warning("A change to %s needs a restart.", ", ".join(waiting))
        yield started_with.model_copy(update={name: getattr(latest, name) for name in LIVE})


def _read() -> Settings | str:
    try:
        return load_settings()
    except SetupError as error:
        return str(error)
