"""The limits at intake: questions per person per minute, and the backlog."""

from typing import Literal

from bot.store.connections import Connection
from graphs.policy import Policy

Fate = Literal["accepted", "duplicate", "too_fast", "backlog_full"]

TOO_FAST = "That is over your limit of {} a minute, so I am skipping it."
BACKLOG_FULL = "I have too many questions waiting, so I am skipping this one."
ADVICE = "Please ask again in a minute. Until then I won't tell you of any others that I skip."

# The minute is by Slack's clock, so that questions caught up after an outage are no burst.
# It reaches both ways, as replicas may store a burst in any order.
LOAD = """
    SELECT
        count(*) FILTER (WHERE refusal IS NULL) AS asked,
        count(*) FILTER (WHERE refusal <> '') AS told,
        (SELECT count(*) FROM inbox WHERE finished_at IS NULL AND refusal IS NULL) AS waiting
    FROM inbox
    WHERE user_id = %(user)s
        AND ts::numeric > %(ts)s::numeric - 60 AND ts::numeric < %(ts)s::numeric + 60
"""


async def judge(
    connection: Connection, user: str, ts: str, policy: Policy
) -> tuple[Fate, str | None]:
    """A new question's fate, and its refusal: empty if this person has just had one."""
    [load] = await (await connection.execute(LOAD, {"user": user, "ts": ts})).fetchall()
    fate: Fate
    if load["asked"] >= policy.questions_per_minute:
        fate, reason = "too_fast", TOO_FAST.format(policy.questions_per_minute)
    elif load["waiting"] >= policy.backlog:
        fate, reason = "backlog_full", BACKLOG_FULL
    else:
        return "accepted", None
    return fate, "" if load["told"] else f"{reason} {ADVICE}"
