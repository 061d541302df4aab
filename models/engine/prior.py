"""What a caller expects the model to write, as a lean on each token that it chooses."""

import math
from collections import defaultdict
from collections.abc import Iterable

from torch import Tensor

WEIGHT = 4.0
"""How much more the caller's odds count than the model's."""
FLOOR = 0.002
"""The probability granted to a token that no draft expects."""


class Prior:
    def __init__(self, drafts: Iterable[tuple[list[int], float]] = ()) -> None:
        """Token sequences and their probabilities, the likeliest first."""
        self._drafts = list(drafts)

    def likeliest_after(self, written: list[int]) -> list[int]:
        return next((rest for rest, _ in self._continuing(written)), [])

    def applied(self, logits: Tensor, written: list[int]) -> Tensor:
        """A product of two experts: the model overrules a draft only where it is far surer."""
        expected: dict[int, float] = defaultdict(float)
        for rest, probability in self._continuing(written):
            expected[rest[0]] += probability
        leaning = logits.clone()
        for token, probability in expected.items():
            leaning[token] += WEIGHT * math.log1p(probability / FLOOR)
        return leaning

    def _continuing(self, written: list[int]) -> Iterable[tuple[list[int], float]]:
        for tokens, probability in self._drafts:
            if tokens[: len(written)] == written and len(tokens) > len(written):
                yield tokens[len(written) :], probability
