"""The limits and the error policy that an admin sets."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

OnMistake = Literal["repair", "tell", "fail"]


@dataclass(frozen=True)
class Policy:
    recursion_limit: int = 12
    """Graph steps in a turn. A plain question takes three: agent, specialists, answer."""
    on_mistake: OnMistake = "repair"
    stale_after: timedelta = timedelta(days=7)
