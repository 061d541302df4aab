"""The example bank: lines of `question => plan`."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from langchain_core.messages import ToolCall

from graphs.planner.mentions import Mentions
from graphs.planner.steps import steps_for
from graphs.planner.vocabulary import checked, schemas
from models.calls import parse_calls
from models.errors import CallSyntaxError
from models.pointer.network import Step

BUNDLED = Path(__file__).parent / "examples"
_SCHEMAS = schemas()


class BankError(Exception):
    """One line: the place, and what to mend."""


@dataclass(frozen=True)
class Example:
    question: str
    plan: str

    @cached_property
    def words(self) -> list[str]:
        return Mentions.of(self.question).words

    @cached_property
    def calls(self) -> list[ToolCall]:
        calls = parse_calls(self.plan, _SCHEMAS)
        return [{**call, "args": checked(call["name"], call["args"])} for call in calls]

    @cached_property
    def steps(self) -> list[Step]:
        return steps_for(self.calls, self.words)


def bundled_examples() -> list[Example]:
    """Unchecked, to be quick. A test checks them."""
    return [each for path in sorted(BUNDLED.glob("*.txt")) for _, each in _numbered(path)]


def checked_examples(path: Path) -> list[Example]:
    examples = []
    for number, example in _numbered(path):
        try:
            if not (example.question and example.plan):
                raise ValueError("write it as: question => plan")
            _ = example.steps
        except (ValueError, CallSyntaxError) as error:
            raise BankError(f"{path}, line {number}: {error}") from None
        examples.append(example)
    return examples


def fingerprint(examples: Sequence[Example]) -> str:
    lines = "\n".join(f"{example.question} => {example.plan}" for example in examples)
    return hashlib.sha256(lines.encode()).hexdigest()[:16]


def _numbered(path: Path) -> Iterable[tuple[int, Example]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise BankError(f"Cannot read {path} ({error}): it must be a UTF-8 text file.") from None
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip(" \t#") and not line.lstrip().startswith("# "):
            question, _, plan = line.rpartition("=>")
            yield number, Example(" ".join(question.split()), plan.strip())
