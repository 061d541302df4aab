"""The likeliest step sequences for a sentence."""

import math

import torch

from models.pointer.network import PointerNetwork, Reading, Sentence, Step

END = "end"
_BEAMS = 5
_MOST_STEPS = 40
_LEAST_LOG_PROBABILITY = math.log(1e-4)
_LEAST_LOG_SHARE = math.log(1e-3)


@torch.inference_mode()
def likeliest(network: PointerNetwork, sentence: Sentence) -> list[tuple[list[Step], float]]:
    """A few sequences with their probabilities, the likeliest first."""
    reading = network.read([sentence])
    end = network.number(END)
    beams, scores = torch.tensor([[network.number(sentence.start)]]), torch.zeros(1).float()
    finished: list[tuple[list[Step], float]] = []
    while len(beams) and beams.shape[1] <= _MOST_STEPS:
        count = len(beams)
        copies = Reading(reading.words.expand(count, -1, -1), reading.padding.expand(count, -1))
        totals = scores[:, None] + network.predict(copies, beams)[:, -1]
        scores, places = totals.flatten().topk(_BEAMS)
        beams = torch.cat((beams[places // totals.shape[1]], places[:, None] % totals.shape[1]), 1)
        best = max([float(scores[0]), *(math.log(chance) for _, chance in finished)])
        worthwhile = scores > max(_LEAST_LOG_PROBABILITY, best + _LEAST_LOG_SHARE)
        ends = beams[:, -1] == end
        for beam, score in zip(beams[worthwhile & ends], scores[worthwhile & ends], strict=True):
            finished.append(([network.step(n) for n in beam[1:-1].tolist()], math.exp(score)))
        beams, scores = beams[worthwhile & ~ends], scores[worthwhile & ~ends]
    return sorted(finished, key=lambda each: -each[1])[:_BEAMS]
