"""What can go wrong with a model. Each message is one line, fit to show as it is."""


class ModelError(Exception):
    """A model cannot be had or used. The message names the cause and the remedy."""


class PromptTooLong(ModelError):
    """The prompt does not fit the model's context."""


class CallSyntaxError(ValueError):
    """Text is not a well-formed list of calls to the given tools."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".") if lines else type(error).__name__
