"""A local model's replies: tokens in, thoughts kept within their budget, a message out."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import llguidance.hf
from langchain_core.messages import AIMessage, BaseMessage, UsageMetadata
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from models.calls import Draft, ToolSchema, format_calls, grammar, parse_calls
from models.engine.decoding import Completion, Continuation, Decoder, compile_grammar
from models.engine.prior import Prior
from models.engine.worker import Pause
from models.errors import PromptTooLong
from models.profiles import Profile
from models.prompts import Prompt, PromptEncoder
from models.thinking import CLOSING, OPENING, without_thinking

_END_OF_TURN = "<|im_end|>"  # Not every model that ends its turns with it lists it as an end.
_TAG_TOKENS = len(CLOSING) + 2  # No vocabulary takes more to spell a tag and a blank line.


class Writer:
    """It blocks, and is not thread-safe."""

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, profile: Profile
    ) -> None:
        self.prompts = PromptEncoder(tokenizer, thinking=bool(profile.thinking))
        self._name = profile.model_id
        self._tokenizer = tokenizer
        self._decoder = Decoder(model, _stop_tokens(model, tokenizer), profile.context)
        self._thinking_tokens = profile.thinking_tokens if profile.thinking else 0
        self._closing = tokenizer.encode(f"\n{CLOSING}\n\n", add_special_tokens=False)
        special = [each.content for each in tokenizer.added_tokens_decoder.values() if each.special]
        self._special = re.compile("|".join(map(re.escape, special)))

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer)

    def prose(self, messages: Sequence[BaseMessage], max_tokens: int, pause: Pause) -> AIMessage:
        reply = self.answer(self.prompts.encode_chat_with_prefix(messages), max_tokens, pause)
        reply.content = self.readable(reply.text)
        return reply

    def readable(self, text: str) -> str:
        return self._special.sub("", text).strip()

    def answer(self, prompt: Prompt, max_tokens: int, pause: Pause) -> AIMessage:
        """What the model writes once it has thought, with the markers of its calls left in."""
        going = self._decoder.start(prompt.tokens, pause, prompt.prefix_length)
        has_opened, answer = self._ends_in(OPENING), Completion([], "stop")
        if not has_opened(going.tokens):
            answer = going.write(max_tokens, until=has_opened)
        if has_opened(going.tokens):
            self._think(going, leaving=max_tokens)
            answer = going.write(max_tokens)
        return self._message(without_thinking(self._decode(answer.tokens)), prompt, going, answer)

    def plan(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[ToolSchema],
        max_calls: int,
        drafts: Sequence[Draft],
        pause: Pause,
    ) -> AIMessage:
        """At least one valid call, and nothing else."""
        matcher = compile_grammar(self._vocabulary, grammar(tools, max_calls))
        prior = Prior(
            (self._vocabulary.tokenize_str(f" {format_calls(d.calls, tools)}\n"), d.probability)
            for d in drafts
        )
        prompt = self.prompts.encode_transcript(messages, tools)
        going = self._decoder.start(prompt.tokens, pause, prompt.prefix_length)
        plan = going.write_constrained(matcher, prior)
        if plan.finish_reason == "length":
            raise PromptTooLong(
                f"A prompt of {len(prompt.tokens)} tokens leaves the model's context no room for "
                "the calls: shorten it, or choose a model with a longer context."
            )
        reply = self._message("", prompt, going, plan)
        reply.tool_calls = parse_calls(self._vocabulary.decode_str(plan.tokens), tools)
        return reply

    def _think(self, going: Continuation, *, leaving: int) -> None:
        """Let an open thought run to its end or its budget's, and see that it is closed."""
        has_closed = self._ends_in(CLOSING)
        budget = min(self._thinking_tokens, going.room - leaving - len(self._closing))
        if not has_closed(going.write(budget, until=has_closed).tokens):
            going.tokens += self._closing

    def _ends_in(self, tag: str) -> Callable[[list[int]], bool]:
        return lambda tokens: self._decode(tokens[-_TAG_TOKENS:]).rstrip().endswith(tag)

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _message(
        self, text: str, prompt: Prompt, going: Continuation, last: Completion
    ) -> AIMessage:
        return AIMessage(
            text,
            response_metadata={"model_name": self._name, "finish_reason": last.finish_reason},
            usage_metadata=UsageMetadata(
                input_tokens=len(prompt.tokens),
                output_tokens=len(going.tokens) - len(prompt.tokens),
                total_tokens=len(going.tokens),
                input_token_details={"cache_read": going.cached_tokens},
            ),
        )


def _stop_tokens(model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> set[int]:
    configured = model.generation_config.eos_token_id
    candidates = [
        *(configured if isinstance(configured, list) else [configured]),
        tokenizer.eos_token_id,
        tokenizer.get_added_vocab().get(_END_OF_TURN),
    ]
    return {token for token in candidates if isinstance(token, int)}
