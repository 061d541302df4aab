"""Which digests have fallen due. Every replica offers them to the inbox, which admits each once."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.settings import Settings
from bot.slack.inbox import Message
from bot.spellings import DAYS

GRACE = timedelta(hours=2)
"""How late a digest may be, if no worker was running when it fell due."""


def is_too_late(digest: Message) -> bool:
    return time.time() - float(digest.ts) > GRACE.total_seconds()


def digests_due(settings: Settings, now: datetime) -> Iterator[Message]:
    for channel, own in settings.channel.items():
        zone = ZoneInfo(settings.in_channel(channel).time_zone)
        days = {moment.astimezone(zone).date() for moment in (now - GRACE, now)}
        # As timestamps, which keep their order when the clocks change.
        times = (
            datetime.combine(day, at, zone).timestamp()
            for day in days
            for at in own.digest_at
            if DAYS[day.weekday()] in own.digest_days
        )
        passed = (at for at in times if (now - GRACE).timestamp() < at <= now.timestamp())
        if due := max(passed, default=None):
            ts = f"{due:.6f}"
            yield Message(channel, ts, thread_ts=ts, user_id="", text="", origin="digest")
