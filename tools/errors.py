"""What can go wrong in a look-up. Anything else that a tool raises is a bug."""


class ForgeError(Exception):
    """The forge could not be read. The message is one line for users: the cause and the remedy."""


class NotFound(ForgeError):
    """The forge has no such thing, or does not show it to this token."""


class Unreadable(ForgeError):
    """One part of a pull request cannot be had: its checks are refused, or a log has expired."""
