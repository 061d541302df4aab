"""Starting up, the HTTP port, and events over HTTP."""

import asyncio
import json
import socket
import time
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlencode

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families
from slack_sdk.signature import SignatureVerifier

from bot.errors import SetupError
from tests.fakes.slack import PATIENCE, FakeSlack
from tests.slack.rig import Rig, free_port

SECRET = "signing-secret"


@pytest.fixture
async def http(rig: Rig) -> AsyncIterator[aiohttp.ClientSession]:
    rig.configure(port=free_port())
    async with aiohttp.ClientSession(f"http://127.0.0.1:{rig.settings.port}") as session:
        yield session


async def readiness(http: aiohttp.ClientSession, **expected: bool) -> int:
    """The status of /readyz, once its checks stand as expected."""
    async with asyncio.timeout(PATIENCE):
        while True:
            try:
                async with http.get("/readyz") as response:
                    if await response.json() == expected:
                        return response.status
            except aiohttp.ClientConnectionError:
                pass
            await asyncio.sleep(0.02)


async def post(
    http: aiohttp.ClientSession, payload: dict[str, Any], secret: str = SECRET, age: int = 0
) -> tuple[int, str]:
    body, at = json.dumps(payload), str(int(time.time()) - age)
    content_type = "application/json"
    if payload.get("type") == "block_actions":
        body, content_type = urlencode({"payload": body}), "application/x-www-form-urlencoded"
    signature = SignatureVerifier(secret).generate_signature(timestamp=at, body=body)
    headers = {
        "Content-Type": content_type,
        "X-Slack-Request-Timestamp": at,
        "X-Slack-Signature": signature or "",
    }
    async with http.post("/slack/events", data=body, headers=headers) as response:
        return response.status, await response.text()


async def test_questions_are_stored_at_once_and_answered_before_the_model_is_warm(
    rig: Rig, slack: FakeSlack, http: aiohttp.ClientSession
) -> None:
    rig.answerer.may_open.clear()
    async with rig.serving():
        ts = await slack.mention("hi")
        assert (await http.get("/healthz")).status == 200
        rig.answerer.may_open.set()
        assert await rig.final_texts(ts) == ["re: hi"]
        assert await readiness(http, database=True, slack=True, model=False) == 503
        rig.answerer.may_warm.set()
        assert await readiness(http, database=True, slack=True, model=True) == 200


async def test_each_role_is_ready_by_its_own_parts(
    rig: Rig, slack: FakeSlack, http: aiohttp.ClientSession
) -> None:
    rig.answerer.may_warm.set()
    async with rig.serving("worker"):
        assert await readiness(http, database=True, model=True) == 200
    assert not slack.calls_to("apps.connections.open")
    async with rig.serving("intake"):
        assert await readiness(http, database=True, slack=True) == 200
        slack.app_token = "xapp-another"
        await slack.disconnect()
        assert await readiness(http, database=True, slack=False) == 503


async def test_it_is_alive_but_not_ready_without_its_database(
    rig: Rig, http: aiohttp.ClientSession
) -> None:
    async with rig.serving("intake"):
        await readiness(http, database=True, slack=True)
        await rig.store.pool.close()
        assert await readiness(http, database=False, slack=True) == 503
        assert (await http.get("/healthz")).status == 200


async def test_metrics_count_questions_and_replies(
    rig: Rig, slack: FakeSlack, http: aiohttp.ClientSession
) -> None:
    async def scrape() -> list[float]:
        families = text_string_to_metric_families(await (await http.get("/metrics")).text())
        found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
        return [
            found.get(("pulley_questions_total", "accepted"), 0),
            found.get(("pulley_replies_total", "answered"), 0),
            found["pulley_reply_seconds_count",],
        ]

    async with rig.serving():
        await slack.connected()
        before = await scrape()
        await rig.final_texts(await slack.mention("hi"))
        assert await scrape() == [count + 1 for count in before]


async def test_a_busy_port_is_one_line(rig: Rig) -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        rig.configure(port=taken.getsockname()[1])
        with pytest.raises(SetupError, match=r"^Cannot listen on .*in use.*PULLEY_PORT.*$"):
            await rig.replica().run(asyncio.Event())


async def test_a_model_that_cannot_be_had_ends_the_process(
    rig: Rig, monkeypatch: pytest.MonkeyPatch
) -> None:
    async def fail() -> None:
        raise SetupError("no model")

    monkeypatch.setattr(rig.answerer, "warm_up", fail)
    with pytest.raises(SetupError, match="no model"):
        await rig.replica().run(asyncio.Event())


async def test_events_over_http_need_a_fresh_signature(
    rig: Rig, slack: FakeSlack, http: aiohttp.ClientSession, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("bot.serving.EVENTS_PORT", rig.settings.port)
    rig.configure(slack_app_token=None, slack_signing_secret=SECRET, port=None)
    event = slack.event("hi")
    payload = {"type": "event_callback", "team_id": slack.team, "event": event}
    async with rig.serving():
        await readiness(http, database=True, slack=True, model=False)
        assert await post(http, payload, secret="another") == (401, "")
        assert await post(http, payload, age=600) == (401, "")
        assert (await http.post("/slack/events", json=payload)).status == 401
        assert await rig.sql("SELECT id FROM inbox") == []

        _, challenge = await post(http, {"type": "url_verification", "challenge": "abc"})
        assert json.loads(challenge) == {"challenge": "abc"}
        await rig.sql("ALTER TABLE inbox ADD CONSTRAINT broken CHECK (false)")
        assert (await post(http, payload))[0] == 500
        await rig.sql("ALTER TABLE inbox DROP CONSTRAINT broken")
        assert await post(http, payload) == await post(http, payload) == (200, "")
        assert await rig.final_texts(event["ts"]) == ["re: hi"]
    assert not slack.calls_to("apps.connections.open")


async def test_socket_mode_takes_no_events_over_http(
    rig: Rig, slack: FakeSlack, http: aiohttp.ClientSession
) -> None:
    rig.configure(slack_signing_secret=SECRET)
    async with rig.serving():
        await slack.connected()
        assert (await post(http, {}))[0] == 404


async def test_a_button_works_over_http(rig: Rig, http: aiohttp.ClientSession) -> None:
    rig.configure(slack_app_token=None, slack_signing_secret=SECRET)
    press = {
        "type": "block_actions",
        "user": {"id": "U1"},
        "container": {"channel_id": "C1", "message_ts": "1.2", "thread_ts": "1.1"},
        "actions": [{"type": "button", "action_id": "ask-0", "action_ts": "1.3", "value": "a&b"}],
    }
    async with rig.serving():
        await readiness(http, database=True, slack=True, model=False)
        assert [(await post(http, press))[0] for _ in range(2)] == [200, 200]
        assert await rig.final_texts("1.1") == ["re: a&b"]
