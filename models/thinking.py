"""The tags around a model's thoughts, which no user is to see."""

OPENING = "<think>"
CLOSING = "</think>"


def without_thinking(text: str) -> str:
    """The opening tag may have been in the prompt, and the closing one may never have come."""
    return text.rpartition(CLOSING)[2].partition(OPENING)[0].strip()
