"""Keeps answers, which can quote private code, inside the organisation unless told otherwise."""

from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.api import Json, SlackRefused, call, patiently
from bot.slack.inbox import Message
from bot.slack.tokens import UPDATE_REMEDY, Identity

SHARED_CHANNEL = "I don't answer in conversations that are shared with another organisation."
OUTSIDER = "I don't answer people from outside this organisation."
UNSURE = f"I cannot tell who reads this conversation. An admin can {UPDATE_REMEDY}."
GUEST = "I don't answer guests of this workspace."


@dataclass(frozen=True)
class Audience:
    client: AsyncWebClient
    bot: Identity
    allow_guests: bool
    allow_external: bool

    async def refusal(self, message: Message) -> str | None:
        """What to say in place of an answer, if this message must not get one."""
        if not self.allow_external and (reason := await self._about_the_place(message)):
            return reason
        if message.origin == "digest":
            return None
        user = await self._look_up(message.user_id)
        if not (self.allow_external or self._is_internal(user)):
            return OUTSIDER
        if not self.allow_guests and (user.get("is_restricted") or user.get("is_ultra_restricted")):
            return GUEST
        return None

    async def _about_the_place(self, message: Message) -> str | None:
        if message.origin in ("message", "follow_up"):
            return SHARED_CHANNEL if message.externally_shared else None
        try:
            found = await patiently(
                lambda: call(self.client.conversations_info(channel=message.channel))
            )
        except SlackRefused as error:
            if error.code == "missing_scope":
                return UNSURE
            raise
        return SHARED_CHANNEL if is_shared(found["channel"]) else None

    async def _look_up(self, user_id: str) -> Json:
        """Empty for someone whom this workspace cannot see."""
        try:
            found = await patiently(lambda: call(self.client.users_info(user=user_id)))
        except SlackRefused as error:
            if error.code in ("user_not_found", "user_not_visible"):
                return {}
            raise
        return dict(found["user"])

    def _is_internal(self, user: Json) -> bool:
        enterprise_id = (user.get("enterprise_user") or {}).get("enterprise_id")
        same_enterprise = bool(enterprise_id) and enterprise_id == self.bot.enterprise_id
        is_ours = same_enterprise or user.get("team_id") == self.bot.team_id
        return is_ours and not user.get("is_stranger")


def is_shared(conversation: Json) -> bool:
    return bool(conversation.get("is_ext_shared") or conversation.get("is_pending_ext_shared"))
