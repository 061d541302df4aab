"""Greedy decoding, free or under a grammar.

A step of several tokens costs little more than a step of one. So both loops feed at once what is
known (tokens that the grammar forces) or likely (a draft from the caller, or from the prompt).
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import PreTrainedModel

from models.engine.context import Context
from models.engine.prior import Prior
from models.engine.worker import Pause
from models.errors import ModelError, PromptTooLong

_CACHED_PREFIXES = 3  # For plans, prose and reading further. Each takes hundreds of megabytes.
_DRAFT_TOKENS = {3: 3, 2: 3, 1: 2}
"""By the length of the match. On AVX2, a step of more than four tokens costs much more."""


@dataclass(frozen=True)
class Completion:
    tokens: list[int]
    finish_reason: Literal["stop", "length"]


@dataclass
class Continuation:
    """A prompt and what has been written after it, in one stretch or several."""

    tokens: list[int]
    """After a stop token, add to them before writing again."""
    cached_tokens: int
    _context: Context
    _context_size: int
    _stop_tokens: Collection[int]
    _pause: Pause

    @property
    def room(self) -> int:
        return self._context_size - len(self.tokens)

    @torch.inference_mode()
    def write(
        self, max_tokens: int, until: Callable[[list[int]], bool] = lambda _: False
    ) -> Completion:
        """Go on up to a stop token, or until what is written meets the condition."""
        start, end = len(self.tokens), len(self.tokens) + min(max_tokens, self.room)

        def take(logits: torch.Tensor) -> bool:
            if (token := int(logits.argmax())) in self._stop_tokens:
                return True
            self.tokens.append(token)
            return until(self.tokens[start:])

        while len(self.tokens) < end:
            draft = draft_from(self.tokens) if len(self.tokens) > start else []
            if self._step(draft[: end - len(self.tokens) - 1], take):
                return Completion(self.tokens[start:], "stop")
        return Completion(self.tokens[start:], "length")

    @torch.inference_mode()
    def write_constrained(self, matcher: LLMatcher, prior: Prior) -> Completion:
        """Go on to the grammar's end."""
        start = len(self.tokens)

        def take(logits: torch.Tensor) -> bool:
            self.tokens.append(_best_allowed(prior.applied(logits, self.tokens[start:]), matcher))
            matcher.consume_token(self.tokens[-1])
            return matcher.is_stopped()

        while not matcher.is_stopped():
            if self.room <= 0:
                return Completion(self.tokens[start:], "length")
            # llguidance holds back a forced tail that could merge with what follows it, so
            # forcing keeps to the tokenisation that the model knows.
            if forced := matcher.compute_ff_tokens():
                matcher.consume_tokens(forced)
                self.tokens += forced
                continue
            draft = prior.likeliest_after(self.tokens[start:])[:-1]
            self._step(draft[: self.room - 1], take)
        _raise_if_failed(matcher)
        return Completion(self.tokens[start:], "stop")

    def _step(self, draft: list[int], take: Callable[[torch.Tensor], bool]) -> bool:
        """Read what is unread and a draft. `take` adds a token, or says that the end has come."""
        draft = draft if self._context.can_truncate else []
        unread = self.tokens[self._context.length :]
        rows = self._context.read(unread + draft, self._pause, keep=len(draft) + 1)
        for logits, drafted in zip(rows, [*draft, None], strict=True):
            settled = len(self.tokens)
            if (has_ended := take(logits)) or self.tokens[-1] != drafted:
                break
        if draft:
            self._context.truncate(settled)
        return has_ended


class Decoder:
    """Runs one model. It is not thread-safe."""

    def __init__(
        self, model: PreTrainedModel, stop_tokens: Collection[int], context_size: int | None = None
    ) -> None:
        self._model = model
        self._stop_tokens = stop_tokens
        most: int = getattr(model.config.get_text_config(), "max_position_embeddings", 8192)
        self._context_size = min(context_size or most, most)
        self._prefixes: dict[tuple[int, ...], Context] = {}

    @torch.inference_mode()
    def start(self, prompt: list[int], pause: Pause, prefix_length: int = 0) -> Continuation:
        """The prompt's first `prefix_length` tokens are cached. A start ends any before on them."""
        if len(prompt) >= self._context_size:
            raise PromptTooLong(
                f"The prompt has {len(prompt)} tokens and the model's context holds "
                f"{self._context_size}: shorten it, or choose a model with a longer context."
            )
        prefix = tuple(prompt[:prefix_length])
        cached_tokens = prefix_length if prefix in self._prefixes else 0
        context = self._context_after(prefix, pause)
        return Continuation(
            [*prompt], cached_tokens, context, self._context_size, self._stop_tokens, pause
        )

    def _context_after(self, prefix: tuple[int, ...], pause: Pause) -> Context:
        context = self._prefixes.pop(prefix, None)
        if context is None:
            context = Context(self._model)
            if not prefix:
                return context
            context.read(prefix, pause)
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
    for length, count in _DRAFT_TOKENS.items():
        ending = tokens[-length:]
        for end in range(len(tokens) - 1, length - 1, -1):
            if tokens[end - length : end] == ending:
                return list(tokens[end : end + count])
    return []
