"""The one place where text is made safe: as Slack's mrkdwn and blocks, or for a terminal."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any
from urllib.parse import quote

from rich.style import Style
from rich.text import Text

from bot.render.buttons import Button
from bot.render.document import Element, Paragraph, Span, Verbatim, clipped

SECTION_CHARS = 3000
FALLBACK_BYTES = 3900
"""`chat.update` takes 4,000."""
LABEL_CHARS = 75
VALUE_CHARS = 2000
MOST_SECTIONS = 46
"""Of Slack's 50 blocks, one each is kept for who asked, a cut, the buttons and the footer."""
MESSAGE_CHARS = 12_000
"""Slack refuses blocks that hold about 13,000 in all."""
TEXT_CHARS = 480
URL_CHARS = 500
"""Escaped, the longest text and the longest address still fit in one section."""
CUT = "The rest is too long for one message. Ask for less at a time."

# Control characters, surrogates, and the marks that reorder what follows them.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAK = re.compile(r"[^\S ]")
_OPENING_MARK = re.compile(r"(?<![\w*~])([*_~])(?!\s)")
_SOFT_HYPHEN = "\u00ad"
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def mrkdwn(paragraphs: list[Paragraph]) -> str:
    return "\n\n".join("\n".join(map(_element, paragraph)) for paragraph in paragraphs)


def blocks(paragraphs: list[Paragraph]) -> list[dict[str, Any]]:
    """`verbatim` stops Slack from turning bare names and addresses into mentions and links."""
    sections = [text for paragraph in paragraphs for text in _packed(paragraph, _fits_section)]
    room = sum(total <= MESSAGE_CHARS for total in accumulate(map(len, sections[:MOST_SECTIONS])))
    return [
        {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
        for text in sections[:room] + [CUT] * (room < len(sections))
    ]


def fits(paragraphs: list[Paragraph]) -> bool:
    """Links and escapes take room in a message that a reader does not see."""
    return len(mrkdwn(paragraphs)) <= MESSAGE_CHARS


def context_block(paragraph: Paragraph) -> dict[str, Any]:
    return _small_print(mrkdwn([paragraph]))


def asked_block(user_id: str, question: str) -> dict[str, Any]:
    return _small_print(f"<@{_escaped(user_id)}> asked: {_span(Span(question))}")


def actions_block(buttons: Sequence[Button]) -> dict[str, Any]:
    elements = [
        {
            "type": "button",
            "action_id": f"ask-{place}",
            "text": {"type": "plain_text", "text": clipped(_visible(button.label), LABEL_CHARS)},
            "value": clipped(_visible(button.question), VALUE_CHARS),
        }
        for place, button in enumerate(buttons)
    ]
    return {"type": "actions", "elements": elements}


def fallback(paragraphs: list[Paragraph]) -> str:
    elements = [element for paragraph in paragraphs for element in paragraph]
    first, *rest = _packed(elements, lambda text: len(text.encode()) <= FALLBACK_BYTES)
    return f"{first}\n…" if rest else first


def terminal(paragraphs: list[Paragraph]) -> Text:
    rendered = (Text("\n").join(map(_terminal_element, paragraph)) for paragraph in paragraphs)
    return Text("\n\n").join(rendered)


def _small_print(text: str) -> dict[str, Any]:
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": text, "verbatim": True}]}


def _fits_section(text: str) -> bool:
    return len(text) <= SECTION_CHARS


def _packed(elements: list[Element], fit: Callable[[str], bool]) -> Iterator[str]:
    text = ""
    for piece in (piece for element in elements for piece in _pieces(element, fit)):
        if text and not fit(f"{text}\n{piece}"):
            yield text
            text = ""
        text = f"{text}\n{piece}" if text else piece
    yield text


def _pieces(element: Element, fit: Callable[[str], bool]) -> Iterator[str]:
    """An element that is too long is halved, never cut within a link, an entity or a fence."""
    text = _element(element)
    parts = element.lines if isinstance(element, Verbatim) else element.spans
    if fit(text) or len(parts) == 1:
        yield text
        return
    half = len(parts) // 2
    for part in (parts[:half], parts[half:]):
        yield from _pieces(type(element)(part), fit)  # type: ignore[arg-type]


def _element(element: Element) -> str:
    if isinstance(element, Verbatim):
        quoted = (_escaped(text).replace("``", "`\u200b`\u200b") for text in element.lines)
        return "\n".join(("```", *quoted, "```"))
    return "".join(map(_span, element.spans))


def _span(span: Span) -> str:
    # mrkdwn has no backslash: a backtick becomes its look-alike, and a soft hyphen before
    # `*`, `_` or `~` keeps it from opening a style.
    text = _escaped(span.text).replace("`", "ˋ")
    if not text.strip():
        return text
    if span.style == "code":
        return f"`{text}`"
    text = _OPENING_MARK.sub(rf"{_SOFT_HYPHEN}\1", text)
    if url := _safe_url(span):
        text = f"<{url.translate(_ENTITIES)}|{text}>"
    return f"*{text}*" if span.style == "bold" else text


def _terminal_element(element: Element) -> Text:
    if isinstance(element, Verbatim):
        colours = {"+": "green", "-": "red"}
        lines = (
            Text(f"  {_visible(text)}", colours.get(text[:1], "dim")) for text in element.lines
        )
        return Text("\n").join(lines)
    return Text().join(Text(_visible(span.text), _terminal_style(span)) for span in element.spans)


def _terminal_style(span: Span) -> Style:
    colour = "cyan" if span.style == "code" else None
    return Style(bold=span.style == "bold", color=colour, link=_safe_url(span))


def _escaped(text: str) -> str:
    text = _visible(text)
    return (text if len(text) <= TEXT_CHARS else f"{text[: TEXT_CHARS - 1]}…").translate(_ENTITIES)


def _visible(text: str) -> str:
    return _INVISIBLE.sub("", _BREAK.sub(" ", text.expandtabs(4)))


def _safe_url(span: Span) -> str | None:
    url = quote(_visible(span.url or ""), safe=":/?#&=%@+,;")
    return (
        url if re.match("https?://", url) and len(url.translate(_ENTITIES)) <= URL_CHARS else None
    )
