"""`pulley eval`: put an exam's questions to the configured model, and mark the replies."""

import html
import re
import statistics
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from rich.progress import track

from bot.app import open_assistant
from bot.assistant import Assistant
from bot.errors import SetupError
from bot.render.message import as_reply
from bot.render.reply import Composed
from bot.settings import SAMPLE_DIR, Settings
from bot.terminal import question
from tools.domain import Ref

BUNDLED = (SAMPLE_DIR, SAMPLE_DIR / "team")
PASS_MARK = 0.95
# A reply that said everything would hold every expected word, so its length is marked too.
REPLY_CHARS = 1300
CHARS_PER_PULL_REQUEST = 220


class Expected(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    prs: set[str] | None = None
    """`415` or, with several repositories, `shop#415`."""
    ci: dict[str, str] = {}
    outcome: str | None = None
    has: list[list[str]] = []
    """One of each group must be in the reply."""
    lacks: list[str] = Field(default=[], alias="not")


class ExamTurn(BaseModel):
    q: str
    expect: Expected


class ExamThread(BaseModel):
    kind: str
    user: str
    turns: list[ExamTurn] = Field(min_length=1)


@dataclass(frozen=True)
class Mark:
    kind: str
    question: str
    plan: str
    faults: list[str]
    first_seconds: float
    final_seconds: float


async def sit(settings: Settings, folders: Sequence[Path], every: int) -> int:
    exams = {folder: read_exam(folder / "questions.jsonl")[::every] for folder in folders}
    marks, staff = [], None
    for folder, threads in exams.items():
        its_queue = {"snapshot": folder / "queue.json", "repos": [], "default_repos": []}
        async with open_assistant(
            settings.model_copy(update=its_queue | {"channel": {}})
        ) as pulley:
            staff = pulley.staff = staff or pulley.staff  # The model is loaded once.
            model = await pulley.warm_up(everywhere=False)
            for thread in track(threads, "Asking", transient=True):
                marks += await take(pulley, thread)
    print(_report(marks, model))
    right = sum(not mark.faults for mark in marks)
    return int(right < PASS_MARK * len(marks) or _false_ci(marks) > 0)


def faults(composed: Composed, expected: Expected, truth: Mapping[str, str]) -> Iterator[str]:
    def name(ref: str) -> str:
        return composed.page.name(Ref.parse(ref)).lstrip("#")

    reply = as_reply(composed)
    text = html.unescape(re.sub(r"<https?://[^|>]*\|([^>]*)>", r"\1", reply.text))
    about = set(map(name, reply.prs))
    stated = {(name(ref), state) for ref, state in reply.ci.items()}
    yield from (
        f"false CI: {ref} {state}" for ref, state in reply.ci.items() if truth[ref] != state
    )
    if expected.prs not in (None, about):
        yield f"is about {sorted(about)}, not {sorted(expected.prs or ())}"
    if expected.outcome not in (None, reply.outcome):
        yield f"the outcome is {reply.outcome}, not {expected.outcome}"
    yield from (f"does not give CI {ci} for {n}" for n, ci in expected.ci.items() - stated)
    for group in [*expected.has, *([each if "#" in each else f"#{each}"] for each in about)]:
        if not any(_holds(text, wanted) for wanted in group):
            yield f"lacks {' or '.join(group)}"
    yield from (f"says {banned}" for banned in expected.lacks if _holds(reply.text, banned))
    subjects = min(len(about), 7) if expected.prs is None else len(expected.prs)
    if len(text) > REPLY_CHARS + CHARS_PER_PULL_REQUEST * subjects:
        yield f"is too long: {len(text)} characters"


async def take(assistant: Assistant, thread: ExamThread) -> list[Mark]:
    name, marks = f"exam-{uuid.uuid4()}", []
    for turn in thread.turns:
        asked, start = question(turn.q, name, thread.user), time.perf_counter()
        states = [(each, time.perf_counter() - start) async for each in assistant.compose(asked)]
        composed, final_seconds = states[-1]
        reply, plan = as_reply(composed), composed.answer.plan
        truth = {ref: (await assistant.forge.pull_request(Ref.parse(ref))).ci for ref in reply.ci}
        found = [*faults(composed, turn.expect, truth)]
        marks.append(Mark(thread.kind, turn.q, plan, found, states[0][1], final_seconds))
    await assistant.store.saver.adelete_thread(asked.thread)
    return marks


def read_exam(path: Path) -> list[ExamThread]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise SetupError(f"Cannot read the exam ({error}): see docs/evaluation.md.") from None
    threads = []
    for number, line in enumerate(lines, start=1):
        try:
            threads += [ExamThread.model_validate_json(line)] if line.strip() else []
        except ValidationError as invalid:
            first = invalid.errors()[0]
            place = ", ".join(filter(None, (f"line {number}", ".".join(map(str, first["loc"])))))
            raise SetupError(f"{path}, {place}: {first['msg']}. See docs/evaluation.md.") from None
    if not threads:
        raise SetupError(f"{path} holds no questions: see docs/evaluation.md.")
    return threads


def _holds(text: str, wanted: str) -> bool:
    edge = r"\d" if wanted.isdigit() else "(?!)"
    return bool(re.search(rf"(?<!{edge}){re.escape(wanted)}(?!{edge})", text, re.IGNORECASE))


def _false_ci(marks: list[Mark]) -> int:
    return sum(any(fault.startswith("false CI") for fault in mark.faults) for mark in marks)


def _report(marks: list[Mark], model: str) -> str:
    lines = [
        f"Missed {mark.question!r}\n  plan: {mark.plan}\n  {'; '.join(mark.faults)}\n"
        for mark in marks
        if mark.faults
    ]
    by_kind = defaultdict(list)
    for mark in marks:
        by_kind[mark.kind].append(not mark.faults)
    lines += [f"{kind:<12}{sum(each):>4} of {len(each)}" for kind, each in by_kind.items()]
    right, firsts = sum(map(sum, by_kind.values())), sorted(m.first_seconds for m in marks)
    return "\n".join(
        (
            *lines,
            f"\n{model}: {right} of {len(marks)} right ({right / len(marks):.1%}), "
            f"{_false_ci(marks)} false CI statements",
            f"Seconds to the facts: median {statistics.median(firsts):.2f}, "
            f"95th percentile {firsts[int(0.95 * len(firsts))]:.2f}. "
            f"Slowest whole reply: {max(mark.final_seconds for mark in marks):.1f}",
        )
    )
