"""Finding pull requests by what they are about: "the timeout one", or a branch."""

import asyncio
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import islice

import numpy as np
from langchain_core.embeddings import Embeddings

from tools.domain import PullRequest
from tools.markdown import paragraphs
from tools.words import rarity, stems

LIKELY = 0.5
"""The least score of a match. All the topic's words in a title score 1, before meaning adds."""
RIVAL = 0.85
"""A match scoring this share of the best one is as likely as it."""
BODY_PARAGRAPHS = 3
BODY_CHARS = 300
MOST_EMBEDDED = 300


async def on_topic(
    topic: str, pull_requests: Sequence[PullRequest], embeddings: Embeddings, *, best: bool
) -> list[PullRequest]:
    """The matches, likeliest first. With `best`, only the likeliest and its close rivals."""
    from_branch = [pr for pr in pull_requests if _is_branch(topic, pr.head)]
    into_branch = [pr for pr in pull_requests if _is_branch(topic, pr.base)]
    if from_branch or into_branch:
        return from_branch if best and from_branch else [*dict.fromkeys(from_branch + into_branch)]
    if not pull_requests:
        return []
    by_words = await asyncio.to_thread(_word_scores, topic, pull_requests)
    shortlist = np.argsort(-by_words, kind="stable")[:MOST_EMBEDDED]
    candidates = [pull_requests[index] for index in shortlist]
    vectors = np.array(await embeddings.aembed_documents([topic, *(p.title for p in candidates)]))
    closeness = vectors[1:] @ vectors[0]
    # Unrelated titles lie below 0.25; meaning alone is enough from 0.5.
    scores = by_words[shortlist] + 2 * np.clip(closeness - 0.25, -0.1, 0.3)
    floor = max(LIKELY, scores.max() * (RIVAL if best else LIKELY))
    return [candidates[i] for i in np.argsort(-scores, kind="stable") if scores[i] >= floor]


def _is_branch(topic: str, branch: str) -> bool:
    typed, branch = topic.casefold(), branch.casefold()
    looks_like_one = any(mark in typed for mark in "/-_")
    return looks_like_one and typed in (branch, branch.partition("/")[2])


def _word_scores(topic: str, pull_requests: Sequence[PullRequest]) -> np.ndarray:
    """The share of the topic that each pull request's words cover, rare words counting most."""
    named = [stems(" ".join((pr.title, pr.head, *pr.labels))) for pr in pull_requests]
    described = [stems(_gist(pr.body)) for pr in pull_requests]
    weights = rarity([name | body for name, body in zip(named, described, strict=True)])
    wanted = {_respelled(word, weights) for word in stems(topic)}
    rarest = max(weights.values(), default=1.0)
    total = sum(weights.get(word, rarest) for word in wanted) or 1.0
    covered = [
        sum(weights[word] * (1 if word in name else 0.6) for word in wanted & (name | body))
        for name, body in zip(named, described, strict=True)
    ]
    return np.array([each / total for each in covered])


def _gist(body: str) -> str:
    return " ".join(islice(paragraphs(body), BODY_PARAGRAPHS))[:BODY_CHARS]


def _respelled(word: str, known: dict[str, float]) -> str:
    if word in known or len(word) < 4 or word.isdigit():
        return word
    longer = [other for other in known if other.startswith(word)]
    return next(iter(longer or get_close_matches(word, known, n=1, cutoff=0.82)), word)
