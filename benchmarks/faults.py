"""Counts lost, doubled and misordered replies while processes, Postgres and Slack fail.

    python -m benchmarks.faults [--threads 100] [--kills 30] [--restarts 3] [--seed 1]

The replicas are real `pulley serve` processes but for the assistant, which is scripted.
"""

import argparse
import asyncio
import json
import logging
import os
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from bot.messages import Question, Reply
from bot.serving import serve
from bot.settings import Settings
from bot.slack.pace import DEFAULT_PACE, Pace
from bot.slack.responder import APOLOGY
from bot.store.embedded import EmbeddedPostgres
from tests.fakes.slack import LOST_RESPONSE, OUTAGE, RATE_LIMIT, FakeSlack, Fault, Json, until

REPLICAS = 3
OPEN_THREADS = 20
PATIENCE = 240
FAULTS = {"429": RATE_LIMIT, "503": OUTAGE, "lost response": LOST_RESPONSE}
FAULT_RATE = 0.03
POISON = "poison"


@dataclass(frozen=True)
class Plan:
    threads: int = 100
    questions: int = 10
    """In each thread."""
    kills: int = 30
    restarts: int = 3
    seed: int = 1


class Scripted:
    """Drafts, takes a moment and echoes. One question kills its process."""

    is_warm = True

    @asynccontextmanager
    async def open(self, *_: object) -> AsyncIterator[Self]:
        yield self

    async def warm_up(self) -> None:
        pass

    async def switch_to(self, settings: Settings) -> None:
        pass

    async def answer(self, question: Question) -> AsyncIterator[Reply]:
        if question.text == POISON:
            os.kill(os.getpid(), signal.SIGKILL)
        for final, text in ((False, f"draft: {question.text}"), (True, f"re: {question.text}")):
            await asyncio.sleep(random.Random(text).uniform(0, 0.2))
            yield Reply(final, text, text, [], "answered", [], {})


class Fleet:
    """Replicas that are started again whenever they die."""

    def __init__(self, slack: FakeSlack, database_url: str, pace: Pace, log: Path) -> None:
        settings = {
            "database_url": database_url,
            "slack_api_url": slack.api_url,
            "slack_bot_token": slack.bot_token,
            "slack_app_token": slack.app_token,
        }
        self._description = json.dumps([settings, asdict(pace)])
        self._log = log
        self.processes: dict[int, asyncio.subprocess.Process] = {}
        self.exits: Counter[int] = Counter()

    @asynccontextmanager
    async def running(self, replicas: int) -> AsyncIterator[Self]:
        keepers = [asyncio.create_task(self._keep(slot)) for slot in range(replicas)]
        try:
            yield self
        finally:
            for keeper in keepers:
                keeper.cancel()
            await asyncio.gather(*keepers, return_exceptions=True)

    async def _keep(self, slot: int) -> None:
        command = [sys.executable, "-m", "benchmarks.faults", "--replica", self._description]
        while True:
            with self._log.open("ab") as log:
                process = self.processes[slot] = await asyncio.create_subprocess_exec(
                    *command, cwd=Path(__file__).parents[1], stderr=log
                )
            try:
                status = await process.wait()
                self.exits[status] += 1
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()


class StormySlack(FakeSlack):
    def __init__(self, chance: random.Random) -> None:
        super().__init__()
        self.page_size = 200
        self.injected: Counter[str] = Counter()
        self._chance = chance

    async def _next_fault(self, method: str) -> Fault | None:
        # Slow enough that a kill can fall between a request and its effect.
        await asyncio.sleep(self._chance.uniform(0, 0.05))
        if method.startswith(("auth.", "apps.")) or self._chance.random() > 3 * FAULT_RATE:
            return None
        name = self._chance.choice(list(FAULTS))
        self.injected[name] += 1
        return FAULTS[name]

    async def insist(self, event: Json) -> None:
        """Delivers to any replica until one acknowledges, and now and then once more."""
        while True:
            await self.connected(PATIENCE)
            self._chance.shuffle(self.sockets)
            with suppress(TimeoutError, ConnectionError):
                await asyncio.wait_for(self.deliver(event), 3)
                if self._chance.random() > FAULT_RATE:
                    return
            self.injected["redelivery"] += 1

    async def drop_a_socket(self) -> None:
        await self.connected(PATIENCE)
        await self._chance.choice(self.sockets).close()
        self.injected["dropped socket"] += 1


async def converse(slack: StormySlack, number: int, plan: Plan) -> list[Json]:
    """Asks each question once the last is acknowledged, without waiting for its answer."""
    asked: list[Json] = []
    for turn in range(plan.questions):
        place = {"thread_ts": asked[0]["ts"]} if asked else {}
        text = f"<@{slack.bot_user}> {number}/{turn}"
        asked.append(slack.event(text, user=f"U{number}", channel=f"C{number % 5}", **place))
        await slack.insist(asked[-1])
    with suppress(TimeoutError):
        await until(lambda: _settled(slack.thread(asked[0]["ts"])) >= len(asked), PATIENCE)
    return asked


