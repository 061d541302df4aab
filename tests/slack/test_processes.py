"""Whole processes: killed, terminated, and started by the real command."""

import asyncio
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.faults import POISON, Fleet, Plan, run, tally
from bot.slack.responder import APOLOGY, MAX_FAILURES
from tests.fakes.slack import FakeSlack
from tests.slack.rig import BRISK

PULLEY = Path(sys.executable).with_name("pulley")
PATIENCE = 120


async def test_a_short_fault_run_loses_doubles_and_misorders_nothing(tmp_path: Path) -> None:
    plan = Plan(threads=12, questions=6, kills=3, restarts=1, seed=1)
    counts = await run(plan, tmp_path, replace(BRISK, poll=0.1, heartbeat=0.3, settle=0.5))
    assert (counts["questions"], counts["kill -9"], counts["postgres restart"]) == (72, 3, 1)
    assert (counts["lost"], counts["doubled"], counts["out of order"]) == (0, 0, 0)


def test_the_fault_run_would_notice() -> None:
    slack = FakeSlack()
    asked = [slack.event(text) for text in "abcd"]
    for text in ("re: b", "re: a", "re: c", "re: c", "draft: d"):
        slack.messages.append({"thread_ts": asked[0]["ts"], "text": text})
    counts = tally(slack, [asked])
    assert (counts["lost"], counts["doubled"], counts["out of order"]) == (1, 1, 1)


async def test_a_question_that_kills_five_processes_gets_an_apology(
    slack: FakeSlack, database_url: str, tmp_path: Path
) -> None:
    poisoned = slack.mention_unheard(POISON)
    slack.mention_unheard("next", thread_ts=poisoned)
    beside = slack.mention_unheard("beside")
    async with Fleet(slack, database_url, BRISK, tmp_path / "log").running(1) as fleet:
        replies = await slack.replies(poisoned, 2, containing="re: next", patience=PATIENCE)
        await slack.replies(beside, containing="re: beside")
    assert [reply["text"] for reply in replies] == [APOLOGY, "re: next"]
    assert fleet.exits == {-signal.SIGKILL: MAX_FAILURES}


async def pulley_serve(
    slack: FakeSlack, database_url: str, folder: Path, *arguments: str, **variables: str
) -> asyncio.subprocess.Process:
    variables |= {
        "PATH": os.defpath,
        "PULLEY_DATA_DIR": str(folder),
        "PULLEY_DATABASE_URL": database_url,
        "SLACK_API_URL": slack.api_url,
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_APP_TOKEN": slack.app_token,
    }
    return await asyncio.create_subprocess_exec(
        PULLEY, "serve", *arguments, cwd=folder, env=variables, stderr=asyncio.subprocess.PIPE
    )


async def test_intake_imports_no_torch_and_leaves_quietly_on_sigterm(
    slack: FakeSlack, database_url: str, tmp_path: Path
) -> None:
    process = await pulley_serve(
        slack, database_url, tmp_path, "--role=intake", PYTHONPROFILEIMPORTTIME="1"
    )
    output = asyncio.create_task(process.communicate())
    try:
        await slack.mention("hi")
    finally:
        process.terminate()
        _, log = await output
    imported = {line.rpartition("|")[2].strip() for line in log.decode().splitlines()}
    assert "bot.serving" in imported
    assert not imported & {"torch", "transformers", "bot.app"}
    assert process.returncode == 0
    assert b"Traceback" not in log
