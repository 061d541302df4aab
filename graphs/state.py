"""The graph's state, and the context that its nodes run in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AIMessage, ToolCall
from langgraph.channels import UntrackedValue

from graphs.answers import Answer, Fault, Finding, Notice
from graphs.memory import Memory, Waiting
from graphs.planner.planner import Planner
from graphs.policy import Policy
from models.lineup import Lineup
from tools.queue import Queue

Speciality = Literal["queue", "diff", "ci"]


@dataclass(frozen=True)
class Crew:
    """The models that choose the look-ups, and those that read diffs and write prose."""

    planning: Lineup
    reading: Lineup

    def is_loading(self) -> bool:
        return any(model.is_loading for model in (*self.planning.models, *self.reading.models))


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
    crew: Crew
    policy: Policy
    started: float
    """On the monotonic clock."""


@dataclass(frozen=True)
class Task:
    """One of the supervisor's calls, made concrete for a specialist."""

    call_id: str
    position: int
    specialist: Speciality
    tool_calls: tuple[ToolCall, ...]


@dataclass(frozen=True)
class Result:
    """What came of one of the supervisor's calls."""

    call_id: str
    position: int
    text: str
    """For the model. It holds no titles, bodies, diffs or logs."""
    findings: tuple[Finding, ...]
    seconds: float = 0

    @property
    def faults(self) -> set[Fault]:
        return {each.fault for each in self.findings if isinstance(each, Notice) and each.fault}


@dataclass(frozen=True)
class Round:
    """One step of the supervisor."""

    message: AIMessage
    plan: str = ""
    model: str | None = None
    seconds: float = 0
    calls: tuple[ToolCall, ...] = ()
    """The model's valid calls, and those that it overlooked."""
    tasks: tuple[Task, ...] = ()
    goes_on: bool = False
    """Whether the supervisor wants the results back."""
    claimed_login: str | None = None
    waiting: Waiting | None = None

    @property
    def call_ids(self) -> set[str]:
        calls = (*self.message.tool_calls, *self.message.invalid_tool_calls)
        return {call["id"] or "" for call in calls}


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
