"""Messages as a local model's tokens: its own chat template, or a plain transcript."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from transformers import PreTrainedTokenizerBase

from models.calls import ToolSchema, format_calls
from models.history import instructions_first, with_calls_mended

_ROLES = {"system": "system", "ai": "assistant", "tool": "tool"}


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    prefix_length: int = 0
    """How many of the first tokens other prompts will share, and so are worth caching."""


def write_transcript(
    messages: Sequence[BaseMessage], tools: Sequence[ToolSchema]
) -> tuple[str, str]:
    """The instructions, and the `Q:` and `A:` lines that follow them, up to an open `A:`."""
    instructions, lines = "", []
    for message in messages:
        # One line each, so that a question cannot pass itself off as an earlier exchange.
        text = " ".join(message.text.split())
        if isinstance(message, SystemMessage):
            instructions += f"{message.text.strip()}\n\n"
        elif isinstance(message, AIMessage):
            lines.append(f"A: {text or format_calls(message.tool_calls, tools)}")
        elif not isinstance(message, ToolMessage):
            lines.append(f"Q: {text}")
        elif text:
            lines.append(f"Result: {text}")
    return instructions, "\n".join([*lines, "A:"])


class PromptEncoder:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, *, thinking: bool = False) -> None:
        self._tokenizer = tokenizer
        self._thinking = thinking
        # All added tokens, since Qwen's `<think>` and `<tool_call>` are not flagged as special.
        markers = [text for text in tokenizer.get_added_vocab() if len(text.strip()) > 1]
        self._marker_start = re.compile(f"(?={'|'.join(map(re.escape, markers)) or '(?!)'})(.)")

    def render_chat(self, messages: Sequence[BaseMessage], tools: Sequence[ToolSchema] = ()) -> str:
        turns = [_turn(message) for message in instructions_first(messages)]
        text = self._tokenizer.apply_chat_template(
            self._defuse([turn for turn in turns if turn]),
            tools=self._defuse(list(tools)) or None,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=self._thinking,
        )
        return str(text)

    def encode_chat(
        self, messages: Sequence[BaseMessage], tools: Sequence[ToolSchema] = ()
    ) -> list[int]:
        # A template that wants a token at the start writes it itself.
        text = self.render_chat(messages, tools)
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def encode_chat_with_prefix(
        self, messages: Sequence[BaseMessage], tools: Sequence[ToolSchema] = ()
    ) -> Prompt:
        """The prefix is whatever comes before the first question."""
        tokens = self.encode_chat(messages, tools)
        instructions = [each for each in messages if isinstance(each, SystemMessage)]
        others = [self.encode_chat([*instructions, HumanMessage(text)], tools) for text in "ab"]
        return Prompt(tokens, _shared(tokens[:-1], *others))

    def encode_transcript(
        self, messages: Sequence[BaseMessage], tools: Sequence[ToolSchema]
    ) -> Prompt:
        """The prefix is the instructions."""
        instructions, exchanges = map(self._defuse, write_transcript(messages, tools))
        # Encoded whole: the blank line is split differently when nothing follows it.
        tokens = self._tokenizer.encode(instructions + exchanges)
        return Prompt(tokens, _shared(tokens[:-1], self._tokenizer.encode(instructions)))

    def _defuse(self, value: Any) -> Any:
        """Break up whatever spells a control token: `<|im_end|>` becomes `< |im_end|>`."""
        if isinstance(value, Mapping):
            return {self._defuse(key): self._defuse(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._defuse(each) for each in value]
        if not isinstance(value, str):
            return value
        encodable = value.encode(errors="replace").decode()  # JSON can carry half a surrogate pair.
        return self._marker_start.sub(r"\1 ", encodable)


def _turn(message: BaseMessage) -> dict[str, Any] | None:
    turn = {"role": _ROLES.get(message.type, "user"), "content": str(message.text)}
    if isinstance(message, AIMessage) and (calls := with_calls_mended(message).tool_calls):
        functions = [{"name": call["name"], "arguments": call["args"]} for call in calls]
        return turn | {"tool_calls": [{"type": "function", "function": f} for f in functions]}
    return turn if message.text or message.type in ("human", "tool") else None


def _shared(*sequences: list[int]) -> int:
    columns = list(zip(*sequences, strict=False))
    return next((i for i, column in enumerate(columns) if len(set(column)) > 1), len(columns))
