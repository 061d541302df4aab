"""Comparing what people say with titles, paths and code."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_SUFFIX = re.compile(r"(?<=\w{3})(?:at(?:ions?|ing|e[ds]?)|ions?|ings?|ers?|als?|e[ds]?|(?<!s)s)$")
_FILLER_TEXT = """
    a about an and any are as at be by can did do does for from has have how i if in into is it its
    me my of on one or our pr prs pull request s so that the their there they thing this to us was
    we what when where which who why with you
"""
_FILLER = frozenset(_FILLER_TEXT.split())


def stems(text: str) -> set[str]:
    """The words that carry meaning, with identifiers split and endings dropped."""
    words = {word.lower() for word in _WORD.findall(text)}
    return {_stem(word) for word in words - _FILLER}


def may_hold(text: str, wanted: Iterable[str]) -> bool:
    """A quick test that never misses one of the `wanted` stems."""
    lowered = text.lower()
    return any(stem.removesuffix("y") in lowered for stem in wanted)


def rarity(documents: Sequence[Iterable[str]]) -> dict[str, float]:
    """Inverse document frequency."""
    counts = Counter(word for document in documents for word in document)
    return {word: math.log(1 + len(documents) / count) for word, count in counts.items()}


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    stem = _SUFFIX.sub("", re.sub(r"(?<=\w\w)ie[ds]$", "y", word))
    return re.sub(r"(?<=\w\w)([a-z])\1$", r"\1", stem)
