"""Whose move it is, in words."""

from collections import defaultdict
from collections.abc import Sequence

from bot.render.document import Line, joined, line, some
from bot.render.status import Page
from tools.findings import Move, MoveKind

_TASKS: dict[MoveKind, str] = {
    "review": "review",
    "answer": "answer the requested changes",
    "fix_ci": "fix CI",
    "rerun_ci": "re-run CI",
    "resolve": "resolve conflicts",
    "update": "update the branch",
    "ask": "ask for a review",
    "unblock": "merge, if the repository's rules allow",
    "merge": "merge",
}


def next_moves(moves: Sequence[Move], page: Page) -> Line:
    """Such as "ana to fix CI (3 h); bo, cy to review (2 days)"."""
    people = defaultdict(list)
    for move in moves:
        people[f"{_TASKS[move.kind]} ({page.since(move.since)})"].append(move.who)
    tasks = defaultdict(list)
    for task, who in people.items():
        tasks[tuple(who)].append(task)
    told = (line(some([*who], 3), " to ", joined(" and ", *each)) for who, each in tasks.items())
    return joined("; ", *told)
