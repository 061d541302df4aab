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
from tools.names import spelled_as
from tools.targets import WHICH, Target

MOST_AT_ONCE = 10
_NOT_YET_LISTED = "not yet listed"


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
    about, repo = arguments.get("about"), arguments.get("repo")
    if about and spelled_as(about, {ref.repo for ref in memory.offered}):
        about, repo = None, about  # "The shop one", asked which repository's.
    described = Target(repo=repo, about=about, author=arguments.get("author"))
    word = arguments.get("pr")
    if word == _NOT_YET_LISTED:
        raise Ambiguous("For more on those, ask again now that they are listed.")
    if word and word.isdigit():
        return _numbered(int(word), repo, mentions, memory)
    if word in ORDERS:
        return [replace(described, pick=cast(Order, word), among=_several(memory))]
    if described.about or described.author:
        return [replace(described, among=memory.group)]
    if repo and word in (None, "it"):
        return [_in_repo(repo, memory)]
    refs = _recalled(word or "it", memory)
    if len(refs) > MOST_AT_ONCE:
        raise Ambiguous(f"That is {len(refs)} pull requests. Which {MOST_AT_ONCE} or fewer?")
    return [Target(ref.number, ref.repo) for ref in refs]


def _numbered(number: int, repo: str | None, mentions: Mentions, memory: Memory) -> list[Target]:
    if repos := mentions.linked.get(number) or ([repo] if repo else []):
        return [Target(number, each) for each in repos]
    just_now, earlier = (
        tuple(ref.repo for ref in refs if ref.number == number)
        for refs in (memory.offered or memory.focus, memory.group)
    )
    return [Target(number, likely_in=just_now or (*earlier, *memory.repos))]


def _in_repo(repo: str, memory: Memory) -> Target:
    """The one of that repository's that was just shown, else the same number over there."""
    refs = memory.offered or memory.focus
    numbers = {ref.number for ref in refs if spelled_as(repo, [ref.repo])}
    if len(numbers := numbers or {ref.number for ref in refs}) != 1:
        raise Ambiguous(WHICH)
    return Target(numbers.pop(), repo)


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
