"""What people wrote in Markdown, without its markup."""

import html
import re
from collections.abc import Iterator

from tools.masking import mask

MOST_CHARS = 5000

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TAGS = "a|b|i|p|br|em|hr|ol|ul|li|tt|div|img|kbd|pre|sub|sup|code|span|strong|details|blockquote"
_TARGET = r"\((?:[^()]|\([^()]*\))*+\)"
# Only known tags, so that `List<String>` survives.
_HIDDEN = re.compile(
    rf"(?P<code>`[^`\n]+`)|!\[[^\[\]]*\]{_TARGET}|</?(?:{_TAGS}|summary)(?:\s[^<>]*)?/?>"
)
_STYLED = re.compile(
    rf"(?P<code>`[^`\n]+`)|\[(?P<label>[^\[\]]*)\]{_TARGET}"
    r"|(?<![\w*])(?P<mark>\*{1,3})(?P<words>[^*\s][^*\n]*)(?<!\s)(?P=mark)(?![\w*])"
)
_LINE_MARK = re.compile(r"^ *(?:```+\w*|#+ |> ?|[-*+] (?:\[[ xX]\] )?)", re.MULTILINE)
_NOT_PROSE = re.compile(
    r"""^\ *+(?:(?P<fence>```|~~~)(?s:.*?)(?:(?P=fence)|\Z)
    | <(?P<tag>h\d|summary|table)\b(?s:.*?)(?:</(?P=tag)>|\Z)
    | (?:\#+\ |[|>]|[-*+]\ \[[ xX]\]|\[[^\]\n]*\]:).*  # heading, table, quote, checklist, link
    | .*\n[=-]{3,}$ | \*\*[^*\n]*\*\*:?\ *$ )  # other ways to write a heading""",
    re.VERBOSE | re.MULTILINE,
)
_BLOCK_START = re.compile(r"\n\s*\n|\n(?= *(?:[-*+]|\d+\.) )")


def plain(markdown: str) -> str:
    """Its words on one line. Code keeps its backticks."""
    # Markup may have stood between a secret and the name that gives it away.
    return mask(_words(_source(markdown)))


def opening(markdown: str) -> str:
    """The first paragraph, as `plain` gives it."""
    return mask(next(paragraphs(markdown), ""))


def paragraphs(markdown: str) -> Iterator[str]:
    """The running text and list items: no headings, checklists, tables, quotes or code blocks."""
    blocks = _BLOCK_START.split(_NOT_PROSE.sub("", _source(markdown)))
    return (text for text in map(_words, blocks) if any(map(str.isalnum, text)))


def _words(source: str) -> str:
    text = _HIDDEN.sub(lambda found: found["code"] or " ", _LINE_MARK.sub("", source))
    text = _STYLED.sub(lambda found: found["code"] or found["label"] or found["words"] or "", text)
    return " ".join(html.unescape(text).split())


def _source(markdown: str) -> str:
    return _COMMENT.sub("", markdown)[:MOST_CHARS].replace("\r\n", "\n")
