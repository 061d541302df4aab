"""Greedy decoding, free or under a grammar.

A step of several tokens costs little more than a step of one. So both loops feed at once what is
known (tokens that the grammar forces) or likely (a draft from the caller, or from the prompt).
"""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import PreTrainedModel

from models.engine.context import Context
from models.engine.prior import Prior
from models.errors import ModelError, PromptTooLong

_CACHED_PREFIXES = 2  # Each takes hundreds of megabytes.
_DRAFT_TOKENS = 7
_DRAFT_MATCH_LENGTHS = (3, 2)


@dataclass(frozen=True)
class Completion:
    tokens: list[int]
    finish_reason: Literal["stop", "length"]
    cached_tokens: int = 0


class Decoder:
    """Runs one model. It is not thread-safe."""

    def __init__(self, model: PreTrainedModel, stop_tokens: Collection[int]) -> None:
        self._model = model
        self._stop_tokens = stop_tokens
        self._context_size: int = getattr(
            model.config.get_text_config(), "max_position_embeddings", 8192
        )
        self._prefixes: dict[tuple[int, ...], Context] = {}

    @torch.inference_mode()
    def write(self, prompt: list[int], max_tokens: int, cancelled: threading.Event) -> Completion:
        """Continue the prompt up to a stop token."""
        limit = min(max_tokens, self._room_after(prompt))
        context = Context(self._model)
        written: list[int] = []
        unread = prompt
        while len(written) < limit:
            draft = []
            if written and context.can_truncate:
                draft = draft_from(prompt + written)[: limit - len(written) - 1]
            logits = context.read(unread + draft, cancelled, keep=len(draft) + 1)
            for token, drafted in zip(logits.argmax(-1).tolist(), [*draft, None], strict=True):
                if token in self._stop_tokens:
                    return Completion(written, "stop")
                written.append(token)
                if token != drafted:
                    break
            if draft:
                context.truncate(len(prompt) + len(written) - 1)
            unread = written[-1:]
        return Completion(written, "length")

    @torch.inference_mode()
    def write_constrained(
        self,
        prompt: list[int],
        prefix_length: int,
        matcher: LLMatcher,
        prior: Prior,
        cancelled: threading.Event,
    ) -> Completion:
        """Continue the prompt to the grammar's end. Its first `prefix_length` tokens are cached."""
        limit = self._room_after(prompt)
        prefix = tuple(prompt[:prefix_length])
        cached_tokens = prefix_length if prefix in self._prefixes else 0
        context = self._context_after(prefix, cancelled)
        written: list[int] = []
        while not matcher.is_stopped():
            if len(written) >= limit:
                return Completion(written, "length", cached_tokens)
            expected = prior.likeliest_after(written)
            # llguidance holds back a forced tail that could merge with what follows it, so
            # forcing keeps to the tokenisation that the model knows.
            if forced := [] if expected else matcher.compute_ff_tokens():
                matcher.consume_tokens(forced)
                written += forced
                continue
            draft = expected[:-1][: limit - len(written) - 1] if context.can_truncate else []
            unread = (prompt + written)[context.length :]
            rows = context.read(unread + draft, cancelled, keep=len(draft) + 1)
            for logits, drafted in zip(rows, [*draft, None], strict=True):
                written.append(_best_allowed(prior.applied(logits, written), matcher))
                matcher.consume_token(written[-1])
                if written[-1] != drafted or matcher.is_stopped():
                    break
            if draft:
                context.truncate(len(prompt) + len(written) - 1)
        _raise_if_failed(matcher)
        return Completion(written, "stop", cached_tokens)

    def _room_after(self, prompt: Sequence[int]) -> int:
        if len(prompt) >= self._context_size:
            raise PromptTooLong(
                f"The prompt has {len(prompt)} tokens and the model's context holds "
                f"{self._context_size}: shorten it, or choose a model with a longer context."
            )
        return self._context_size - len(prompt)

    def _context_after(self, prefix: tuple[int, ...], cancelled: threading.Event) -> Context:
        context = self._prefixes.pop(prefix, None)
        if context is None:
            context = Context(self._model)
            if not prefix:
                return context
            context.read(prefix, cancelled)
            context.mark()
        context.rewind()
        self._prefixes[prefix] = context
        if len(self._prefixes) > _CACHED_PREFIXES:
            del self._prefixes[next(iter(self._prefixes))]
        return context


def _best_allowed(logits: torch.Tensor, matcher: LLMatcher) -> int:
    allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
    return int(logits[: len(allowed)].masked_fill(allowed == 0, -torch.inf).argmax())


def compile_grammar(vocabulary: LLTokenizer, lark: str) -> LLMatcher:
    matcher = LLMatcher(vocabulary, LLMatcher.grammar_from_lark(lark), log_level=0)
    _raise_if_failed(matcher)
    return matcher


def _raise_if_failed(matcher: LLMatcher) -> None:
    if matcher.is_error():
        cause = matcher.get_error().strip().splitlines()[0]
        raise ModelError(f"The grammar of the tools failed ({cause}): check their schemas.")


def draft_from(tokens: Sequence[int]) -> list[int]:
    """What followed the last few tokens when they last occurred. Prose often quotes its prompt."""
    for length in _DRAFT_MATCH_LENGTHS:
        ending = tokens[-length:]
        for end in range(len(tokens) - 1, length - 1, -1):
            if tokens[end - length : end] == ending:
                return list(tokens[end : end + _DRAFT_TOKENS])
    return []
