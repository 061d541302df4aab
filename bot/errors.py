class SetupError(Exception):
    """Pulley cannot start. The message is one line: the cause and the remedy."""


def one_line(text: str) -> str:
    """Outside text for a terminal: no line breaks, no escape sequences."""
    return "".join(each if each.isprintable() else " " for each in text)
