"""Tells whether two failures are the same, whatever machine, run or checkout printed them."""

import hashlib
import re
from collections.abc import Iterable

# Other digits stay: `test_retry[1]` is not `test_retry[2]`, nor is a 403 a 503.
_INCIDENTAL = re.compile(
    "|".join(
        (
            r"^\W*(?:not ok )?\d+(?:[).:]|\s)[\d\s]*",  # a place in a list
            r"\d{4}[-/]\d\d[-/]\d\d[T ]?|\d\d:\d\d:\d\d[\d.,]*Z?",
            r"(?<![\w./])(?<!\w\[)\d[\d.]*+ ?(?:[mµn]?s|sec(?:onds)?|m(?:in)?|h|[KMG]i?B)(?![a-z])",
            r"\( *\d+/\d+\)|\[ *\d+%\]|\[gw\d+\]|\(\d+\)(?= panicked)",  # progress, workers
            r"==\d+==|goroutine \d+",
            r"0x[\da-f]+|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}",
            r"\b(?=[a-f]*+\d)(?=\d*+[a-f])[\da-f]{7,}\b|(?<![\w#\[])\d{6,}\b",  # hashes and ids
            r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
            r"(?:/tmp|/var/folders|/Temp|/_temp)/[^\s'\":]*",
            r"(?<![\w./:-])(?:[A-Z]:)?/(?:[^\s/'\":]++/)+",  # where the checkout lies
            r"(?<=\w)(?::\d+)+|(?<=\w):?[(\[]\d+, ?\d+[)\]]|\bline \d+",
            r"[_=-]{2,}",
        )
    )
)


def essence(text: str) -> str:
    """A line without what differs from run to run."""
    return " ".join(_INCIDENTAL.sub("", text.replace("\\", "/")).split())


def signature_of(causes: Iterable[str]) -> str:
    # Sorted, because tests that run in parallel fail in any order.
    text = "\n".join(sorted(set(causes)))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
