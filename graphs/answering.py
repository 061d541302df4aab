"""The `answer` node: the facts at once, then the same facts with checked prose."""

import asyncio
from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from graphs.answers import Answer, Finding, Notice
from graphs.memory import Thread
from graphs.prose import assignment_for, write
from graphs.state import State, Turn
from graphs.supervisor import has_failed

MOST_PROSE = 3
MOST_WAITING = 10


async def answer(state: State, runtime: Runtime[Turn]) -> State:
    turn = runtime.context
    facts = collect(state, turn)
    offered = (assignment_for(finding, turn.model.profile) for finding in facts.findings)
    assignments = dict([(i, each) for i, each in enumerate(offered) if each][:MOST_PROSE])
    if assignments:
        facts = replace(facts, awaiting_prose=len(assignments))
        runtime.stream_writer(replace(facts, final=False))
        written = await asyncio.gather(*(write(each, turn.model) for each in assignments.values()))
        facts = replace(facts, prose=dict(zip(assignments, written, strict=True)))
    return {"answer": facts, "thread": remember(state, turn, facts)}


def collect(state: State, turn: Turn) -> Answer:
    """What has been found so far, in the order asked, each thing once."""
    rounds = state.get("rounds", [])
    results = sorted(state.get("results", []), key=lambda result: result.position)
    findings: list[Finding] = []
    if has_failed(results, turn):
        told = (f.text for r in results if r.fault for f in r.findings if isinstance(f, Notice))
        findings.append(Notice("error", f"I stopped at a mistake. {next(told)}"))
    else:
        messages = [each.message for each in rounds]
        tried_again = [each for each in messages if each.tool_calls or each.invalid_tool_calls][:-1]
        mended = {c["id"] for m in tried_again for c in (*m.tool_calls, *m.invalid_tool_calls)}
        for result in results:
            if not (result.fault == "bad_call" and result.call_id in mended):
                findings += [finding for finding in result.findings if finding not in findings]
    return Answer(
        tuple(findings),
        claimed_login=next((each.claimed_login for each in rounds if each.claimed_login), None),
        plan=" ".join(each.plan for each in rounds).strip(),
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
    return Thread(turn_id=turn.id, before=turn.memory, after=after).model_dump(mode="json")
