"""`pulley serve` under load, through fakes of Slack and GitHub: `python -m benchmarks.load`.

Linux only. The model and database are those of the settings. Start Pulley once before.
"""

import asyncio
import copy
import json
import os
import random
import re
import statistics
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

from bot.configuration import load_settings
from bot.exam import read_exam
from bot.settings import SAMPLE_DIR
from bot.slack.inbox import Inbox
from bot.store import open_store
from tests.fakes.github import FakeGitHub
from tests.fakes.slack import FakeSlack, until

PULLEY = Path(sys.executable).with_name("pulley")
BURST = 100
FORGE_SECONDS = 0.1
LISTS = ("what is open?", "which PRs are failing?", "what is ready to merge?", "what's stuck?")


def queue_of(size: int) -> dict:
    queue = json.loads((SAMPLE_DIR / "queue.json").read_text())
    pulls = queue["repos"][0]["pull_requests"]
    opened = [pull for pull in pulls if pull["state"] == "open"]
    for index in range(size - len(opened)):
        pull = copy.deepcopy(opened[index % len(opened)])
        pulls.append(pull | {"number": 1000 + index, "head_sha": f"{index:040x}"})
    return queue


class Served:
    def __init__(self, slack: FakeSlack, github: FakeGitHub, inbox: Inbox) -> None:
        self.slack, self.github, self.inbox = slack, github, inbox
        self.started = time.perf_counter()
        self.pid = 0
        self.connected = self.warm = 0.0
        self.acks: list[float] = []

    async def ask(self, text: str, **fields: str) -> tuple[float, dict]:
        """The seconds to the first state of the reply, and that message as it comes to stand."""
        start = time.perf_counter()
        thread = await self.slack.mention(text, **fields)
        self.acks.append(time.perf_counter() - start)
        while not (replies := self.slack.thread(thread)):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return time.perf_counter() - start, replies[0]

    async def unfinished(self) -> int:
        return (await self.inbox.backlog())[0]

    async def settled(self) -> None:
        while await self.unfinished():  # noqa: ASYNC110
            await asyncio.sleep(0.2)

    def gigabytes(self, kind: str) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(rf"{kind}:\s+(\d+)", status)[1]) * 1024 / 1e9


@asynccontextmanager
async def serving(queue: dict, latency: float) -> AsyncIterator[Served]:
    settings = load_settings()
    async with (
        open_store(settings.database_url, settings.data_dir) as store,
        FakeSlack() as slack,
        FakeGitHub(queue) as github,
    ):
        github.latency = latency
        variables = {
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "SLACK_API_URL": slack.api_url,
            "GITHUB_API_URL": github.url,
            "GITHUB_TOKEN": github.token,
            "PULLEY_REPOS": queue["repos"][0]["name"],
            "PULLEY_CATCH_UP_HOURS": "0",
            "PULLEY_PEOPLE": "U1=mlee",
            "PULLEY_QUESTIONS_PER_MINUTE": "1000",
        }
        served = Served(slack, github, Inbox(store.pool))
        process = await asyncio.create_subprocess_exec(
            PULLEY, "serve", env=os.environ | variables, stderr=PIPE
        )
        try:
            await slack.connected()
            served.pid, served.connected = process.pid, time.perf_counter() - served.started
            await process.stderr.readuntil(b"The model is ready")
            served.warm = time.perf_counter() - served.started
            log = asyncio.create_task(process.stderr.read())
            yield served
        finally:
            process.terminate()
            await process.wait()
        print(*re.findall(r".*(?:ERROR|WARNING).*", (await log).decode()), sep="\n", end="")


def spread(seconds: list[float], share: float = 0.95) -> str:
    slow = sorted(seconds)[int(share * (len(seconds) - 1))]
    return f"median {statistics.median(seconds):.3f} s, {share:.0%} within {slow:.3f} s"


async def burst() -> None:
    questions = [thread.turns[0].q for thread in read_exam(SAMPLE_DIR / "questions.jsonl")]
    questions = random.Random(0).sample(questions, BURST)
    async with serving(queue_of(0), latency=0) as bot:
        print(f"Slack connected in {bot.connected:.1f} s, the model warm in {bot.warm:.1f} s")
        alone = []
        for question in questions[:40]:
            alone.append((await bot.ask(question))[0])
            await bot.settled()
        print(f"One at a time, to the facts: {spread(alone)}")

        bot.acks.clear()
        asking = asyncio.gather(*map(bot.ask, questions))
        await until(lambda: len(bot.acks) == BURST)
        at_once, bot.acks = bot.acks, []
        await asyncio.sleep(20)  # By now only the model's questions are left.
        while await bot.unfinished():
            await bot.ask("is 412 green?")
            await asyncio.sleep(0.3)
        results = await asking
        plain = [seconds for seconds, reply in results if "Model:" not in reply["text"]]
        failed = sum(bool(re.search("Incomplete|Sorry|my side", r["text"])) for _, r in results)
        last = max(seconds for seconds, _ in results)
        print(f"A burst of {BURST}: {failed} failed; the last facts after {last:.1f} s")
        print(f"  {len(plain)} needed no model: {spread(plain, 1)}")
        print(f"  its own acks: {spread(at_once, 0.99)}")
        print(f"  {len(bot.acks)} more acks while the model worked: {spread(bot.acks, 0.99)}")
        print(f"Memory: {bot.gigabytes('VmRSS'):.2f} GB, at most {bot.gigabytes('VmHWM'):.2f} GB")


async def large_queue(size: int) -> None:
    async with serving(queue_of(size), FORGE_SECONDS) as bot:
        for state in ("cold", "warm"):
            before = len(bot.github.calls)
            seconds = [f"{(await bot.ask(question))[0]:.2f}" for question in LISTS]
            requests = len(bot.github.calls) - before
            print(f"Queue of {size}, {state}: {', '.join(seconds)} s; {requests} requests")


async def main() -> None:
    start = time.perf_counter()
    await (await asyncio.create_subprocess_exec(PULLEY, "--help", stdout=DEVNULL)).wait()
    print(f"pulley --help: {time.perf_counter() - start:.2f} s")
    await burst()
    for size in (50, 500):
        await large_queue(size)


if __name__ == "__main__":
    asyncio.run(main())
