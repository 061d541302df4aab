"""A turn's steps, kept with the thread for `pulley trace`. They hold no titles, diffs or logs."""

import time

from graphs.answers import Answer
from graphs.memory import Step
from graphs.state import State, Turn

_RESULT_CHARS = 300
_MOST_STEPS = 60


def trace(state: State, turn: Turn, given: Answer) -> tuple[Step, ...]:
    results = sorted(state.get("results", []), key=lambda result: result.position)
    steps = []
    for each in state.get("rounds", []):
        by = each.model or "the drafter"
        if each.seconds:
            steps.append(
                Step(node="agent", did=f"plan by {by}", got=each.plan, seconds=each.seconds)
            )
        tasks = {task.position: task for task in each.tasks}
        for result in results:
            got = result.text[:_RESULT_CHARS] or ", ".join(result.faults)
            if task := tasks.get(result.position):
                did = " ".join(call["name"] for call in task.tool_calls)
                steps.append(Step(node=task.specialist, did=did, got=got, seconds=result.seconds))
            elif result.call_id in each.call_ids and not result.seconds:
                steps.append(Step(node="agent", did="no look-up", got=got))
    for prose in given.prose.values():
        got = f"{len(prose.text)} characters kept"
        steps.append(
            Step(node="answer", did=f"prose by {prose.model}", got=got, seconds=prose.seconds)
        )
    total = time.monotonic() - turn.started
    return (
        *steps[:_MOST_STEPS],
        Step(node="answer", did="in all", got=given.outcome, seconds=total),
    )
