"""The examples most like a question, to show to the model."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from langchain_core.embeddings import Embeddings

from graphs.planner.bank import Example
from tools.words import rarity

_SHORTLIST = 24


class Nearest:
    """Shared words pick a shortlist and meaning orders it, so the bank is never embedded whole."""

    def __init__(self, examples: Sequence[Example], embeddings: Embeddings) -> None:
        self._examples = examples
        self._embeddings = embeddings
        terms = [_terms(example.question) for example in examples]
        self._weights = rarity(terms)
        self._sizes = [sum(self._weights[term] for term in each) ** 0.5 or 1 for each in terms]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, each in enumerate(terms):
            for term in each:
                self._holders[term].append(index)

    def to(self, question: str, count: int) -> list[Example]:
        """The nearest last, where the model will heed it most."""
        shared: Counter[int] = Counter()
        for term in sorted(_terms(question) & self._weights.keys()):
            weight = self._weights[term]
            shared.update({index: weight / self._sizes[index] for index in self._holders[term]})
        shortlist = [self._examples[index] for index, _ in shared.most_common(_SHORTLIST)]
        texts = [question, *(example.question for example in shortlist)]
        vectors = np.array(self._embeddings.embed_documents([_numberless(t) for t in texts]))
        return [shortlist[index] for index in np.argsort(vectors[1:] @ vectors[0])[-count:]]


def _terms(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+|\d+", _numberless(text).casefold()))


def _numberless(text: str) -> str:
    return re.sub(r"\d+", "12", text)
