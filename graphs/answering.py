"""The `answer` node: the facts at once, then the same facts with checked prose."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from graphs.answers import Answer, Finding, Notice, Prose
from graphs.faults import bug, fatal, left_out
from graphs.memory import Thread
from graphs.planner.vocabulary import LOOK_UPS
from graphs.prose import Assignment, assignment_for, write
from graphs.state import Result, Round, State, Turn
from graphs.trace import trace

MOST_PROSE = 3
MOST_WAITING = 10


async def answer(state: State, runtime: Runtime[Turn]) -> State:
    turn = runtime.context
    facts = collect(state, turn)
    profile = turn.crew.reading.first.profile
    offered = (assignment_for(finding, profile) for finding in facts.findings)
    assignments = dict([(i, each) for i, each in enumerate(offered) if each][:MOST_PROSE])
    if assignments:
        facts = replace(facts, awaiting_prose=len(assignments))
        runtime.stream_writer(replace(facts, final=False))
        facts = await _with_prose(facts, assignments, turn)
    return {"answer": facts, "thread": remember(state, turn, facts)}


async def _with_prose(facts: Answer, assignments: dict[int, Assignment], turn: Turn) -> Answer:
    prose = dict.fromkeys(assignments, Prose(""))
    bugs: list[Notice] = []

    async def fill(position: int) -> None:
        try:
            prose[position] = await write(assignments[position], turn)
        except Exception:
            bugs.append(bug("writing prose"))

    await asyncio.gather(*map(fill, assignments))
    return replace(facts, findings=(*facts.findings, *bugs), prose=prose)


def collect(state: State, turn: Turn, *notices: Notice) -> Answer:
    """What has been found so far, in the order asked, each thing once."""
    rounds = state.get("rounds", [])
    findings: list[Finding] = []
    for result in sorted(state.get("results", []), key=lambda result: result.position):
        if not _was_mended(result, rounds, turn.question):
            findings += [finding for finding in result.findings if finding not in findings]
    findings += [*notices, *left_out(turn.queue.view)]
    unsaid = [Notice("error", str(each), fault="outage") for each in turn.queue.view.outages]
    failure = fatal([*findings, *unsaid], turn.policy)
    return Answer(
        (failure,) if failure else tuple(findings),
        claimed_login=next((each.claimed_login for each in rounds if each.claimed_login), None),
        plan=" ".join(each.plan for each in rounds).strip(),
        planned_by=tuple(each.model for each in rounds if each.model),
    )


def remember(state: State, turn: Turn, given: Answer) -> dict[str, Any]:
    # A question waits for the asker's next message only.
    waiting = {user: held for user, held in turn.memory.waiting.items() if user != turn.user}
    for each in state.get("rounds", []):
        if each.waiting:
            waiting[turn.user] = each.waiting
    after = turn.memory.after(
        turn.question, given.findings, dict([*waiting.items()][-MOST_WAITING:])
    )
    calls = (call for each in state.get("rounds", []) for call in each.calls)
    asked = tuple(dict.fromkeys(call["name"] for call in calls if call["name"] in LOOK_UPS))
    if asked and given.outcome in ("not_found", "clarify"):
        # "Sorry, 418", or a bare number, then completes this question.
        after = after.model_copy(update={"look_ups": asked, "code_question": turn.question})
    thread = Thread(
        turn_id=turn.id, before=turn.memory, after=after, trace=trace(state, turn, given)
    )
    return thread.as_stored()


def _was_mended(result: Result, rounds: Sequence[Round], question: str) -> bool:
    """The model's own slip goes unsaid once it has tried again. What the asker named does not."""
    retried = [each for each in rounds if each.call_ids][:-1]
    if not any(result.call_id in each.call_ids for each in retried):
        return False
    if result.faults != {"mistake"} or len(result.findings) > 1:
        return result.faults == {"bad_call"}
    calls = (call for each in retried for call in each.message.tool_calls)
    arguments = next(call["args"] for call in calls if call["id"] == result.call_id)
    return not _words(str([*arguments.values()])) & _words(question)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\d+|[^\W\d]+", text.casefold()))
