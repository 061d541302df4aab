"""What goes into a conversation and what comes out, whichever edge carries it."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Question:
    id: str
    """Asking with the same id again replaces that turn, so a retried job does no harm."""
    thread: str
    user: str
    """Who asks, as the edge knows them: a Slack user id, or a name in the terminal."""
    text: str
    channel: str | None = None
    """The Slack channel that will see the reply. None in the terminal."""
    login: str | None = None
    """The forge login of `user`, where the edge knows it."""
    hears_of_waits: bool = False
    """Give an empty reply before waiting for the model's plan."""


@dataclass(frozen=True)
class Reply:
    """One state of the reply to a question. A later state replaces it, until the final one.

    What follows one that is not final must wait for a model.
    """

    final: bool
    text: str
    """The whole reply as escaped Slack mrkdwn."""
    fallback: str
    """Escaped text for notifications, short enough for `chat.update`."""
    blocks: list[dict[str, Any]]
    outcome: str
    prs: list[str]
    ci: Mapping[str, str]


Post = Callable[[Reply], Awaitable[str]]
"""Shows a reply that begins a thread, and returns that thread's key."""


class Answerer(Protocol):
    def answer(self, question: Question) -> AsyncGenerator[Reply]:
        """Raises only where the database is away, and then the question can be asked again."""

    async def digest(self, channel: str, post: Post) -> str:
        """Posts the channel's digest unless it is empty, and returns the outcome."""
