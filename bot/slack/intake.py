"""Sorts what Slack sends into questions, deletions of questions, and the rest."""

import asyncio
import logging
import re
from dataclasses import dataclass, field

from bot import metrics
from bot.settings import Settings
from bot.slack.api import Json
from bot.slack.decoding import decode
from bot.slack.inbox import RETENTION, Inbox, Message, Origin
from bot.slack.jobs import Jobs
from bot.slack.tokens import Identity
from bot.store.people import People
from bot.threads import slack_key
from tools.masking import mask

logger = logging.getLogger(__name__)

# Not message_changed: it also fires for unfurls, for replies and for our own updates.
HUMAN_SUBTYPES = (None, "thread_broadcast", "file_share")
SLACK_ITSELF = ("USLACKBOT", "USLACK")
_ADDRESS = re.compile(r"<(?:@|!(?:here|channel|everyone|subteam))")


@dataclass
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
            may_be_question = is_direct or "text" not in gone or self._mentions_us(gone)
            if may_be_question or self._may_follow_up(event["channel"], gone):
                await self.inbox.withdraw(event["channel"], gone["ts"], _thread_ts(gone))
        elif event["type"] == "app_mention":
            await self.hear(event["channel"], event, is_for_us=True, shared=externally_shared)
        elif event["type"] == "message" and (is_direct or not self._mentions_us(event)):
            await self.hear(event["channel"], event, is_for_us=is_direct, shared=externally_shared)

    async def hear(self, channel: str, said: Json, *, is_for_us: bool, shared: bool) -> bool:
        """Whether it is a question that has not been seen before."""
        if not self._is_by_a_person(said):
            return False
        async with self._arrival_order:
            origin: Origin = "message"
            if not (is_for_us or self._mentions_us(said)):
                if not await self._follows_up(channel, said):
                    return False
                origin = "follow_up"
            text = await decode(said.get("text") or "", self.bot.user_id, self._login_of)
            ids = said["ts"], _thread_ts(said), said["user"]
            client_msg_id = said.get("client_msg_id") or None
            return await self._store(
                Message(channel, *ids, mask(text), shared, client_msg_id, origin)
            )

    async def press(self, payload: Json) -> None:
        """A button asks the question that it holds, as whoever pressed it."""
        [action], container = payload["actions"], payload["container"]
        under = payload.get("message") or {}
        thread_ts = container.get("thread_ts") or under.get("thread_ts") or container["message_ts"]
        ids = action["action_ts"], thread_ts, payload["user"]["id"]
        async with self._arrival_order:
            await self._store(
                Message(container["channel_id"], *ids, action["value"], origin="button")
            )

    async def _follows_up(self, channel: str, said: Json) -> bool:
        """Once someone else speaks or is spoken to, a thread is the people's until a mention."""
        if not self._may_follow_up(channel, said):
            return False
        thread, ts, text = slack_key(channel, said["thread_ts"]), said["ts"], said.get("text") or ""
        if not _ADDRESS.search(text) and await self.inbox.has_the_floor(said["user"], thread, ts):
            return bool(text.strip())
        await self.inbox.interrupt(thread, ts)
        return False

    def _may_follow_up(self, channel: str, said: Json) -> bool:
        return _thread_ts(said) != said["ts"] and self.settings.in_channel(channel).follow_ups

    def _mentions_us(self, said: Json) -> bool:
        return bool(re.search(rf"<@{re.escape(self.bot.user_id)}[|>]", said.get("text") or ""))

    async def _store(self, message: Message) -> bool:
        policy = self.settings.in_channel(message.channel)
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
            and message.get("user") not in (None, *SLACK_ITSELF, self.bot.user_id)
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
