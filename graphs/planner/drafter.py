"""The drafter: a small network, taught from the example bank, that proposes plans."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from graphs.planner.steps import SYMBOLS, calls_for
from graphs.planner.vocabulary import BadCall
from models.calls import Draft
from models.pointer.network import PointerNetwork, Sentence
from models.pointer.search import likeliest

WEIGHTS = Path(__file__).parent / "drafter.safetensors"

Known = Mapping[str, int]
"""The words that the queue knows, each with one of these marks."""
PERSON, PULL_REQUEST, REPOSITORY = 1, 2, 3


class Drafter:
    def __init__(self, weights: Path | None = WEIGHTS) -> None:
        """Without weights it is untaught. Blocks while the encoder loads."""
        self.network = PointerNetwork(SYMBOLS)
        if weights:
            self.network.load(weights)

    def drafts(self, words: Sequence[str], known: Known, context: str) -> list[Draft]:
        """The likeliest plans first."""
        drafts = []
        for steps, probability in likeliest(self.network, sentence(words, known, context)):
            with suppress(BadCall):
                drafts.append(Draft(calls_for(steps, words), probability))
        return drafts


def sentence(words: Sequence[str], known: Known, context: str) -> Sentence:
    marks = (known.get(word, 0) for word in words)
    # A long number's digits say nothing of what it is.
    shown = (re.sub(r"^\d{3,}$", "123", word) for word in words)
    return Sentence(tuple(shown), tuple(marks), context)
