"""Keeps answers, which can quote private code, inside the organisation."""

from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.api import SlackRefused, call
from bot.slack.inbox import Message
from bot.slack.tokens import Identity

SHARED_CHANNEL = "I don't answer in conversations that are shared with another organisation."
OUTSIDER = "I answer only full members of this workspace."


async def refusal(client: AsyncWebClient, bot: Identity, message: Message) -> str | None:
    """What to say in place of an answer, if this message must not get one."""
    if message.externally_shared:
        return SHARED_CHANNEL
    try:
        found = await call(client.users_info(user=message.user_id))
    except SlackRefused as error:
        if error.code in ("user_not_found", "user_not_visible"):
            return OUTSIDER
        raise
    return None if _is_member(found["user"], bot) else OUTSIDER


def _is_member(user: dict[str, Any], bot: Identity) -> bool:
    if any(user.get(flag) for flag in ("is_stranger", "is_restricted", "is_ultra_restricted")):
        return False
    enterprise_id = (user.get("enterprise_user") or {}).get("enterprise_id")
    same_enterprise = bool(bot.enterprise_id) and enterprise_id == bot.enterprise_id
    return same_enterprise or user.get("team_id") == bot.team_id
