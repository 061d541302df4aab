"""A question as words, and the pull requests and repositories that it plainly names."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Self

_TOKEN = re.compile(
    r"""(?:https?://)?(?:[\w.:-]+/)?(?P<linked>[\w.-]+/[\w.-]+)/pulls?/0*(?P<link>\d+)[^\s,)>]*
    | (?P<url>https?://\S+)
    | (?:(?P<noun>[pm]r)s?[ -]?\#?|(?P<repo>[\w./-]*\w)?\#)0*(?P<marked>\d+)(?![\w-])
    | \d+(?=(?:h|hrs?|hours?|d|days?|w|wks?|weeks?|loc)\b|(?:/\#?\d+)+(?![\w/]|\.\w)|\+)
    | (?:[.*]+/?)?[\w*](?:[\w./*+-]*[\w/*+])?(?:\[bot\])?
    | \S""",
    re.VERBOSE | re.IGNORECASE,
)
_NO_REPO = re.compile(r"(?:pull-?)?(?:requests?)?|no\.?|number|and|or", re.IGNORECASE)
_MOST_WORD_CHARS = 120


@dataclass(frozen=True)
class Mentions:
    words: list[str] = field(default_factory=list)
    marked: list[int] = field(default_factory=list)
    """Numbers that can only be pull requests: `#88`, `PR 88`, a link."""
    linked: dict[int, list[str]] = field(default_factory=dict)
    """The repositories given with a number."""

    @classmethod
    def of(cls, question: str) -> Self:
        found = cls()
        for token in _TOKEN.finditer(_tidy(question)):
            if number := token["link"] or token["marked"]:
                found.words.extend((token["noun"] or "#", number[:_MOST_WORD_CHARS]))
                repo = token["linked"] or token["repo"] or ""
                found._note(int(number[:18]), None if _NO_REPO.fullmatch(repo) else repo)
            else:
                found.words.append("link" if token["url"] else token[0][:_MOST_WORD_CHARS])
        return found

    @property
    def values(self) -> list[str]:
        """The words that a plan may copy."""
        return [word for word in dict.fromkeys(self.words) if re.search(r"\w", word)]

    def _note(self, number: int, repo: str | None) -> None:
        if number not in self.marked:
            self.marked.append(number)
        if repo and repo not in self.linked.setdefault(number, []):
            self.linked[number].append(repo)


def _tidy(question: str) -> str:
    text = unicodedata.normalize("NFKC", question).replace("’", "'")
    text = re.sub(r"\.{2,}|--+", ", ", text)
    # Slack's bold and italics, which would otherwise pass for a glob or a name.
    text = re.sub(r"(?<![\w*/.])([*_])(?=[\w#])([^*_]+)(?<=[\w?])\1(?![\w*])", r"\2", text)
    text = re.sub(r"\*(?=\d)|(?<=\d)\*", " * ", text)  # "*423" corrects a number.
    return "".join(_spoken(character) for character in text)


def _spoken(character: str) -> str:
    """The encoder knows no emoji, but it knows "large red circle"."""
    category = unicodedata.category(character)
    if category == "So":
        return f" {unicodedata.name(character, '').lower()} "
    return "" if category == "Cf" or character == "\ufe0f" else character
