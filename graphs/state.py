"""The graph's state, and the context that its nodes run in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AIMessage, ToolCall
from langgraph.channels import UntrackedValue

from graphs.answers import Answer, Finding
from graphs.memory import Memory, Waiting
from graphs.planner.planner import Planner
from graphs.policy import OnMistake
from models.background import Model
from tools.queue import Queue


@dataclass(frozen=True)
class Turn:
    """One question, and everything that it may use."""

    id: str
    user: str
    login: str | None
    question: str
    memory: Memory
    queue: Queue
    planner: Planner
    model: Model
    on_mistake: OnMistake


@dataclass(frozen=True)
class Task:
    """One of the supervisor's calls, made concrete for a specialist."""

    call_id: str
    position: int
    specialist: Literal["queue", "diff", "ci"]
    tool_calls: tuple[ToolCall, ...]


@dataclass(frozen=True)
class Result:
    """What came of one of the supervisor's calls."""

    call_id: str
    position: int
    text: str
    """For the model. It holds no titles, bodies, diffs or logs."""
    findings: tuple[Finding, ...]
    fault: Literal["bad_call", "mistake", "bug"] | None = None


@dataclass(frozen=True)
class Round:
    """One step of the supervisor."""

    message: AIMessage
    plan: str
    tasks: tuple[Task, ...]
    goes_on: bool
    """Whether the supervisor wants the results back."""
    by_model: bool = False
    claimed_login: str | None = None
    waiting: Waiting | None = None


class Collected(UntrackedValue[Any]):
    """A list that parallel nodes add to, and that no checkpoint stores."""

    def update(self, values: Sequence[Any]) -> bool:
        earlier = self.get() if self.is_available() else []
        self.value = [*earlier, *(item for value in values for item in value)]
        return bool(values)


class State(TypedDict, total=False):
    thread: dict[str, Any]
    """A `Thread` as plain data. Nothing else is stored, so diffs and logs never are."""
    rounds: Annotated[list[Round], Collected]
    results: Annotated[list[Result], Collected]
    task: Annotated[Task, UntrackedValue]
    answer: Annotated[Answer, UntrackedValue]
