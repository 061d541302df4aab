"""One turn through the graph: its view of the forge, its limits, and its checkpoint."""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager, closing
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from typing import Any, cast

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.errors import GraphRecursionError

from graphs.answering import collect, remember
from graphs.answers import Answer
from graphs.deadline import Deadline
from graphs.faults import fatal, left_out, limit
from graphs.graph import build_graph
from graphs.memory import Memory, Thread, stored_thread
from graphs.planner.planner import Planner
from graphs.policy import Policy
from graphs.state import Crew, State, Turn
from tools.digest import digest
from tools.domain import Repository
from tools.forges import Forge
from tools.names import NameCache
from tools.queue import Queue
from tools.shared import SharedReads
from tools.view import ForgeView

RETRY_WAITS = (0.3, 1.0, 3.0)
NAMES_SECONDS = 10.0


@dataclass(frozen=True)
class Scope:
    """What a channel may see, and the terms that it asks on."""

    repositories: Sequence[Repository]
    default_repos: tuple[str, ...]
    time_zone: tzinfo
    policy: Policy


@dataclass(frozen=True)
class Asking:
    id: str
    thread: str
    text: str
    user: str
    login: str | None
    scope: Scope
    crew: Crew


class Conversation:
    def __init__(
        self,
        forge: Forge,
        planner: Planner,
        embeddings: Embeddings,
        saver: BaseCheckpointSaver[Any],
    ) -> None:
        self.planner = planner
        self._forge = forge
        self._embeddings = embeddings
        self._saver = saver
        self._graph = build_graph().compile(checkpointer=saver)
        self._shared = SharedReads()
        self._names = NameCache()

    async def turn(self, asking: Asking) -> AsyncGenerator[Answer]:
        """Each state of the answer. The caller sees to it that a thread has one turn at a time."""
        started = time.monotonic()
        stored = await stored_thread(self._saver, asking.thread) or Thread()
        async with self._queue(asking.scope, asking.login) as queue:
            turn = Turn(
                id=asking.id,
                user=asking.user,
                login=asking.login,
                question=asking.text,
                memory=stored.memory_for(asking.id),
                queue=queue,
                planner=self.planner,
                crew=asking.crew,
                policy=asking.scope.policy,
                started=started,
            )
            async with aclosing(self._run(turn, asking.thread, stored)) as answers:
                async for each in answers:
                    yield each

    async def digest(self, scope: Scope) -> Answer | None:
        """None if nothing is known to wait on anyone, and nothing is unknown."""
        async with self._queue(scope, None) as queue:
            found, gaps = await digest(queue), left_out(queue.view)
        if failure := fatal(gaps, scope.policy):
            return Answer((failure,))
        return Answer((found, *gaps)) if found.rows or found.undecided or gaps else None

    async def begin_with(self, thread: str, shown: Answer) -> None:
        """Lets the questions in a thread refer to an answer that no question asked for."""
        stored = await stored_thread(self._saver, thread)
        if not (stored and stored.turn_id):
            begun = Thread(after=Memory().after("", shown.findings, {}))
            config = RunnableConfig(configurable={"thread_id": thread})
            await self._graph.aupdate_state(config, {"thread": begun.as_stored()}, "answer")

    @asynccontextmanager
    async def _queue(self, scope: Scope, login: str | None) -> AsyncIterator[Queue]:
        forge, policy, repositories = self._forge, scope.policy, scope.repositories
        # A view of its own: names only help, so a failure here is neither retried nor told.
        with closing(ForgeView(forge, repositories, self._shared)) as view:
            names = await self._names.read(view, min(NAMES_SECONDS, policy.turn_seconds / 2))
        waits = RETRY_WAITS if policy.on_forge_outage == "retry" else ()
        stale_after = timedelta(days=policy.stale_days)
        with closing(ForgeView(forge, repositories, self._shared, waits, scope.time_zone)) as view:
            yield Queue(
                view, names.including(login), self._embeddings, stale_after, scope.default_repos
            )

    async def _run(self, turn: Turn, thread: str, stored: Thread) -> AsyncGenerator[Answer]:
        state, policy = State(rounds=[], results=[]), turn.policy
        config = RunnableConfig(
            configurable={"thread_id": thread}, recursion_limit=policy.recursion_limit
        )
        # A turn only reads, so one that is cut off is simply run again: one checkpoint is enough.
        stream: AsyncIterator[Any] = self._graph.astream(
            State(thread=stored.as_stored()),
            config,
            context=turn,
            stream_mode=["custom", "updates"],
            durability="exit",
        )
        # Not held across a `yield`, where it would cancel the reader instead.
        deadline = Deadline(turn.started + policy.turn_seconds, turn.crew.is_loading)
        reached = None
        try:
            while part := await deadline.within(anext(stream, None)):
                if part[0] == "custom":
                    yield cast(Answer, part[1])
                else:
                    _gather(state, part[1].values())
        except GraphRecursionError:
            reached = limit(policy.recursion_limit, "step")
        except TimeoutError:
            reached = limit(policy.turn_seconds, "second")
        finally:
            await cast(AsyncGenerator[Any], stream).aclose()
        if reached:
            given = state.setdefault("answer", collect(state, turn, reached))
            remembered = State(thread=remember(state, turn, given))
            await self._graph.aupdate_state(config, remembered, "answer")
        await self._saver.aprune([thread])
        yield state["answer"]


def _gather(state: State, updates: Iterable[State]) -> None:
    """Node by node, not step by step: a slow look-up must not cost those beside it."""
    for update in updates:
        state["rounds"] += update.get("rounds", [])
        state["results"] += update.get("results", [])
        if "answer" in update:
            state["answer"] = update["answer"]
