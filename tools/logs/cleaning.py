"""Turns the bytes of a log into the lines that a terminal would have shown."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tools.logs.excerpt import Passage
from tools.masking import mask_private_keys

# A long line keeps both ends: a command's complaint comes after all its arguments.
HEAD_CHARS = 400
TAIL_CHARS = 100

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[\]_][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][A-Z0-9]|[=>78M])"
    r"|\^\[\[[\d;]*+[mK]"  # GitHub's command line client spells the escape character out
)
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]"
)
_TIMESTAMP = re.compile(
    r"(?:[^\t]++\t[^\t]++\t)?"  # `gh run view --log` puts the job and the step first
    r"\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z\]?(?: \d\d[OE][ +]| |$)"  # GitLab adds a stream
    r"|\[?\d\d:\d\d:\d\d\]?(?: |$)"
)
# Tools that run other tools put their own label before each line.
_LABEL = re.compile(
    r"#\d+ \d+\.\d+ "  # docker build
    r"|[\w@/.-]++:(?:build|test|lint|typecheck)[\w:-]*: "  # monorepo task runners
    r"|[\w.-]+[_-]\d +\| "  # docker compose
)
_WORTH_SEEING = re.compile(r"error|fatal|fail", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str


def clean_lines(passages: Iterable[Passage]) -> list[Line]:
    """Return the lines that show anything, each once."""
    shown: dict[int, str] = {}
    for first_line, data in passages:
        plain = _UNPRINTABLE.sub("", _ESCAPE.sub("", data.decode(errors="replace")))
        for number, raw in enumerate(plain.split("\n"), first_line):
            if raw and (text := _shown(raw)):
                shown[number] = text
    return list(map(Line, shown, mask_private_keys("\n".join(shown.values())).split("\n")))


def _shown(line: str) -> str:
    text = line.rstrip()
    if "\r" in text:
        # The last text drawn over a line is what stays, unless it hides an error.
        drawn = text.split("\r")
        text = next(filter(_WORTH_SEEING.search, reversed(drawn)), drawn[-1]).rstrip()
    for prefix in (_TIMESTAMP, _LABEL):
        if found := prefix.match(text):
            text = text[found.end() :]
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        # The tail starts at a word, so that no half of a secret goes unrecognised.
        return f"{text[:HEAD_CHARS]} … {text[-TAIL_CHARS:].partition(' ')[2]}".rstrip()
    return text
