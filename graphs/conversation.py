"""The graph, and one turn through it.

START ─ agent ─ Send ─ queue | diff | ci ─ answer ─ END
          ▲                              │
          └─ a mistake to mend, or more ─┘
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, cast

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, StateGraph

from graphs.answering import answer, collect, remember
from graphs.answers import Answer, Notice
from graphs.memory import Thread
from graphs.planner.planner import Planner
from graphs.policy import Policy
from graphs.specialists.ci import ci_agent
from graphs.specialists.diff import diff_agent
from graphs.specialists.queue import queue_agent
from graphs.state import State, Turn
from graphs.supervisor import agent, onward, to_specialists
from models.background import Model
from tools.domain import Repository
from tools.forges import Forge
from tools.names import NameCache
from tools.queue import Queue
from tools.view import ForgeView, LogCache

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


class Conversation:
    def __init__(
        self,
        *,
        forge: Forge,
        model: Model,
        planner: Planner,
        embeddings: Embeddings,
        saver: BaseCheckpointSaver[Any],
        policy: Policy,
    ) -> None:
        self._forge = forge
        self._model = model
        self._planner = planner
        self._embeddings = embeddings
        self._saver = saver
        self._policy = policy
        self._graph = build_graph().compile(checkpointer=saver)
        self._logs = LogCache()
        self._names = NameCache()

    async def warm_up(self) -> str:
        """Loads the model, and names the one in use. Raises `ModelError`."""
        await self._planner.warm_up(self._model)
        return self._model.name

    async def turn(
        self,
        question: str,
        *,
        turn_id: str,
        thread: str,
        user: str,
        login: str | None,
        repositories: Sequence[Repository],
    ) -> AsyncIterator[Answer]:
        """Each state of the answer. The caller sees to it that a thread has one turn at a time."""
        config = RunnableConfig(
            configurable={"thread_id": thread}, recursion_limit=self._policy.recursion_limit
        )
        stored = (await self._graph.aget_state(config)).values.get("thread", {})
        with closing(ForgeView(self._forge, repositories, self._logs)) as view:
            names = (await self._names.read(view)).including(login)
            turn = Turn(
                id=turn_id,
                user=user,
                login=login,
                question=question,
                memory=Thread.model_validate(stored).memory_for(turn_id),
                queue=Queue(view, names, self._embeddings, self._policy.stale_after),
                planner=self._planner,
                model=self._model,
                on_mistake=self._policy.on_mistake,
            )
            async for state in self._run(turn, config, stored):
                yield state
        await self._saver.aprune([thread])

    async def _run(
        self, turn: Turn, config: RunnableConfig, stored: dict[str, Any]
    ) -> AsyncIterator[Answer]:
        state = State()
        # A turn only reads, so one that is cut off is simply run again: one checkpoint is enough.
        stream = self._graph.astream(
            State(thread=stored),
            config,
            context=turn,
            stream_mode=["custom", "values"],
            durability="exit",
        )
        with suppress(GraphRecursionError):
            async for mode, chunk in stream:
                if mode == "custom":
                    yield cast(Answer, chunk)
                else:
                    state = cast(State, chunk)
        if "answer" in state:
            yield state["answer"]
            return
        limit = self._policy.recursion_limit
        notice = Notice("incomplete", f"Incomplete: I reached my step limit of {limit}.")
        found = collect(state, turn)
        await self._graph.aupdate_state(config, {"thread": remember(state, turn, found)}, "answer")
        yield replace(found, findings=(*found.findings, notice))
