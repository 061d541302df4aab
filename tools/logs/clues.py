"""Weighs the lines that tell of trouble, and gathers the lines that go with each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tools.logs.cleaning import Line
from tools.logs.formats import RELAYS
from tools.logs.matching import classify, untag
from tools.logs.places import places_in
from tools.logs.rule import ERROR, FIRM, MENTION, MESSAGE, RELAY, Rule
from tools.logs.steps import Step

# What a clue is worth outside the first step that failed
LATER_FAILED_STEP = 0.85
OTHER_STEP = 0.5
# A clue fades with its distance from the end of its step: by half of its most at this many lines.
FADING_LINES = 60
RUN_GAP = 30
REACH = 25

_FOUND_IN_CODE = ("test", "compile", "lint")
_FRAME = re.compile(
    r"Traceback \(|at \S|from \S+:\d|File \"|#\d+ |# \S+:\d|\d+: +(?:0x|\S+::)|\S+:\d+:in "
)
_LIBRARY_FRAME = re.compile(
    r"at (?:java|jdk|sun|scala|kotlin|junit|org\.(?:junit|assertj|hamcrest))"
)
_LOCATION = re.compile(
    r"(?:--> |❯ |┌─ |Error Trace:\s+)?(?!\S*::)\S+$|\S+:\d+: in |\S+_test\.go:\d+: "
)
_INTRODUCES = re.compile(r":(?: \[\S+\])?$")
_HAS_WORDS = re.compile(r"\w")


@dataclass(frozen=True)
class Clue:
    step: Step
    index: int
    rule: Rule
    score: float

    @property
    def line(self) -> Line:
        return self.step.lines[self.index]


def find_clues(steps: list[Step]) -> list[Clue]:
    """Return the clues, the most telling first."""
    suspects = dict.fromkeys([step for step in steps if step.failed] or steps[-1:])
    clues = []
    for step in steps:
        share = (
            1 if step is next(iter(suspects)) else LATER_FAILED_STEP if step.failed else OTHER_STEP
        )
        for index, rule, distance in _with_distances(step.rules):
            if step not in suspects and rule.weight <= ERROR:
                continue
            fading = 1 - _most_fading(rule) * distance / (distance + FADING_LINES)
            clues.append(Clue(step, index, rule, rule.weight * share * fading))
    return sorted(clues, key=lambda clue: (-clue.score, clue.line.number))


def _most_fading(rule: Rule) -> float:
    """An error that its step outlived counts for less, and the vaguer it is the more so."""
    return 0.15 if rule.weight > MESSAGE else 0.35 if rule.weight == MESSAGE else 0.45


def _with_distances(rules: list[Rule | None]) -> Iterator[tuple[int, Rule, int]]:
    """Yield the index and rule of each clue, and how far from the end it should count as being.

    Errors come in cascades, whose first is the root. So a run of like errors is as near as its
    last one, and the first failed test or compiler's error is never far.
    """
    firsts = {rule: index for index, rule in reversed(list(enumerate(rules)))}
    runs: dict[Rule, tuple[int, int]] = {}
    for distance, rule in enumerate(reversed(rules)):
        if rule and rule.weight > RELAY:
            index = len(rules) - 1 - distance
            end, previous = runs.get(rule, (distance, distance))
            if distance - previous > RUN_GAP or rule.weight < ERROR:
                end = distance
            runs[rule] = (end, distance)
            is_root = index == firsts[rule] and rule.weight >= FIRM and rule.kind in _FOUND_IN_CODE
            yield index, rule, 0 if is_root else end


def details_of(clue: Clue) -> list[Line]:
    """The lines that complete a clue: the rest of its message, and its place in the code."""
    if clue.rule.weight < MENTION or clue.rule.alone:
        return []
    above = clue.step.lines[max(0, clue.index - REACH) : clue.index][::-1]
    block = list(_block_below(clue))
    details = [line for line in block if not _is_frame(line)][: max(clue.rule.below, 2)]
    if not any(number for line in (clue.line, *details) for _, number in places_in(line.text)):
        nearby = [*block, *above] if clue.rule.place_above else block
        details[1:1] = [line for line in nearby if _is_own_place(line)][:1]
    return details + [line for line in above if _says_something(line)][: clue.rule.above]


def message_of(clue: Clue) -> Line | None:
    """What a heading, such as a test's name or a compiler's bare `error:`, leaves unsaid."""
    names_test = clue.rule.kind == "test" and clue.rule.below > 0
    if not names_test and not _INTRODUCES.search(clue.line.text):
        return None
    said = [
        (line, rule)
        for line in _block_below(clue)
        if (rule := classify(line.text)) is not clue.rule
        and not (_is_frame(line) or _LOCATION.fullmatch(untag(line.text)[0]))
    ]
    errors = (line for line, rule in said if rule and rule.weight >= MENTION)
    return next(errors, said[0][0]) if said else None


def _block_below(clue: Clue) -> Iterator[Line]:
    depth = _indentation(clue.line)
    below = clue.step.lines[clue.index + 1 : clue.index + 1 + REACH]
    in_traceback = False
    for count, line in enumerate(line for line in below if _HAS_WORDS.search(line.text)):
        rule = classify(line.text)
        if rule is clue.rule and _indentation(line) <= depth:
            return
        goes_on = _indentation(line) > depth or _is_frame(line) or _is_own_place(line)
        # Python's traceback ends with its exception, which is not indented.
        was_in_traceback = in_traceback
        in_traceback = line.text.startswith("Traceback (") or (in_traceback and goes_on)
        goes_on |= was_in_traceback
        if rule and rule.weight <= RELAY and not goes_on:
            return
        if not goes_on and count >= clue.rule.below:
            return
        if not rule or rule.weight != RELAY:
            yield line


def last_words(step: Step) -> Iterator[list[Line]]:
    """What was printed last, newest first: the best guess where no rule knows the errors.

    That is before the step ended, and before a wrapper first said that something had failed.
    """
    relays = (index for index, rule in enumerate(step.rules) if rule is RELAYS)
    for end in (next(relays, len(step.lines)), len(step.lines)):
        yield list(filter(_says_something, reversed(step.lines[max(0, end - 2 * REACH) : end])))


def _says_something(line: Line) -> bool:
    rule = classify(line.text)
    is_noise = (rule and rule.weight <= RELAY) or _is_frame(line)
    return not is_noise and bool(_HAS_WORDS.search(line.text))


def _indentation(line: Line) -> int:
    prefix = line.text.removesuffix(untag(line.text)[0])
    return len(prefix) - len(prefix.strip())


def _is_frame(line: Line) -> bool:
    return _FRAME.match(untag(line.text)[0]) is not None


def _is_own_place(line: Line) -> bool:
    message = untag(line.text)[0]
    is_place = _FRAME.match(message) or _LOCATION.match(message)
    return bool(is_place and places_in(message) and not _LIBRARY_FRAME.match(message))
