class SetupError(Exception):
    """Pulley cannot start. The message is one line: the cause and the remedy."""
