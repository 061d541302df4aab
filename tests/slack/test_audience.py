"""Who gets an answer."""

from typing import Any

import pytest

from bot.slack.audience import GUEST, OUTSIDER, SHARED_CHANNEL
from tests.fakes.slack import FakeSlack
from tests.slack.rig import Rig

ANSWER = "re: hi"
PEOPLE: dict[str, dict[str, Any] | None] = {
    "UMEMBER": {},
    "UGUEST": {"is_restricted": True},
    "USINGLE": {"is_ultra_restricted": True},
    "UOTHER": {"team_id": "T2"},
    "USTRANGER": {"is_stranger": True},
    "UUNKNOWN": None,
    "UOTHERGUEST": {"team_id": "T2", "is_restricted": True},
}


@pytest.mark.parametrize(
    ("settings", "guest", "external", "external_guest", "shared"),
    [
        ({}, GUEST, OUTSIDER, OUTSIDER, SHARED_CHANNEL),
        ({"allow_guests": True}, ANSWER, OUTSIDER, OUTSIDER, SHARED_CHANNEL),
        ({"allow_external": True}, GUEST, ANSWER, GUEST, ANSWER),
        ({"allow_guests": True, "allow_external": True}, ANSWER, ANSWER, ANSWER, ANSWER),
    ],
    ids=["default", "guests", "external", "both"],
)
async def test_outsiders_are_refused_unless_allowed(
    rig: Rig,
    slack: FakeSlack,
    settings: dict[str, bool],
    guest: str,
    external: str,
    external_guest: str,
    shared: str,
) -> None:
    rig.configure(**settings)
    slack.users = PEOPLE
    async with rig.serving():
        threads = [await slack.direct_message("hi", user=user) for user in PEOPLE]
        threads.append(await slack.deliver(slack.event("hi"), is_ext_shared_channel=True))
        said = [text for ts in threads for text in await rig.final_texts(ts)]
    assert said == [ANSWER, guest, guest, external, external, external, external_guest, shared]
    assert len(rig.answerer.asked) == said.count(ANSWER)
