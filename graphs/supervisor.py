"""The `agent` node, which has the look-ups chosen."""

import logging
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.runtime import Runtime

from graphs.answers import Answer, Notice
from graphs.dispatch import Dispatch
from graphs.faults import bug, fatal, limit
from graphs.planner.planner import Plan
from graphs.planner.vocabulary import LOOK_UPS
from graphs.state import Result, Round, State, Turn
from models.calls import new_call
from models.errors import ModelError

logger = logging.getLogger(__name__)


async def agent(state: State, runtime: Runtime[Turn]) -> State:
    turn, start = runtime.context, time.perf_counter()
    rounds, results = state.get("rounds", []), state.get("results", [])
    if _must_stop(rounds, results, turn):
        return _stop(results)
    try:
        plan = await _plan(runtime, _history(rounds, results))
    except ModelError as error:
        logger.error("%s", error)
        name = turn.crew.planning.first.name
        return _stop(results, Notice("error", f"The model ({name}) did not answer. Ask me again."))
    except Exception:
        return _stop(results, bug("planning"))
    logger.debug("Plan: %s", plan.text)
    if _repetitions(plan, rounds) > turn.policy.repeated_calls:
        return _stop(results, limit(turn.policy.repeated_calls, "repeated call"))

    dispatch = Dispatch.after(rounds, results, turn, plan.mentions)
    for call_id, why in plan.rejected.items():
        dispatch.reject(call_id, why)
    calls = plan.calls if plan.rejected else [*plan.calls, *_overlooked(plan, rounds, turn)]
    dispatch.take(calls if calls or rounds or plan.rejected else [new_call("offtopic")])
    looks_further = plan.is_free and bool(plan.calls and dispatch.tasks)
    this_round = Round(
        message=plan.message,
        plan=plan.text,
        model=plan.model,
        seconds=time.perf_counter() - start,
        calls=tuple(calls),
        tasks=tuple(dispatch.tasks),
        claimed_login=dispatch.claimed_login,
        waiting=dispatch.waiting,
    )
    if looks_further or plan.rejected:
        goes_on = not _must_stop([*rounds, this_round], [*results, *dispatch.results], turn)
        this_round = replace(this_round, goes_on=goes_on)
    return {"rounds": [this_round], "results": dispatch.results}


async def _plan(runtime: Runtime[Turn], history: Sequence[BaseMessage]) -> Plan:
    turn, announce = runtime.context, partial(runtime.stream_writer, Answer((), final=False))
    return await turn.crew.planning.use(
        lambda model: turn.planner.plan(
            turn.question, turn.queue.names, turn.memory, model, history, announce
        ),
        falls_back=turn.policy.on_model_outage == "fallback",
    )


def _must_stop(rounds: Sequence[Round], results: Sequence[Result], turn: Turn) -> bool:
    """The model is not asked about a bug, past a limit, or once its repairs are used up."""
    if any(result.faults & {"bug", "limit"} for result in results):
        return True
    mistaken = {result.call_id for result in results if result.faults & {"bad_call", "mistake"}}
    mistaken_rounds = sum(bool(mistaken & each.call_ids) for each in rounds)
    repairs = turn.policy.repairs if turn.policy.on_mistake == "repair" else 0
    findings = (finding for result in results for finding in result.findings)
    return mistaken_rounds > repairs or bool(fatal(findings, turn.policy))


def _stop(results: Sequence[Result], *notices: Notice) -> State:
    told = [Result("", len(results) + 1, "", notices)] if notices else []
    return {"rounds": [Round(AIMessage(""))], "results": told}


def _repetitions(plan: Plan, rounds: Sequence[Round]) -> int:
    messages = [*(each.message for each in rounds), plan.message]
    calls = [{(c["name"], str(sorted(c["args"].items()))) for c in m.tool_calls} for m in messages]
    return sum(map(len, calls)) - len(set().union(*calls))


def _history(rounds: Sequence[Round], results: Sequence[Result]) -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    for message in (each.message for each in rounds):
        messages.append(message)
        for call in (*message.tool_calls, *message.invalid_tool_calls):
            call_id = call["id"] or ""
            own = [result for result in results if result.call_id == call_id]
            text = "\n".join(result.text for result in own) or "Done."
            status = "error" if any(result.faults for result in own) else "success"
            messages.append(ToolMessage(text, tool_call_id=call_id, status=status))
    return messages


def _overlooked(plan: Plan, rounds: Sequence[Round], turn: Turn) -> list[ToolCall]:
    """Look-ups for pull requests that the question clearly names and the plan leaves out."""
    calls = [*(call for each in rounds for call in each.calls), *plan.calls]
    names = [call["name"] for call in calls]
    used = re.findall(r"\d+", str([call["args"] for call in calls]))
    # "Not #413, #423" names the one that it takes back.
    taken_back = {ref.number for ref in turn.memory.focus} if "same" in names else set()
    kind = next((name for name in reversed(names) if name in (*LOOK_UPS, "same", "write")), "pr")
    return [
        new_call(kind, pr=str(number))
        for number in plan.mentions.marked
        if number not in taken_back and str(number) not in used
    ]
