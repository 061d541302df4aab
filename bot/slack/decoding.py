"""Turns a message in Slack's wire format back into what the person typed."""

import re
from collections.abc import Awaitable, Callable

LoginOf = Callable[[str], Awaitable[str | None]]
"""The forge login of a Slack user id, if it is known."""

ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
ENTITY = re.compile("|".join(ENTITIES))
TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
SURROGATE = re.compile("[\ud800-\udfff]")


async def decode(text: str, bot_user_id: str, login_of: LoginOf) -> str:
    # Postgres can store neither.
    text = SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\0", ""))
    text = re.sub(rf"<@{re.escape(bot_user_id)}(?:\|[^<>]*)?>[,:]? ?", "", text)
    users = {target[1:] for target, _ in TOKEN.findall(text) if target.startswith("@")}
    logins = {user: await login_of(user) or user for user in users}
    # Tokens first, so that a typed "<@U1>" stays text. Then each entity, once.
    text = TOKEN.sub(lambda token: _as_typed(token[1], token[2], logins), text)
    return ENTITY.sub(lambda entity: ENTITIES[entity[0]], text).strip()


def _as_typed(target: str, label: str | None, logins: dict[str, str]) -> str:
    sigil, name = target[0], target[1:]
    if sigil == "@":
        return f"@{logins[name]}"
    if sigil == "#":
        return f"#{label or name}"
    if sigil == "!":
        return label or f"@{name.removeprefix('subteam^')}"
    # Slack makes a link of whatever looks like a host or an address, "setup.py" included.
    if label and "/" not in label and target in (f"http://{label}", f"mailto:{label}"):
        return label
    return target
