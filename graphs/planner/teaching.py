"""Teaching the drafter: the bundled bank ahead of time, and a team's own examples at start.

`python -m graphs.planner.teaching` rebuilds the bundled weights.
"""

import logging
import os
import random
import zlib
from collections.abc import Sequence
from pathlib import Path

import torch

from graphs.planner.bank import Example, bundled_examples, fingerprint
from graphs.planner.drafter import WEIGHTS, Drafter
from graphs.planner.lessons import Lessons
from models.pointer.training import train

logger = logging.getLogger(__name__)

EPOCHS = 10
RATE = 2e-3
OWN_EPOCHS = 6
OWN_RATE = 4e-4
OWN_REPEATS = 4
REVISED_EXAMPLES = 400
"""Bundled examples that each epoch mixes in, so that nothing is forgotten."""


def is_held_out(example: Example) -> bool:
    """One in twenty is never taught, so that the drafter can be measured."""
    return zlib.crc32(example.question.encode()) % 20 == 0


def drafter_with(own: Sequence[Example], bundled: Sequence[Example], cache_dir: Path) -> Drafter:
    """Blocks while it learns `own`, the first time that it meets them."""
    cached = cache_dir / f"drafter-{fingerprint([*bundled, *own])}.safetensors"
    if not cached.exists():
        logger.info("Learning %d examples of your own. This is done once.", len(own))
        chance, drafter = random.Random(0), Drafter()
        torch.manual_seed(0)
        revised = max(REVISED_EXAMPLES, 2 * OWN_REPEATS * len(own))
        epochs = [
            Lessons([*own] * OWN_REPEATS + chance.choices(bundled, k=revised), seed).epoch()
            for seed in range(OWN_EPOCHS)
        ]
        train(drafter.network, epochs, OWN_RATE)
        cache_dir.mkdir(parents=True, exist_ok=True)
        unfinished = cached.with_suffix(f".{os.getpid()}")
        drafter.network.save(unfinished, {})
        unfinished.replace(cached)
    return Drafter(cached)


def teach_bundled() -> None:
    torch.manual_seed(0)
    examples, drafter = bundled_examples(), Drafter(weights=None)
    lessons = Lessons([example for example in examples if not is_held_out(example)])
    train(drafter.network, [lessons.epoch() for _ in range(EPOCHS)], RATE)
    drafter.network.save(WEIGHTS, {"bank": fingerprint(examples)})


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("models.pointer").setLevel(logging.DEBUG)
    teach_bundled()
