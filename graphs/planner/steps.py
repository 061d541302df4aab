"""A plan as the drafter's steps: symbols for what is fixed, pointers for what is copied."""

import re
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import ToolCall

from graphs.planner.mentions import Mentions
from graphs.planner.vocabulary import CALLS, MOST_CALLS, BadCall, checked
from models.calls import new_call
from models.pointer.network import Step
from models.pointer.search import END
from tools.slots import Slot

CONTEXTS = ("after nothing", "after one", "after a list")
"""What the thread's last reply was about."""

_SLOTS = [(key, slot) for _, slots in CALLS.values() for key, slot in slots.items()]
SYMBOLS = (
    END,
    *CONTEXTS,
    *(f"{name}(" for name in CALLS),
    *dict.fromkeys(f"{key}=" for key, _ in _SLOTS),
    *dict.fromkeys(value for _, slot in _SLOTS for value in slot.fixed),
    *"0123456789hdw",
)


def steps_for(calls: Sequence[ToolCall], words: Sequence[str]) -> list[Step]:
    if len(calls) > MOST_CALLS:
        raise BadCall(f"a plan has at most {MOST_CALLS} calls.")
    steps: list[Step] = []
    for call in calls:
        steps.append(f"{call['name']}(")
        for key, given in call["args"].items():
            slot = CALLS[call["name"]][1][key]
            values = given if isinstance(given, list) else [given]
            # In one order, so that the same plan is never split over two drafts.
            for value in sorted((_value_steps(slot, each, words) for each in values), key=_rank):
                steps += [f"{key}=", *value]
    return steps


def calls_for(steps: Sequence[Step], words: Sequence[str]) -> list[ToolCall]:
    """Raises `BadCall` where the steps spell no plan."""
    drafted: list[tuple[str, list[tuple[str, list[str]]]]] = []
    for step in steps:
        if isinstance(step, str) and step.endswith("("):
            drafted.append((step[:-1], []))
        elif isinstance(step, str) and step.endswith("=") and drafted:
            drafted[-1][1].append((step[:-1], []))
        elif drafted and drafted[-1][1] and step != -1:
            drafted[-1][1][-1][1].append(step if isinstance(step, str) else words[step])
        else:
            raise BadCall("A value has no key.")
    calls: list[ToolCall] = []
    for name, pairs in drafted:
        arguments = checked(name, _arguments(name, pairs))
        if (name, arguments) not in [(call["name"], call["args"]) for call in calls]:
            calls.append(new_call(name, **arguments))
    if not calls:
        raise BadCall("There is no call.")
    return calls


def _arguments(name: str, pairs: Sequence[tuple[str, list[str]]]) -> dict[str, Any]:
    arguments: dict[str, list[str]] = {}
    for key, pieces in pairs:
        slot = CALLS[name][1].get(key)
        fits = slot and pieces and (len(pieces) == 1 or slot.amount or slot.copies == "words")
        if not (slot and fits and re.search(r"\w", pieces[-1])):
            raise BadCall(f"{name} has no such {key}.")
        value = ("" if slot.amount else " ").join(dict.fromkeys(pieces) if slot.copies else pieces)
        if value not in arguments.setdefault(key, []):
            arguments[key].append(value)
    return arguments


def _value_steps(slot: Slot, value: str, words: Sequence[str]) -> list[Step]:
    if value in slot.fixed:
        return [value]
    if slot.amount:
        figure = value.rstrip("hdw")
        spelt: list[Step] = [words.index(figure)] if figure in words else [*figure]
        return [*spelt, *value[len(figure) :]]
    wanted = Mentions.of(value).values
    places = [[at for at, word in enumerate(words) if _is(word, each)] for each in wanted]
    if not (places and all(places)) or (len(places) > 1 and slot.copies != "words"):
        raise BadCall(f"{value!r} must be copied from the question.")
    # Of a word that comes twice, the one that lies nearest to the others.
    anchor = min(places, key=len)[0]
    return [min(each, key=lambda at: abs(at - anchor)) for each in places]


def _is(word: str, value: str) -> bool:
    word, value = word.casefold().rstrip("/"), value.casefold().rstrip("/")
    return word in (value, f"{value}s")


def _rank(value: Sequence[Step]) -> tuple[int, int]:
    return (1, value[0]) if isinstance(value[0], int) else (0, SYMBOLS.index(value[0]))
