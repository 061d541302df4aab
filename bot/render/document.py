"""A reply before it is Slack's or the terminal's. All text in it is raw, and stays only text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Span:
    text: str
    style: Literal["plain", "bold", "code"] = "plain"
    url: str | None = None


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Verbatim:
    """Quoted lines of a log or a diff."""

    lines: tuple[str, ...]


Element = Line | Verbatim
Paragraph = list[Element]
Piece = str | Span | Line


def line(*pieces: Piece) -> Line:
    spans: list[Span] = []
    for piece in pieces:
        if isinstance(piece, Line):
            spans += piece.spans
        elif piece:
            spans.append(Span(piece) if isinstance(piece, str) else piece)
    return Line(tuple(spans))


def joined(separator: str, *pieces: Piece | None) -> Line:
    given = [piece for piece in pieces if piece and line(piece).spans]
    return line(*[each for piece in given for each in (separator, piece)][1:])


def bold(text: str) -> Span:
    return Span(text, "bold")


def code(text: str) -> Span:
    return Span(text, "code")


def with_code(text: str) -> Line:
    """Text whose `backticks` mark code."""
    parts = re.split(r"`([^`]+)`", text)
    return line(*(code(part) if index % 2 else part for index, part in enumerate(parts)))


def clipped(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def verbatim(lines: Sequence[str], most: int) -> Verbatim:
    """Unlike `clipped`, this keeps indentation."""
    return Verbatim(tuple(text if len(text) <= most else f"{text[: most - 1]}…" for text in lines))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(pieces: list[Piece], most: int) -> Line:
    rest = len(pieces) - most
    return line(joined(", ", *pieces[:most]), f" and {rest:,} more" if rest > 0 else "")


def length(paragraphs: list[Paragraph]) -> int:
    """How many characters a reader sees."""
    return sum(
        sum(len(span.text) for span in element.spans) + 2
        if isinstance(element, Line)
        else sum(len(text) + 1 for text in element.lines) + 8
        for paragraph in paragraphs
        for element in paragraph
    )
