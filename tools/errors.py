"""What can go wrong in a look-up. Anything else that a tool raises is a bug."""

from collections.abc import Sequence

from tools.domain import PullRequest


class ForgeError(Exception):
    """The forge could not be read. The message is one line for users: the cause and the remedy."""


class Outage(ForgeError):
    """The forge is down or out of reach. The same request may work in a moment."""


class NotFound(ForgeError):
    """The forge has no such thing, or does not show it to this token."""


class Unreadable(ForgeError):
    """One part of a pull request cannot be had: its checks are refused, or a log has expired."""


class Mistake(Exception):
    """The question, or the model's reading of it, names something that cannot be looked up."""


class Unknown(Mistake):
    """No such pull request, person, label or topic. The message names it for the user."""


class Ambiguous(Mistake):
    """It could mean several things. The message asks the user which."""

    def __init__(self, message: str, choices: Sequence[PullRequest] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)
