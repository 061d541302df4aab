"""Sorts Slack's messages into questions, deletions of questions, and the rest."""

import asyncio
import logging
import re
from dataclasses import dataclass, field

from bot import metrics
from bot.settings import Settings
from bot.slack.api import Json
from bot.slack.decoding import decode
from bot.slack.inbox import RETENTION, Inbox, Message
from bot.slack.jobs import Jobs
from bot.slack.tokens import Identity
from bot.store.people import People
from tools.masking import mask

logger = logging.getLogger(__name__)

# Not message_changed: it also fires for unfurls, for replies and for our own updates.
HUMAN_SUBTYPES = (None, "thread_broadcast", "file_share")
SLACKBOT = "USLACKBOT"


@dataclass(frozen=True)
class Intake:
    settings: Settings
    bot: Identity
    inbox: Inbox
    jobs: Jobs
    people: People
    _arrival_order: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def receive(self, event: Json, *, externally_shared: bool) -> None:
        """Returns once whatever the event means is stored."""
        is_direct = event["type"] == "message" and event.get("channel_type") == "im"
        if gone := _deleted(event):
            if "text" not in gone or self.is_question(gone, is_direct=is_direct):
                await self.inbox.withdraw(event["channel"], gone["ts"], _thread_ts(gone))
        elif (is_direct or event["type"] == "app_mention") and self._is_by_a_person(event):
            await self.store(event["channel"], event, externally_shared=externally_shared)

    def is_question(self, message: Json, *, is_direct: bool) -> bool:
        """For a message that did not come as an event, which would have said so."""
        mention = re.search(rf"<@{re.escape(self.bot.user_id)}[|>]", message.get("text") or "")
        return (is_direct or bool(mention)) and self._is_by_a_person(message)

    async def store(self, channel: str, said: Json, *, externally_shared: bool) -> bool:
        """False if it has been seen before."""
        async with self._arrival_order:
            message = Message(
                channel=channel,
                ts=said["ts"],
                thread_ts=_thread_ts(said),
                user_id=said["user"],
                text=mask(await decode(said.get("text") or "", self.bot.user_id, self._login_of)),
                externally_shared=externally_shared,
                client_msg_id=said.get("client_msg_id") or None,
            )
            policy = self.settings.in_channel(channel)
            fate = await self.inbox.add(message, policy, self.jobs.enqueue)
        metrics.QUESTIONS.labels(fate).inc()
        if fate in ("too_fast", "backlog_full"):
            logger.info("Skipping %s from %s: %s", message.id, message.user_id, fate)
        return fate != "duplicate"

    async def _login_of(self, user: str) -> str | None:
        return self.settings.people.get(user) or await self.people.login(user)

    def _is_by_a_person(self, message: Json) -> bool:
        return (
            message.get("subtype") in HUMAN_SUBTYPES
            and not message.get("bot_id")
            and message.get("user") not in (None, SLACKBOT, self.bot.user_id)
            and not _is_late_edit(message)
        )


def _deleted(event: Json) -> Json | None:
    """The message that the event reports as deleted. One with replies leaves a tombstone."""
    before = event.get("previous_message") or {}
    if event.get("subtype") == "message_deleted":
        return before | {"ts": event["deleted_ts"]}
    if event.get("subtype") == "message_changed":
        after = event.get("message") or {}
        if after.get("subtype") == "tombstone":
            return before | {"ts": after["ts"]}
    return None


def _thread_ts(message: Json) -> str:
    return str(message.get("thread_ts") or message["ts"])


def _is_late_edit(message: Json) -> bool:
    """An edit sends a mention again, and by now the inbox may have forgotten the first."""
    edited = message.get("edited") or message
    return float(edited["ts"]) - float(message["ts"]) > RETENTION.total_seconds()
