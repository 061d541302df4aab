"""A served bot for tests: real Bolt and real Postgres around a scripted answerer."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, LiteralString

from bot.messages import Question, Reply
from bot.slack import serve
from bot.slack.pace import Pace
from bot.store import Store
from tests.fakes.slack import PATIENCE, FakeSlack

BRISK = Pace(poll=0.03, heartbeat=0.1, first_retry=0.01, longest_retry=0.05, settle=0.01)


def reply(text: str, *, final: bool = True) -> Reply:
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": text}}]
    return Reply(final, text, text, blocks, outcome="answered", prs=[], ci={})


class ScriptedAnswerer:
    """Echoes. "fail" raises, "mute" says nothing, and "slow" drafts and awaits `proceed`."""

    def __init__(self) -> None:
        self.asked: list[Question] = []
        self.proceed = asyncio.Event()
        self._thread_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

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

    @asynccontextmanager
    async def serving(self, **pace: float) -> AsyncIterator[asyncio.Event]:
        stop = asyncio.Event()
        served = asyncio.create_task(
            serve(
                answerer=self.answerer,
                store=self.store,
                login_of=self.store.people.login,
                bot_token=self.slack.bot_token,
                app_token=self.slack.app_token,
                api_url=self.slack.api_url,
                stop=stop,
                pace=replace(BRISK, **pace),
            )
        )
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
