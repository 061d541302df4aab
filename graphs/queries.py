"""From a call for a list, and the thread's last list, to a query on the queue."""

from collections.abc import Mapping
from typing import Any

from graphs.memory import Memory, among
from graphs.planner.mentions import Mentions
from tools.criteria import CRITERIA, PERSON_KEYS
from tools.domain import Ref
from tools.errors import Ambiguous
from tools.filters import Condition, Filter
from tools.names import spelled_as
from tools.queue import ENDED, QueueQuery

_ANY_OF = ("author", "ci", "repo")
"""A pull request has one of each, so two values of these keys can only be alternatives."""


def query_for(
    name: str, arguments: Mapping[str, Any], mentions: Mentions, memory: Memory
) -> QueueQuery:
    if "person" in arguments:
        return QueueQuery((memory.filter or Filter()).for_person(arguments["person"], PERSON_KEYS))
    if name in ("list", "count"):
        return QueueQuery(_filter(arguments), name == "count", arguments.get("per"))
    if memory.filter is None:
        raise Ambiguous("Which list do you mean? There is none in this thread yet.")
    if name == "more":
        return QueueQuery(memory.filter, skip=_listed_up_to(arguments.get("pr"), mentions, memory))
    by = _filter(arguments)
    # "The 3 biggest" is those three, and "which got merged" is of those that were shown.
    is_of_shown = memory.filter.top or by.wanted("state") & ENDED
    earlier = among(memory.listed) if is_of_shown and memory.listed else memory.filter
    return QueueQuery(earlier.narrowed(by), per=arguments.get("per"))


def _filter(arguments: Mapping[str, Any]) -> Filter:
    conditions = []
    for name, given in arguments.items():
        key, negated = name.removeprefix("not_"), name.startswith("not_")
        if key in CRITERIA:
            values = tuple(given) if isinstance(given, list) else (str(given),)
            groups = [values] if key in _ANY_OF else [(value,) for value in values]
            conditions += [Condition(key, group, negated) for group in groups]
    order = arguments.get("pick") or arguments.get("sort")
    top = arguments.get("top") or (1 if "pick" in arguments else None)
    return Filter(tuple(conditions), order, top and int(top))


def _listed_up_to(word: str | None, mentions: Mentions, memory: Memory) -> tuple[Ref, ...]:
    """What "more" skips. A button names the row that it was shown under."""
    if not word:
        return memory.listed
    repos = mentions.linked.get(int(word))
    for ref in memory.page_ends:
        if ref.number == int(word) and (not repos or spelled_as(repos[0], [ref.repo])):
            return memory.listed[: memory.listed.index(ref) + 1]
    raise Ambiguous("That list is no longer the last in this thread. Ask for it again.")
