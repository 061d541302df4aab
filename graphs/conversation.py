"""The graph, and one turn through it.

START ─ agent ─ Send ─ queue | diff | ci ─ answer ─ END
          ▲                              │
          └─ a mistake to mend, or more ─┘
"""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, StateGraph

from graphs.answering import answer, collect, remember
from graphs.answers import Answer
from graphs.deadline import Deadline
from graphs.faults import limit
from graphs.memory import Thread, stored_thread
from graphs.planner.planner import Planner
from graphs.policy import Policy
from graphs.specialists.ci import ci_agent
from graphs.specialists.diff import diff_agent
from graphs.specialists.queue import queue_agent
from graphs.state import Crew, State, Turn
from graphs.supervisor import agent, onward, to_specialists
from tools.domain import Repository
from tools.forges import Forge
from tools.names import NameCache
from tools.queue import Queue
from tools.shared import SharedReads
from tools.view import ForgeView

RETRY_WAITS = (0.3, 1.0, 3.0)
SPECIALISTS = {"queue": queue_agent, "diff": diff_agent, "ci": ci_agent}


def build_graph() -> StateGraph[State, Turn]:
    graph = StateGraph(State, context_schema=Turn)
    graph.add_node("agent", agent)
    graph.add_node("answer", answer)
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", to_specialists, [*SPECIALISTS, "agent", "answer"])
    for name, specialist in SPECIALISTS.items():
        graph.add_node(name, specialist)
        graph.add_conditional_edges(name, onward, ["agent", "answer"])
    graph.add_edge("answer", END)
    return graph


@dataclass(frozen=True)
class Asking:
    """A question, who asks it, and what it may see and use."""

    id: str
    thread: str
    text: str
    user: str
    login: str | None
    repositories: Sequence[Repository]
    crew: Crew
    policy: Policy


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
        started, policy = time.monotonic(), asking.policy
        stored = await stored_thread(self._saver, asking.thread) or Thread()
        waits = RETRY_WAITS if policy.on_forge_outage == "retry" else ()
        with closing(ForgeView(self._forge, asking.repositories, self._shared, waits)) as view:
            names = await self._names.read(view, patience=policy.turn_seconds / 2)
            stale_after = timedelta(days=policy.stale_days)
            turn = Turn(
                id=asking.id,
                user=asking.user,
                login=asking.login,
                question=asking.text,
                memory=stored.memory_for(asking.id),
                queue=Queue(view, names.including(asking.login), self._embeddings, stale_after),
                planner=self.planner,
                crew=asking.crew,
                policy=policy,
                started=started,
            )
            async with aclosing(self._run(turn, asking.thread, stored)) as answers:
                async for each in answers:
                    yield each

    async def _run(self, turn: Turn, thread: str, stored: Thread) -> AsyncGenerator[Answer]:
        state, policy = State(rounds=[], results=[]), turn.policy
        config = RunnableConfig(
            configurable={"thread_id": thread}, recursion_limit=policy.recursion_limit
        )
        # A turn only reads, so one that is cut off is simply run again: one checkpoint is enough.
        stream: AsyncIterator[Any] = self._graph.astream(
            State(thread=stored.model_dump(mode="json")),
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
