"""Whole turns through the real graph, with each provider's real client."""

import json

import pytest

from tests.models.api_server import Refusal
from tests.models.providers import PROVIDERS, SIGNATURE, connect, reply
from tests.rig import Rig


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_turn_of_several_steps(provider, server, store):
    rig = Rig(store, plans_freely=True)
    rig.models["scripted"] = connect(provider, server.url)
    server.replies = [
        reply(provider, "", ("list", {"colour": "red"})),
        reply(provider, "", ("list", {"ci": ["failed"]})),
        Refusal(429),
        reply(provider, "", ("files", {"pr": "415"}), ("files", {"pr": 412})),
        reply(provider, "Done."),
    ]
    answer = await rig.ask("which are red, and what do they touch?")
    assert answer.outcome == "answered"
    assert "#415" in answer.text and "#412" in answer.text
    assert len(server.bodies) == 5
    last = server.bodies[-1]
    conversation = json.dumps(last.get("contents") or last["messages"][1:])
    assert all(part in conversation for part in ("not colour", "#415 by", "#412 by"))
    assert conversation.count(SIGNATURE) == 3 * (provider == "google_genai")
