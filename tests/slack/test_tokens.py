import re
from pathlib import Path

import pytest

from bot.errors import SetupError
from bot.settings import Settings
from bot.slack import check_settings, check_tokens
from bot.slack.tokens import SCOPES
from tests.fakes.slack import OUTAGE, RATE_LIMIT, FakeSlack

BOT, APP = FakeSlack.bot_token, FakeSlack.app_token


async def test_good_tokens_are_both_tried(slack: FakeSlack) -> None:
    await check_tokens(BOT, APP, slack.api_url.rstrip("/"))
    assert [method for method, _ in slack.calls] == ["auth.test", "apps.connections.open"]


@pytest.mark.parametrize(
    ("bot_token", "app_token", "cause"),
    [
        (APP, BOT, "swapped"),
        ("xoxp-user", APP, "SLACK_BOT_TOKEN is not a bot token"),
        (f"{BOT}\n", APP, "SLACK_BOT_TOKEN is not a bot token"),
        (BOT, BOT, "SLACK_APP_TOKEN is not an app-level token"),
        ("xoxb-wrong", APP, "refused SLACK_BOT_TOKEN (invalid_auth)"),
        (BOT, "xapp-wrong", "refused SLACK_APP_TOKEN (invalid_auth)"),
    ],
)
async def test_a_wrong_token_is_named_but_not_shown(
    slack: FakeSlack, bot_token: str, app_token: str, cause: str
) -> None:
    with pytest.raises(SetupError, match=re.escape(cause)) as raised:
        await check_tokens(bot_token, app_token, slack.api_url)
    assert not any(part in str(raised.value) for part in (bot_token, app_token, "\n"))


async def test_replicas_that_start_at_once_wait_out_a_rate_limit(slack: FakeSlack) -> None:
    slack.fail("auth.test", RATE_LIMIT)
    slack.fail("apps.connections.open", RATE_LIMIT)
    await check_tokens(BOT, APP, slack.api_url)


async def test_only_a_worker_does_without_a_way_to_receive(slack: FakeSlack) -> None:
    settings = Settings(slack_bot_token=BOT, slack_api_url=slack.api_url)
    await check_settings(settings, receives=False)
    await check_settings(settings.model_copy(update={"slack_signing_secret": "s"}))
    with pytest.raises(SetupError, match=r"SLACK_APP_TOKEN .* is not set"):
        await check_settings(settings)
    with pytest.raises(SetupError, match="SLACK_BOT_TOKEN is not set"):
        await check_settings(Settings(slack_app_token=APP))


async def test_a_missing_scope_is_named(slack: FakeSlack) -> None:
    slack.scopes.remove("users:read")
    with pytest.raises(SetupError, match="lacks users:read"):
        await check_tokens(BOT, APP, slack.api_url)


async def test_an_unreachable_slack_is_reported() -> None:
    async with FakeSlack() as slack:
        slack.fail("auth.test", OUTAGE)
        with pytest.raises(SetupError, match=r"Cannot reach Slack \(HTTP 503\)"):
            await check_tokens(BOT, APP, slack.api_url)
    for url in (slack.api_url, "not a url"):
        with pytest.raises(SetupError, match="Cannot reach Slack"):
            await check_tokens(BOT, APP, url)


def test_the_manifest_asks_for_exactly_the_scopes_in_use() -> None:
    manifest = (Path(__file__).parents[2] / "slack-manifest.yml").read_text()
    assert set(re.findall(r"- (\w+:\w+)", manifest)) == SCOPES
