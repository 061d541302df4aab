"""Puts a failure together from the passages kept of a log."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tools.logs.cleaning import Line, clean_lines
from tools.logs.clues import Clue, details_of, find_clues, last_words, message_of
from tools.logs.excerpt import Passage
from tools.logs.failure import Failure, Kind, LogLine, Place
from tools.logs.matching import untag
from tools.logs.places import distinct_places
from tools.logs.rule import ERROR, HINT, MENTION, MESSAGE, TALLY, Rule
from tools.logs.signature import essence, signature_of
from tools.logs.steps import Step, split_steps
from tools.masking import mask

MAX_LINES = 10
HEAD_CHARS = 160
TAIL_CHARS = 40
MAX_CLUES = 300
RUNNERS_UP = 3
NEARBY = 12  # lines as close as this are taken for one report
GUESSES = 4  # how many of the last lines of a failed step may be quoted on that ground alone

# Shares of a score
BAR_WHEN_SURE = 0.5  # what a line needs to be quoted, of the best line's score
BAR_WHEN_UNSURE = 0.42
RIVAL = 0.9  # what a clue needs to decide the kind
GUESS = 0.96  # what is left of a guess for each line after it
REPEAT = 0.8  # what is left of a clue's score for each better one under the same rule
DETAIL = 0.92  # what is left of it for each further line of its details


def diagnose(passages: list[Passage]) -> Failure:
    steps = split_steps(clean_lines(passages))
    failed = next((step for step in steps if step.failed), None)
    clues = find_clues(steps)
    if not failed and not any(clue.rule.weight > HINT for clue in clues):
        return Failure()

    ranked = _best_lines(clues, failed) or (failed.lines[-1:] if failed else [])
    quoted = (LogLine(n, _quote(text), rank) for rank, (n, text) in enumerate(ranked))
    lines = tuple(sorted(quoted, key=lambda line: line.number))
    if not clues or clues[0].line != ranked[0]:
        return Failure(lines=lines, headline=_quote(untag(ranked[0].text)[0]))
    return Failure(
        kind=_kind(clues),
        lines=lines,
        headline=_headline(clues[0]),
        signature=_signature(clues),
        places=_places(clues, ranked),
    )


def _best_lines(clues: list[Clue], failed: Step | None) -> list[Line]:
    scored = list(_scored_lines(clues))
    for words in last_words(failed) if failed else ():
        scored += [(HINT * GUESS**age, line) for age, line in enumerate(words[:GUESSES], start=1)]
    if not scored:
        return []
    scored.sort(key=lambda pair: -pair[0])
    top_score, top_line = scored[0]
    sure = top_score >= MESSAGE - 1 and clues[0].rule.kind != "unknown"
    bar = max(top_score * BAR_WHEN_SURE, HINT) if sure else top_score * BAR_WHEN_UNSURE
    best: dict[str, Line] = {}
    for score, line in scored:
        if score >= bar:
            best.setdefault(line.text.strip(), line)
    # Where the same error came back, as on a retry, its last time is where the step gave up.
    again = sorted({clue.line for clue in clues if clue.line.text == top_line.text} - {top_line})
    return _spread([*best.values()], again[-1:])


def _spread(ranked: list[Line], kept: list[Line]) -> list[Line]:
    """Give the last places to other parts of the log, in case the first suspect is wrong."""
    chosen = ranked[: MAX_LINES - RUNNERS_UP]
    others = [*kept]
    for line in ranked[len(chosen) :]:
        is_new = all(abs(line.number - near.number) > NEARBY for near in (*chosen, *others))
        if is_new and len(others) < RUNNERS_UP:
            others.append(line)
    rest = (line for line in ranked[len(chosen) :] if line not in others)
    return [*chosen, *islice(rest, RUNNERS_UP - len(others)), *others]


def _scored_lines(clues: list[Clue]) -> Iterator[tuple[float, Line]]:
    """Score the clues and their details, so that many like errors leave room for another."""
    better = Counter[tuple[Step, Rule]]()
    seen = set()
    for clue in clues:
        group = (clue.step, clue.rule)
        if better[group] >= MAX_LINES or clue.line.text in seen:
            continue
        seen.add(clue.line.text)
        score = clue.score * REPEAT ** better[group]
        better[group] += 1
        for position, line in enumerate((clue.line, *details_of(clue))):
            yield score * DETAIL**position, line
        if len(seen) >= MAX_CLUES:
            return


def _kind(clues: list[Clue]) -> Kind:
    """The kind of the best clue, else of one nearly as good, else of the step's own tally."""
    best = clues[0]
    in_step = [clue for clue in clues if clue.step is best.step and clue.rule.kind != "unknown"]
    rivals = [clue for clue in in_step if clue.score >= RIVAL * best.score]
    tallies = sorted((c for c in in_step if c.rule.weight == TALLY), key=lambda clue: clue.index)
    return next((clue.rule.kind for clue in (*rivals, *tallies)), "unknown")


def _headline(clue: Clue) -> str:
    """A clue's own line, followed by its message where that line is only a heading."""
    heading = untag(clue.line.text)[0].strip("_─ ")
    message = message_of(clue)
    return _quote(f"{heading.rstrip(':')}: {untag(message.text)[0]}" if message else heading)


def _places(clues: list[Clue], quoted: list[Line]) -> tuple[Place, ...]:
    """The files in the quoted errors. A line quoted as a guess is no evidence against a file."""
    errors = [clue for clue in clues if clue.rule.weight >= MENTION and clue.line in quoted]
    lines = (line for clue in errors for line in (clue.line, *details_of(clue)))
    return distinct_places(mask(line.text) for line in lines)


def _signature(clues: list[Clue]) -> str | None:
    best = clues[0]
    if best.rule.weight < ERROR or (best.rule.heading and not details_of(best)):
        return None
    alike = [clue for clue in clues if clue.rule is best.rule and clue.step is best.step]
    return signature_of(map(_cause, alike[:MAX_CLUES]))


def _cause(clue: Clue) -> str:
    """What tells this error from others. For a test that is its name, whatever it printed."""
    details = details_of(clue) if clue.rule.below or clue.rule.place_above else []
    if clue.rule.kind == "test":
        name_follows = clue.line.text.endswith(":")
        details = details[:1] if name_follows else [d for d in details if d.text.endswith(":")]
    return " ".join(essence(mask(untag(line.text)[0])) for line in (clue.line, *details))


def _quote(text: str) -> str:
    text = mask(text).replace("##[error]", "").expandtabs(4)
    if len(text) <= HEAD_CHARS + TAIL_CHARS:
        return text
    return f"{text[: HEAD_CHARS - 1]}…{text[-TAIL_CHARS:]}"
