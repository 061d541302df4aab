"""The shape that every specialist has: the obvious look-ups first, then agent ⇄ tools."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command

from graphs.answers import Choice, Finding, Notice
from graphs.faults import bug
from graphs.state import Result, State, Turn
from tools.domain import PullRequest
from tools.errors import Ambiguous, ForgeError, Mistake

Found = tuple[str, Sequence[Finding]]
"""What a tool returns: short text for the model, and findings for the renderer."""

ReadFurther = Callable[[Sequence[AnyMessage], Turn], Awaitable[AIMessage | None]]


class Desk(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class Specialist:
    """A node of the main graph. Without `read_further`, it never asks the model."""

    def __init__(self, tools: Sequence[BaseTool], read_further: ReadFurther | None = None) -> None:
        self._read_further = read_further
        graph = StateGraph(Desk, context_schema=Turn)
        graph.add_node("tools", ToolNode(tools, handle_tool_errors=False, awrap_tool_call=_guarded))
        graph.add_node("agent", self._agent)
        graph.add_edge(START, "tools")
        graph.add_edge("tools", "agent")
        graph.add_conditional_edges("agent", _next_step, ["tools", END])
        self._graph = graph.compile(checkpointer=False)

    async def __call__(self, state: State, runtime: Runtime[Turn]) -> State:
        task, turn, start = state["task"], runtime.context, time.perf_counter()
        desk = await self._graph.ainvoke(
            {"messages": [AIMessage("", tool_calls=list(task.tool_calls))]},
            {"recursion_limit": 2 * turn.policy.specialist_steps + 1},
            context=turn,
        )
        answers = [message for message in desk["messages"] if isinstance(message, ToolMessage)]
        text, findings = "\n".join(each.text for each in answers), tuple(latest_findings(answers))
        seconds = time.perf_counter() - start
        return {"results": [Result(task.call_id, task.position, text, findings, seconds)]}

    async def _agent(self, state: Desk, runtime: Runtime[Turn]) -> Desk:
        messages, turn = state["messages"], runtime.context
        steps = sum(isinstance(message, AIMessage) for message in messages)
        further: AnyMessage | None = None
        if self._read_further and steps < turn.policy.specialist_steps:
            try:
                further = await self._read_further(messages, turn)
            except Exception:
                further = ToolMessage("", tool_call_id="", artifact=[bug("reading further")])
        return {"messages": [further] if further else []}


def current_turn() -> Turn:
    return get_runtime(Turn).context


def latest_findings(messages: Sequence[AnyMessage]) -> list[Finding]:
    """A second reading of a pull request replaces the first."""
    latest: dict[object, Finding] = {}
    for message in messages:
        for finding in message.artifact if isinstance(message, ToolMessage) else ():
            pr = getattr(finding, "pull_request", None)
            latest[pr.ref if pr else id(finding)] = finding
    return list(latest.values())


def brief(pr: PullRequest) -> str:
    """A pull request for the supervisor's eyes: no text that an outsider could have written."""
    return f"{pr.ref} by {pr.author}, {pr.state}{', draft' * pr.draft}, CI {pr.ci}"


def _next_step(state: Desk) -> str:
    return "tools" if isinstance(state["messages"][-1], AIMessage) else END


def _choice(among: tuple[PullRequest, ...], call: ToolCall) -> Choice:
    look_up = call["args"].get("view") or ("ci" if call["name"] == "read_ci" else "pr")
    return Choice(among, look_up, call["args"].get("question", ""))


async def _guarded(
    request: ToolCallRequest,
    execute: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]],
) -> ToolMessage | Command[Any]:
    """One look-up's failure costs that look-up alone, and only a mistake's text is passed on."""
    try:
        return await execute(request)
    except Ambiguous as error:
        choice = _choice(error.choices, request.tool_call) if error.choices else None
        text, notice = str(error), Notice("clarify", str(error), choice=choice)
    except Mistake as error:
        text, notice = str(error), Notice("not_found", str(error), fault="mistake")
    except ForgeError as error:
        text, notice = "The forge could not be read.", Notice("error", str(error), fault="outage")
    except Exception:
        text, notice = "", bug(request.tool_call["name"])
    return ToolMessage(text, tool_call_id=request.tool_call["id"], artifact=[notice])
