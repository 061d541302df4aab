"""What an argument of a look-up may hold."""

from dataclasses import dataclass
from typing import Literal

NUMBER = r"[1-9][0-9]{0,8}"


@dataclass(frozen=True)
class Slot:
    """One of `fixed`, or what `copies` takes from the question."""

    description: str
    """For the model."""
    fixed: tuple[str, ...] = ()
    copies: Literal["number", "word", "words"] | None = None
    amount: str | None = None
    """The pattern of a figure that is worked out, not copied: "a fortnight" is `2w`."""


def person(description: str, *groups: str) -> Slot:
    fixed = ("me", *groups)
    return Slot(f"{description}: a login, or {', '.join(fixed)}", fixed, "word")


def period(description: str) -> Slot:
    days = ("today", "yesterday")
    return Slot(f"{description}: 36h, 3d, 2w, today", days, amount="[1-9][0-9]{0,3}[hdw]")


def amount(description: str) -> Slot:
    return Slot(description, amount=NUMBER)
