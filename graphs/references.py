"""What "it", "the second one" and "415" point to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from langchain_core.messages import ToolCall

from graphs.memory import Memory
from graphs.planner.mentions import Mentions
from graphs.planner.vocabulary import LISTS, ORDERS, ORDINALS
from tools.domain import Ref
from tools.errors import Ambiguous
from tools.filters import Order
from tools.targets import Target

MOST_AT_ONCE = 10
_NOT_YET_LISTED = "not yet listed"
WHICH = "Which pull request do you mean? Give me its number, link or topic."


def within_message(calls: Sequence[ToolCall]) -> Iterator[ToolCall]:
    """After another part of the same message, "it" and "them" do not mean the last turn's."""
    latest: ToolCall | None = None
    for call in calls:
        word = call["args"].get("pr")
        if latest and latest["name"] in LISTS and word in ("it", "them"):
            call = {**call, "args": {"pr": _NOT_YET_LISTED}}
        elif latest and word == "it":
            call = {**call, "args": latest["args"]}
        elif call["name"] in ("list", "count") or (word or "").isdigit() or "about" in call["args"]:
            latest = call
        yield call


def targets(arguments: Mapping[str, Any], mentions: Mentions, memory: Memory) -> list[Target]:
    described = Target(about=arguments.get("about"), author=arguments.get("author"))
    word = arguments.get("pr")
    if word == _NOT_YET_LISTED:
        raise Ambiguous("For more on those, ask again now that they are listed.")
    if word and word.isdigit():
        return _numbered(int(word), mentions, memory)
    if word in ORDERS:
        return [replace(described, pick=cast(Order, word), among=_several(memory))]
    if described.about or described.author:
        return [replace(described, among=memory.group)]
    refs = _recalled(word or "it", memory)
    if len(refs) > MOST_AT_ONCE:
        raise Ambiguous(f"That is {len(refs)} pull requests. Which {MOST_AT_ONCE} or fewer?")
    return [Target(ref.number, ref.repo) for ref in refs]


def _numbered(number: int, mentions: Mentions, memory: Memory) -> list[Target]:
    """A link names its repository; a bare number means the one that the thread has shown."""
    shown = [ref.repo for ref in (*memory.focus, *memory.group) if ref.number == number]
    repos = mentions.linked.get(number) or shown[:1]
    return [Target(number, repo) for repo in repos] or [Target(number)]


def _recalled(word: str, memory: Memory) -> tuple[Ref, ...]:
    several = _several(memory)
    if word == "it":
        # Two or three that were asked about together are answered together; a list is not.
        asked_together = bool(memory.look_ups) and len(memory.focus) <= 3
        found = memory.focus if len(memory.focus) <= 2 or asked_together else ()
    elif word == "them":
        found = memory.focus if len(memory.focus) > 1 else several or memory.focus
    elif word == "other":
        pair = several if len(several) == 2 else memory.discussed[-2:]
        found = tuple(ref for ref in pair if ref not in memory.focus)
    elif word == "last":
        found = (several or memory.focus)[-1:]
    else:
        found = (several or memory.focus)[ORDINALS.index(word) :][:1]
    if not found:
        raise Ambiguous(WHICH)
    return found


def _several(memory: Memory) -> tuple[Ref, ...]:
    return next((refs for refs in (memory.group, memory.discussed) if len(refs) > 1), ())
