"""Examples as lessons for the drafter, varied so that it learns the phrasing and not the names."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from graphs.planner.bank import Example
from graphs.planner.drafter import PERSON, PULL_REQUEST, REPOSITORY, Known, sentence
from graphs.planner.steps import CONTEXTS
from graphs.planner.vocabulary import LOOK_UPS, MOST_CALLS, ORDERS, ORDINALS
from models.pointer.network import Step
from models.pointer.training import Lesson
from tools.criteria import PERSON_KEYS

_JOINED_SHARE = 0.12
_JOINTS = ("and", "and", ", and", ",", "? also", ". also ,", "and also", "+", "?", ", then", ";")
_PERSON_KEYS = {*PERSON_KEYS, "person", "login"}
_MARKS = {"person": PERSON, "pr": PULL_REQUEST, "repo": REPOSITORY}
_SWAPPED_KINDS = ("person", "about", "label", "path", "repo")
_OF_A_LIST = {"narrow(", "more(", "person=", "them", "last", "other", *ORDINALS}
_ASKING = {f"{name}(" for name in ("list", "count", *LOOK_UPS)}


@dataclass(frozen=True)
class _Copy:
    """The words that one argument takes from the question."""

    kind: str
    places: tuple[int, ...]


@dataclass(frozen=True)
class _Item:
    words: tuple[str, ...]
    steps: tuple[Step, ...]

    def copies(self) -> Iterator[_Copy]:
        key, places = "", list[int]()
        for step in (*self.steps, ""):
            if isinstance(step, int):
                places.append(step)
                continue
            if places:
                yield _Copy("person" if key in _PERSON_KEYS else key, tuple(places))
            key, places = step.removeprefix("not_").rstrip("="), []

    @property
    def context_odds(self) -> tuple[int, int, int]:
        """How often such a message follows nothing, one pull request, or a list."""
        if _OF_A_LIST.intersection(self.steps):
            return 12, 10, 78
        if "it" in self.steps or "same(" in self.steps:
            return 15, 70, 15
        pairs = zip(self.steps, self.steps[1:], strict=False)
        if any(key == "pr=" and value in ORDERS for key, value in pairs):
            return 30, 10, 60
        return 70, 18, 12

    @property
    def stands_alone(self) -> bool:
        is_short = len(self.words) <= 11
        return is_short and self.steps[0] in _ASKING and self.context_odds[0] > 50


class Lessons:
    def __init__(self, examples: Sequence[Example], seed: int = 0) -> None:
        self._chance = random.Random(seed)
        self._items = [_Item(tuple(each.words), tuple(each.steps)) for each in examples]
        self._joinable = [item for item in self._items if item.stands_alone]
        self._values: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for item in self._items:
            for copy in item.copies():
                self._values[copy.kind].append(tuple(item.words[at] for at in copy.places))
        self._people = {words[0] for words in self._values["person"]}
        self._repos = {words[0] for words in self._values["repo"]}

    def epoch(self) -> list[Lesson]:
        count = int(len(self._joinable) * 2 * _JOINED_SHARE)
        joined = (self._joined() for _ in range(count))
        return [self._lesson(self._swapped(item)) for item in (*self._items, *joined)]

    def settings(self) -> Iterator[tuple[Known, str]]:
        """For each example as written: the words that are known, and its likeliest context."""
        for item in self._items:
            named = (copy for copy in item.copies() if copy.kind in _MARKS)
            known = {item.words[at]: _MARKS[copy.kind] for copy in named for at in copy.places}
            yield known, CONTEXTS[item.context_odds.index(max(item.context_odds))]

    def _joined(self) -> _Item:
        """Several questions in one message."""
        count = self._chance.choices(range(2, MOST_CALLS + 1), (85, 12, 3))[0]
        item, *others = self._chance.choices(self._joinable, k=count)
        for other in others:
            # A bare "and" between two lists could as well join two filters of one.
            both_lists = "pr=" not in item.steps and "pr=" not in other.steps
            joint = "and also" if both_lists else self._chance.choice(_JOINTS)
            words = (*item.words[: -1 if item.words[-1] in ".?!" else None], *joint.split())
            moved = (step + len(words) if isinstance(step, int) else step for step in other.steps)
            item = _Item((*words, *other.words), (*item.steps, *moved))
        return item

    def _swapped(self, item: _Item) -> _Item:
        """With a name, topic, label or path from another example."""
        copies = [copy for copy in item.copies() if copy.kind in _SWAPPED_KINDS]
        if not copies or self._chance.random() < 0.5:
            return item
        copy = self._chance.choice(copies)
        start, end = copy.places[0], copy.places[-1] + 1
        touching = {other for other in item.copies() if set(other.places) & set(copy.places)}
        if copy.places != tuple(range(start, end)) or len(touching) > 1:
            return item
        new = self._chance.choice(self._values[copy.kind])
        steps: list[Step] = []
        for step in item.steps:
            if isinstance(step, str) or step < start:
                steps.append(step)
            elif step == start:
                steps += range(start, start + len(new))
            elif step >= end:
                steps.append(step + len(new) - len(copy.places))
        return replace(item, words=(*item.words[:start], *new, *item.words[end:]), steps=(*steps,))

    def _lesson(self, item: _Item) -> Lesson:
        kinds = {at: copy.kind for copy in item.copies() for at in copy.places}
        words, known = [], {}
        for at, word in enumerate(item.words):
            words.append(word if at in kinds else self._mistyped(word))
            mark, odds = self._odds_of_known(word, kinds.get(at, ""))
            if self._chance.random() < odds:
                known[word] = mark
        context = self._chance.choices(CONTEXTS, item.context_odds)[0]
        return Lesson(sentence(words, known, context), item.steps)

    def _odds_of_known(self, word: str, kind: str) -> tuple[int, float]:
        """A name may be unknown, and "403", "will" or "billing" may be known by chance."""
        if kind in _MARKS:
            return _MARKS[kind], 0.8
        if word.isdigit():
            return PULL_REQUEST, 0.2
        if word in self._people:
            return PERSON, 0.2
        return (REPOSITORY, 0.05) if word in self._repos else (PERSON, 0.003)

    def _mistyped(self, word: str) -> str:
        if len(word) < 4 or not word.isalpha() or self._chance.random() > 0.03:
            return word
        at = self._chance.randrange(1, len(word) - 1)
        slips = (word[at + 1] + word[at], word[at + 1], word[at] + word[at : at + 2])
        return word[:at] + self._chance.choice(slips) + word[at + 2 :]
