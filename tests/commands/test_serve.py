"""`pulley serve` as a process: fakes of Slack and GitHub, real Postgres and a real small model."""

import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.settings import SAMPLE_DIR
from tests.fakes.github import FakeGitHub
from tests.fakes.slack import FakeSlack, until
from tests.forges.builders import check
from tests.graphs.world import pull, repo

PATIENCE = 120
COMMON = "shortcut = false\nquestions_per_minute = 1000\n" + "".join(
    f"[profiles.{name}]\nmodel = 'hf:HuggingFaceTB/SmolLM2-135M-Instruct'\n"
    for name in ("old", "new")
)


@pytest.fixture
async def slack(pulley):
    async with FakeSlack() as fake:
        pulley.environment |= {
            "SLACK_BOT_TOKEN": fake.bot_token,
            "SLACK_APP_TOKEN": fake.app_token,
            "SLACK_API_URL": fake.api_url,
        }
        yield fake


@pytest.fixture
def queue():
    return json.loads((SAMPLE_DIR / "queue.json").read_text())


def reading(github):
    return {
        "PULLEY_REPOS": "parcelbox/relay",
        "GITHUB_API_URL": github.url,
        "GITHUB_TOKEN": github.token,
    }


@pytest.fixture
async def tracing_service():
    async def record(request):
        server.requests.append(request.path)
        return web.json_response({})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", record)
    async with TestServer(app) as server:
        server.requests = []
        yield server


async def test_a_thread_survives_a_restart(pulley, slack, queue, tracing_service):
    async with FakeGitHub(queue) as github:
        variables = reading(github) | {
            "PULLEY_MODEL": "smollm2-135m",
            "PULLEY_SHORTCUT": "false",
            "PULLEY_LOG_LEVEL": "debug",
            "LANGSMITH_TRACING": "true",
            "LANGSMITH_API_KEY": "key",
            "LANGSMITH_ENDPOINT": str(tracing_service.make_url("")),
        }
        async with pulley.serving(**variables) as process:
            await slack.connected(PATIENCE)
            thread = await slack.mention("Did CI pass on #415?")
            [first] = await slack.replies(thread, 1, patience=PATIENCE)
            process.terminate()
            assert await process.wait() == 0
        async with pulley.serving(**variables):
            await slack.connected(PATIENCE)
            await slack.mention("which file does it change?", thread_ts=thread)
            _, second = await slack.replies(thread, 2, patience=PATIENCE)

    assert "CI failed" in first["text"]
    assert "test_default_timeout" in first["text"]
    assert "client/http.py" in second["text"]
    assert "Model: smollm2-135m" in second["text"]
    assert tracing_service.requests == []
    log = (pulley.folder / "serve.log").read_text()
    assert not any(secret in log for secret in (github.token, slack.bot_token, slack.app_token))


async def test_a_teams_morning(pulley, slack):
    """Two repositories and a missing one, a digest, its thread, buttons and follow-ups."""
    red = [check("tests", "failed", log="FAILED tests/test_cart.py::test_total - assert 3 == 4")]
    edit = {"path": "cart.py", "patch": "@@ -1 +1 @@\n-total = x\n+total = round(x)"}
    api = [pull(7, requested_reviewers=["bo"]), pull(9, author="renovate[bot]")]
    shop = [pull(7, author="bo", checks=red, files=[edit], created_at="2026-03-04T00:00:00Z")]
    (pulley.folder / "pulley.toml").write_text(
        "model = 'smollm2-135m'\n[people]\nU1 = 'bo'\n[channel.C2]\ndefault_repos = 'shop'\n"
        "[channel.C1]\nfollow_ups = true\ntime_zone = 'Asia/Tokyo'\ndigest_days = 'daily'\n"
        f"digest_at = '{datetime.now(ZoneInfo('Asia/Tokyo')):%H:%M}'"
    )

    async def reply(count, thread):
        return (await slack.replies(thread, count, patience=PATIENCE))[-1]

    async with (
        FakeGitHub({"repos": [repo("o/api", *api), repo("o/shop", *shop)]}) as github,
        pulley.serving(**reading(github) | {"PULLEY_REPOS": "o/api, o/shop, o/gone"}),
    ):
        await slack.connected(PATIENCE)
        mine = await slack.mention("what needs my attention?")
        await until(lambda: slack.reactions, PATIENCE)  # The assistant is still opening.
        attention = (await reply(1, mine))["text"]
        assert re.search("(?s)api#7.*bo to review.*shop#7.*bo to fix CI", attention)
        assert "This leaves out o/gone" in attention

        digest = await reply(1, None)
        assert "1 pull request by bots" in digest["text"]
        await slack.mention("why did the second one fail?", thread_ts=digest["ts"])
        why = await reply(1, digest["ts"])
        assert "test_total" in why["text"]
        await slack.say("which files does it change?", thread_ts=digest["ts"])
        assert "cart.py" in (await reply(2, digest["ts"]))["text"]
        await slack.press(why, "Can it be merged?")
        assert "Blocked" in (await reply(3, digest["ts"]))["text"]

        unclear = await slack.mention("did CI pass on #7?")
        await slack.press(await reply(1, unclear), "shop#7")
        assert "test_total" in (await reply(2, unclear))["text"]
        at_home = await slack.mention("did CI pass on #7?", channel="C2")
        assert "test_total" in (await reply(1, at_home))["text"]
        await until(lambda: not slack.reactions)
    assert len(slack.thread(None)) == 1


async def test_models_switch_under_questions_in_flight_and_none_is_lost(pulley, slack):
    settings = pulley.folder / "pulley.toml"
    settings.write_text(f"model = 'old'\n{COMMON}")
    async with pulley.serving():
        await pulley.logged("The model in use is old")
        settings.write_text(f"model = 'hf:./no/such/folder'\n{COMMON}")
        await pulley.logged("The settings stay as they were")
        thread = await slack.mention("Did CI pass on #415?")
        await slack.replies(thread, 1, patience=PATIENCE)

        settings.write_text(f"model = 'new'\n{COMMON}")
        texts = []
        while not any("Model: new" in text for text in texts[-1:]):
            assert len(texts) < 500
            for _ in range(3):
                await slack.mention("Did CI pass on it?", thread_ts=thread)
            replies = await slack.replies(thread, (len(texts) or 1) + 3, patience=PATIENCE)
            texts = [reply["text"] for reply in replies]

    assert all("#415" in text and "CI failed" in text for text in texts)
    models = [text.rpartition("Model: ")[2] for text in texts]
    assert models[0] == "old"
    assert models == sorted(models, reverse=True)


async def test_a_private_repository_needs_its_channels_named(pulley, slack, queue):
    queue["repos"][0]["private"] = True
    async with FakeGitHub(queue) as github:
        status, _, err = await pulley.run("serve", **reading(github), PULLEY_MODEL="smollm2-135m")
    assert status == 2
    assert "parcelbox/relay is private: set PULLEY_CHANNELS" in err
