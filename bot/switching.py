"""Following edits to the settings files, without a restart."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NoReturn

from bot.configuration import load_settings
from bot.errors import SetupError
from bot.settings import MODEL_ACCESS, ChannelSettings, Settings

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
LIVE = {*ChannelSettings.model_fields, "channel", "channels", "people", "profiles", *MODEL_ACCESS}

Switch = Callable[[Settings], Awaitable[None]]
"""Raises `SetupError` to keep the settings as they were."""


async def follow_settings(started_with: Settings, switch: Switch) -> NoReturn:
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
        try:
            if isinstance(latest, str):
                raise SetupError(latest)
            await switch(_without_restart(started_with, latest))
            logger.info("The new settings hold.")
        except SetupError as error:
            logger.error("The settings stay as they were. %s", error)


def _without_restart(started_with: Settings, latest: Settings) -> Settings:
    fixed = (name for name in Settings.model_fields if name not in LIVE)
    if waiting := [name for name in fixed if getattr(latest, name) != getattr(started_with, name)]:
        logger.warning("A change to %s needs a restart.", ", ".join(waiting))
    return started_with.model_copy(update={name: getattr(latest, name) for name in LIVE})


def _read() -> Settings | str:
    try:
        return load_settings()
    except SetupError as error:
        return str(error)
