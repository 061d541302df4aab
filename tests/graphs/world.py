"""Small queues, a forge that can misbehave, and a look into the database."""

import asyncio
from collections import Counter

from langchain_core.messages import AIMessage, ToolMessage

from bot.settings import SAMPLE_DIR
from graphs.memory import stored_thread
from models.calls import new_call
from tools.forges.snapshot import SnapshotForge

CHECKPOINT_TABLES = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")


def pull(number, **fields):
    usual = {"title": f"Change {number}", "author": "ana", "created_at": "2026-03-01T00:00:00Z"}
    return {"number": number, **usual, **fields}


def file(path, *added):
    lines = [f"@@ -0,0 +1,{len(added)} @@", *(f"+{line}" for line in added)]
    return {"path": path, "patch": "\n".join(lines)}


def repo(name, *pulls, **fields):
    return {"name": name, "pull_requests": list(pulls), **fields}


def forge_of(*repos):
    return SnapshotForge.parse({"now": "2026-03-05T00:00:00Z", "repos": list(repos)})


class Faulty:
    """A forge whose `method` first raises `fault`, or awaits it, for as many `times` as given."""

    def __init__(self, method, fault, times=float("inf"), forge=None):
        self._forge = forge or SnapshotForge.load(SAMPLE_DIR / "queue.json")
        self._method, self._fault, self.times = method, fault, times
        self.calls = Counter()

    def __getattr__(self, name):
        real = getattr(self._forge, name)

        async def faulty(*arguments):
            self.calls[name] += 1
            if self.calls[name] <= self.times:
                if isinstance(self._fault, Exception):
                    raise self._fault
                await self._fault()
            return await real(*arguments)

        return faulty if name == self._method else real


class Hang:
    """Never returns, and notes that it was begun and that it was cancelled."""

    def __init__(self):
        self.begun = asyncio.Event()
        self.cancelled = False

    async def __call__(self):
        self.begun.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            self.cancelled = True
            raise


def raw_call(name, **arguments):
    """A call that no grammar has checked."""
    return AIMessage("", tool_calls=[new_call(name, **arguments)])


def numbers(reply):
    return [int(ref.rpartition("#")[2]) for ref in reply.prs]


def results_in(request):
    return [message for message in request.messages if isinstance(message, ToolMessage)]


async def memory_of(store, thread="t"):
    return (await stored_thread(store.saver, thread)).after


async def stored_rows(store):
    """Every row of every checkpoint table, as bytes."""
    found = []
    async with store.pool.connection() as connection:
        for table in CHECKPOINT_TABLES:
            for row in await (await connection.execute(f"SELECT * FROM {table}")).fetchall():
                values = row.values() if isinstance(row, dict) else row
                found.append(b" ".join(v if type(v) is bytes else str(v).encode() for v in values))
    return found


async def still_answers(bot, **asked):
    reply = await bot.ask("is 412 green?", "ci(412)", **asked)
    return (reply.outcome, reply.ci) == ("answered", {"parcelbox/relay#412": "passed"})
