"""The shape that every specialist has: the obvious look-ups first, then agent ⇄ tools."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command

from graphs.answers import Finding, Notice
from graphs.state import Result, State, Turn
from tools.domain import PullRequest
from tools.errors import Ambiguous, ForgeError, Mistake

logger = logging.getLogger(__name__)

FURTHER_ROUNDS = 2
BUG = Notice("error", "A look-up failed on my side. The details are in my log.")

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
        task = state["task"]
        desk = await self._graph.ainvoke(
            {"messages": [AIMessage("", tool_calls=list(task.tool_calls))]},
            {"recursion_limit": 2 * FURTHER_ROUNDS + 3},
            context=runtime.context,
        )
        answers = [message for message in desk["messages"] if isinstance(message, ToolMessage)]
        findings = latest_findings(answers)
        mistaken = any(message.status == "error" for message in answers)
        result = Result(
            task.call_id,
            task.position,
            "\n".join(message.text for message in answers),
            tuple(findings),
            "bug" if BUG in findings else "mistake" if mistaken else None,
        )
        return {"results": [result]}

    async def _agent(self, state: Desk, runtime: Runtime[Turn]) -> Desk:
        messages = state["messages"]
        in_budget = sum(isinstance(message, AIMessage) for message in messages) <= FURTHER_ROUNDS
        if self._read_further and in_budget and BUG not in latest_findings(messages):
            further = await self._read_further(messages, runtime.context)
            return {"messages": [further] if further else []}
        return {"messages": []}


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
    return f"#{pr.ref.number} by {pr.author}, {pr.state}{', draft' * pr.draft}, CI {pr.ci}"


def _next_step(state: Desk) -> str:
    return "tools" if isinstance(state["messages"][-1], AIMessage) else END


async def _guarded(
    request: ToolCallRequest,
    execute: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]],
) -> ToolMessage | Command[Any]:
    """One look-up's failure costs that look-up alone, and only a mistake's text is passed on."""
    call_id = request.tool_call["id"]
    try:
        return await execute(request)
    except Mistake as mistake:
        notice = Notice("clarify" if isinstance(mistake, Ambiguous) else "not_found", str(mistake))
        return ToolMessage(notice.text, tool_call_id=call_id, artifact=[notice], status="error")
    except ForgeError as error:
        notice = Notice("error", str(error))
        return ToolMessage("The forge could not be read.", tool_call_id=call_id, artifact=[notice])
    except Exception:
        logger.exception("The tool %s failed", request.tool_call["name"])
        return ToolMessage("", tool_call_id=call_id, artifact=[BUG])
