"""A served bot for tests: real Bolt and real Postgres around a scripted answerer."""

import asyncio
import socket
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, LiteralString, Self

from bot.messages import Question, Reply
from bot.render.buttons import Button
from bot.render.markup import actions_block
from bot.serving import Replica, Role
from bot.settings import Settings
from bot.slack.pace import Pace
from bot.store import Store
from tests.fakes.slack import PATIENCE, FakeSlack

BRISK = Pace(
    poll=0.03,
    heartbeat=0.1,
    stalled=0.5,
    digest=0.1,
    tidy=0.2,
    first_retry=0.01,
    longest_retry=0.05,
    settle=0.01,
)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def reply(text: str, *, final: bool = True) -> Reply:
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": text}}]
    blocks.append(actions_block([Button("Again", "again")]))
    outcome = "out_of_scope" if text == "re: chatter" else "answered"
    return Reply(final, text, text, blocks, outcome, prs=[], ci={})


class ScriptedAnswerer:
    """Echoes. "fail" raises, "mute" says nothing, and "slow" drafts and awaits `proceed`."""

    def __init__(self) -> None:
        self.asked: list[Question] = []
        self.proceed = asyncio.Event()
        self.is_warm = False
        self.may_open, self.may_warm = asyncio.Event(), asyncio.Event()
        self.may_open.set()
        self._thread_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def open(self, *_: object) -> AsyncIterator[Self]:
        await self.may_open.wait()
        yield self

    async def warm_up(self) -> None:
        await self.may_warm.wait()
        self.is_warm = True

    async def switch_to(self, settings) -> None:
        pass

    async def digest(self, channel, post) -> str:
        await post(reply(f"digest of {channel}"))
        return "answered"

    async def answer(self, question: Question) -> AsyncIterator[Reply]:
        self.asked.append(question)
        async with self._thread_locks[question.thread]:
            if question.text == "fail":
                raise RuntimeError("a bug")
            if question.text == "slow":
                yield reply("draft", final=False)
                await self.proceed.wait()
            if question.text != "mute":
                yield reply(f"re: {question.text}")

    @property
    def texts(self) -> list[str]:
        return [question.text for question in self.asked]


class Rig:
    def __init__(self, slack: FakeSlack, store: Store) -> None:
        self.slack = slack
        self.store = store
        self.answerer = ScriptedAnswerer()
        self.edits = asyncio.Queue()
        self.settings = Settings(
            slack_bot_token=slack.bot_token,
            slack_app_token=slack.app_token,
            slack_api_url=slack.api_url,
            catch_up_hours=0,
        )

    def configure(self, **settings: Any) -> None:
        self.settings = Settings(**self.settings.model_dump(exclude_unset=True) | settings)

    def replica(self, role: Role = "all", **pace: float) -> Replica:
        opener, brisk = self.answerer.open, replace(BRISK, **pace)
        return Replica(self.settings, self.store, role, opener, brisk, self._follow_edits)

    async def _follow_edits(self, switch) -> None:
        while True:
            await switch(await self.edits.get())

    @asynccontextmanager
    async def serving(self, role: Role = "all", **pace: float) -> AsyncIterator[asyncio.Event]:
        stop = asyncio.Event()
        served = asyncio.create_task(self.replica(role, **pace).run(stop))
        try:
            yield stop
        finally:
            stop.set()
            await asyncio.wait_for(served, PATIENCE)

    async def sql(self, query: LiteralString) -> list[dict[str, Any]]:
        async with self.store.pool.connection() as connection:
            cursor = await connection.execute(query)
            return await cursor.fetchall() if cursor.description else []

    async def until_found(self, query: LiteralString) -> None:
        async with asyncio.timeout(PATIENCE):
            while not await self.sql(query):  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    async def emptied(self, table: LiteralString = "procrastinate_jobs") -> None:
        await self.until_found(f"SELECT 1 WHERE NOT EXISTS (SELECT FROM {table})")

    async def final_texts(self, thread_ts: str) -> list[str]:
        """What the bot has said in a thread, once it has nothing left to do."""
        await self.emptied()
        return [message["text"] for message in self.slack.thread(thread_ts)]
