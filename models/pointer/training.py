"""Teaching the network from sentences and their steps."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn.utils.rnn import pad_sequence

from models.pointer.network import PointerNetwork, Sentence, Step
from models.pointer.search import END

logger = logging.getLogger(__name__)

_BATCH_SIZE = 32
_WARM_UP = 0.06


@dataclass(frozen=True)
class Lesson:
    sentence: Sentence
    steps: tuple[Step, ...]


def train(network: PointerNetwork, epochs: Sequence[Sequence[Lesson]], rate: float) -> None:
    """Each epoch has lessons of its own, so that the caller can vary them."""
    batched = [_batches(lessons) for lessons in epochs]
    total = sum(map(len, batched))
    weights = list(network.learned().values())
    optimizer = torch.optim.AdamW(weights, rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / (total * _WARM_UP), 1 - done / total)
    )
    network.train()
    for number, batches in enumerate(batched, start=1):
        losses = []
        for batch in batches:
            loss = _loss(network, batch)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        logger.debug("Epoch %d of %d: loss %.3f", number, len(batched), sum(losses) / len(losses))
    network.eval()


def _batches(lessons: Sequence[Lesson]) -> list[list[Lesson]]:
    """Sentences of roughly one length go together: little padding, yet a mix of kinds."""
    chance = random.Random(len(lessons))

    def length(lesson: Lesson) -> float:
        pieces = sum(1 + len(word) / 12 for word in lesson.sentence.words)
        return pieces * chance.uniform(0.85, 1.15)

    ordered = sorted(lessons, key=length)
    batches = [ordered[at : at + _BATCH_SIZE] for at in range(0, len(ordered), _BATCH_SIZE)]
    chance.shuffle(batches)
    return batches


def _loss(network: PointerNetwork, batch: Sequence[Lesson]) -> torch.Tensor:
    rows = [
        torch.tensor([network.number(step) for step in (each.sentence.start, *each.steps, END)])
        for each in batch
    ]
    steps = pad_sequence(rows, batch_first=True, padding_value=-1)
    reading = network.read([lesson.sentence for lesson in batch])
    predicted = network.predict(reading, steps[:, :-1].relu())
    loss = torch.nn.functional.nll_loss(
        predicted.mT, steps[:, 1:], ignore_index=-1, reduction="sum"
    )
    return loss / len(batch)