async def wreak(
    slack: StormySlack, fleet: Fleet, postgres: EmbeddedPostgres, home: Path, plan: Plan
) -> None:
    """Spreads the blows over the answers, so that each falls while there is work."""
    chance = random.Random(plan.seed)
    blows = ["kill"] * plan.kills + ["restart"] * plan.restarts + ["drop"] * (plan.kills // 3)
    chance.shuffle(blows)
    for index, blow in enumerate(blows, 1):
        due = 0.9 * plan.threads * plan.questions * index / len(blows)
        await until(lambda due=due: _settled(slack.messages) >= due, PATIENCE)  # type: ignore[misc]
        # With every replica connected, the victim is at work and not still starting.
        await until(lambda: len(slack.sockets) == REPLICAS, PATIENCE)
        if blow == "kill":
            victim = fleet.processes[chance.randrange(REPLICAS)]
            victim.kill()
            await victim.wait()
            await asyncio.sleep(0.05)
        elif blow == "drop":
            await slack.drop_a_socket()
        else:
            pid = (home / "postgres/data/postmaster.pid").read_text().split()[0]
            # A crash first, then a clean stop, in turn.
            crash = slack.injected["postgres restart"] % 2 == 0
            os.kill(int(pid), signal.SIGKILL if crash else signal.SIGINT)
            await asyncio.sleep(1)
            await asyncio.to_thread(postgres.ensure_running)
            slack.injected["postgres restart"] += 1
        slack.injected["blows after the last answer"] += (
            _settled(slack.messages) >= plan.threads * plan.questions
        )


def _settled(messages: list[Json]) -> int:
    return sum(not message["text"].startswith("draft") for message in messages)


def tally(slack: FakeSlack, threads: list[list[Json]]) -> dict[str, int]:
    """By the text of the replies alone, which owes nothing to Pulley's own book-keeping."""
    counts = dict.fromkeys(("questions", "lost", "doubled", "out of order", "apologies"), 0)
    for asked in threads:
        questions = [event["text"].split()[-1] for event in asked]
        texts = [message["text"] for message in slack.thread(asked[0]["ts"])]
        about = [text.split()[-1] for text in texts if text != APOLOGY]
        order = [questions.index(question) for question in about]
        counts["questions"] += len(questions)
        counts["lost"] += sum(f"re: {question}" not in texts for question in questions)
        counts["doubled"] += len(about) - len(set(about))
        counts["out of order"] += sum(n < max(order[: i + 1]) for i, n in enumerate(order))
        counts["apologies"] += texts.count(APOLOGY)
    return counts


async def run(plan: Plan, home: Path, pace: Pace = DEFAULT_PACE) -> dict[str, int]:
    room = asyncio.Semaphore(OPEN_THREADS)

    async def take_turns(number: int) -> list[Json]:
        async with room:
            return await converse(slack, number, plan)

    with EmbeddedPostgres(home) as postgres:
        async with (
            StormySlack(random.Random(plan.seed)) as slack,
            Fleet(slack, postgres.url(), pace, home / "replicas.log").running(REPLICAS) as fleet,
            asyncio.TaskGroup() as group,
        ):
            started = time.monotonic()
            talks = [group.create_task(take_turns(number)) for number in range(plan.threads)]
            await wreak(slack, fleet, postgres, home, plan)
            threads = await asyncio.gather(*talks)
            seconds = round(time.monotonic() - started)
            await asyncio.sleep(pace.stalled + 2 * pace.settle)  # a double would come late
            kills = fleet.exits.pop(-signal.SIGKILL, 0)
            exits = {"kill -9": kills, "other exits": fleet.exits.total(), "seconds": seconds}
            return tally(slack, threads) | exits | dict(sorted(slack.injected.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in asdict(Plan()).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--home", type=Path, help="keep the database and the logs here")
    parser.add_argument("--replica", help=argparse.SUPPRESS)
    options = vars(parser.parse_args())
    if replica := options.pop("replica"):
        logging.basicConfig(format="%(asctime)s %(process)d %(name)s %(message)s")
        settings, pace = json.loads(replica)
        return asyncio.run(serve(Settings(**settings), "all", Scripted().open, Pace(**pace)))
    logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)  # killed clients
    with TemporaryDirectory() as temporary:
        home = options.pop("home") or Path(temporary)
        counts = asyncio.run(run(Plan(**options), home))
    for name, count in counts.items():
        print(f"{name:28} {count}")
    return int(any(counts[name] for name in ("lost", "doubled", "out of order")))


if __name__ == "__main__":
    sys.exit(main())
