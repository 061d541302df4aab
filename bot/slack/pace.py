"""How long the Slack edge waits for things."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pace:
    """All in seconds."""

    poll: float = 0.25
    """Between looks at the queue. Nothing announces that a thread's next job has become free."""
    heartbeat: float = 2
    """Between looks for lost jobs, for deleted questions, and for a gap in the listening."""
    stalled: float = 5
    """A job that began this long ago, and whose lock nobody holds, has lost its worker."""
    gap: float = 15
    """If no replica has listened for this long, Slack's history is searched for questions."""
    slow: float = 1
    """A question that is unfinished after this long gets a reaction."""
    digest: float = 15
    """Between looks for a digest that has fallen due."""
    tidy: float = 600
    """Between deletions of old questions and idle threads."""
    first_retry: float = 1
    longest_retry: float = 60
    settle: float = 5
    """For a post that may still be on its way, before the thread is searched for it."""
    attempt: float = 600
    """The longest that one attempt at a question may take."""
    grace: float = 20
    """For running answers at shutdown. Any that need longer are taken up at the next start."""
    socket_check: float = 20

    def backoff(self, retries: int) -> float:
        return min(self.first_retry * 2.0 ** min(retries, 20), self.longest_retry)

    @property
    def quick_retries(self) -> list[float]:
        """The waits after a failed call to Slack, before the whole attempt is given up."""
        return [self.backoff(retries) for retries in range(3)]


DEFAULT_PACE = Pace()
