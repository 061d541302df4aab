"""Which repositories a channel may see, and on what terms."""

import logging
from dataclasses import replace
from zoneinfo import ZoneInfo

from bot.settings import Settings
from graphs.conversation import Scope
from tools.domain import Repository
from tools.errors import ForgeError, Outage
from tools.forges import Forge

logger = logging.getLogger(__name__)

_UNSAID = "My log says why."


async def scope_of(channel: str | None, settings: Settings, forge: Forge) -> Scope:
    """Raises `ForgeError` if no repository can be read."""
    sees_private = settings.shows_private_in(channel)
    try:
        repositories = await forge.repositories()
    except ForgeError as error:
        if sees_private or isinstance(error, Outage):
            raise
        logger.error("%s", error)  # It may name a private repository.
        raise ForgeError(f"I cannot read my repositories. {_UNSAID}") from None
    visible = []
    for repository in repositories:
        if repository.unreadable:
            logger.warning("Cannot read %s. %s", repository.name, repository.unreadable)
        if sees_private or repository.private is False or _may_be_public(repository, settings):
            visible.append(repository)
        elif repository.private is None:
            visible.append(replace(repository, name="(a hidden repository)", unreadable=_UNSAID))
    own = settings.in_channel(channel)
    return Scope(visible, own.defaults_among(visible), ZoneInfo(own.time_zone), own)


def _may_be_public(repository: Repository, settings: Settings) -> bool:
    """It has never been read. But Pulley serves no private one unless `channels` is set."""
    return repository.private is None and not settings.channels
