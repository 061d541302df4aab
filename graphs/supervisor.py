"""The `agent` node, which has the model choose the look-ups, and the edges that leave it."""

import logging
import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Send

from graphs.answers import Notice
from graphs.dispatch import Dispatch
from graphs.planner.planner import Plan
from graphs.planner.vocabulary import LOOK_UPS
from graphs.references import MOST_AT_ONCE
from graphs.state import Result, Round, State, Turn
from models.calls import new_call

logger = logging.getLogger(__name__)

_LAST_ROUND = Round(AIMessage(""), "", (), goes_on=False)


async def agent(state: State, runtime: Runtime[Turn]) -> State:
    turn = runtime.context
    rounds, results = state.get("rounds", []), state.get("results", [])
    if any(result.fault == "bug" for result in results) or has_failed(results, turn):
        return {"rounds": [_LAST_ROUND]}
    try:
        plan = await turn.planner.plan(
            turn.question,
            turn.queue.names,
            turn.memory,
            turn.model,
            _history(rounds, results),
        )
    except Exception:
        logger.exception("The model gave no plan")
        notice = Notice("error", f"The model ({turn.model.name}) did not answer. Ask me again.")
        return {
            "rounds": [_LAST_ROUND],
            "results": [Result("", len(results) + 1, "", (notice,), "bug")],
        }
    logger.debug("Plan: %s", plan.text)

    dispatch = Dispatch(turn, plan.mentions, position=len(results))
    for call_id, why in plan.rejected.items():
        dispatch.reject(call_id, why)
    overlooked = [] if rounds or plan.rejected else _overlooked(plan, turn)
    calls = [*plan.calls, *overlooked[:MOST_AT_ONCE]]
    dispatch.take(calls or ([] if rounds or plan.rejected else [new_call("offtopic")]))
    if left_out := [f"#{call['args']['pr']}" for call in overlooked[MOST_AT_ONCE:]]:
        notice = Notice(
            "incomplete", f"That is too many at once: I left out {', '.join(left_out)}."
        )
        dispatch.results.append(Result("", dispatch.position + 1, "", (notice,)))

    mends = bool(plan.rejected) and turn.on_mistake == "repair"
    looks_further = turn.model.profile.plans_freely and bool(plan.calls and dispatch.tasks)
    this_round = Round(
        message=plan.message,
        plan=plan.text,
        by_model=plan.by_model,
        tasks=tuple(dispatch.tasks),
        goes_on=mends or (looks_further and not plan.rejected),
        claimed_login=dispatch.claimed_login,
        waiting=dispatch.waiting,
    )
    return {"rounds": [this_round], "results": dispatch.results}


def to_specialists(state: State) -> list[Send] | str:
    tasks = state["rounds"][-1].tasks
    return [Send(task.specialist, {"task": task}) for task in tasks] or onward(state)


def onward(state: State) -> str:
    return "agent" if state["rounds"][-1].goes_on else "answer"


def has_failed(results: Sequence[Result], turn: Turn) -> bool:
    mistaken = any(result.fault in ("bad_call", "mistake") for result in results)
    return mistaken and turn.on_mistake == "fail"


def _history(rounds: Sequence[Round], results: Sequence[Result]) -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    for message in (each.message for each in rounds):
        messages.append(message)
        for call in (*message.tool_calls, *message.invalid_tool_calls):
            own = [result for result in results if result.call_id == call["id"]]
            text = "\n".join(result.text for result in own) or "Done."
            failed = any(result.fault for result in own)
            status = "error" if failed else "success"
            messages.append(ToolMessage(text, tool_call_id=call["id"], status=status))
    return messages


def _overlooked(plan: Plan, turn: Turn) -> list[ToolCall]:
    """Look-ups for pull requests that the question clearly names and the plan leaves out."""
    names = [call["name"] for call in plan.calls]
    used = re.findall(r"\d+", str([call["args"] for call in plan.calls]))
    # "Not 413, 423" names the one that it takes back.
    taken_back = {ref.number for ref in turn.memory.focus} if "same" in names else set()
    kind = next((name for name in reversed(names) if name in (*LOOK_UPS, "same")), "pr")
    return [
        new_call(kind, pr=str(number))
        for number in plan.mentions.marked
        if number not in taken_back and str(number) not in used
    ]
