"""Puts a failure together from the passages kept of a log."""

import re

from tools.logs.cleaning import clean_lines
from tools.logs.excerpt import Passage
from tools.logs.failure import Failure, LogLine
from tools.masking import mask


def diagnose(passages: list[Passage]) -> Failure:
    found = [
        line for line in clean_lines(passages) if re.search("Error|ERROR|error:|FAILED", line.text)
    ]
    lines = tuple(LogLine(n, mask(text)[:200], i) for i, (n, text) in enumerate(found[-10:]))
    return Failure(lines=lines, headline=lines[0].text if lines else "")
