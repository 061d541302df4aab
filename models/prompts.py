"""Messages as a local model's tokens: a chat for prose, a plain transcript for calls."""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from transformers import PreTrainedTokenizerBase

from models.calls import ToolSchema, format_calls

_ROLES = {"system": "system", "ai": "assistant"}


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
    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        # All added tokens, since Qwen's `<think>` and `<tool_call>` are not flagged as special.
        markers = [text for text in tokenizer.get_added_vocab() if len(text.strip()) > 1]
        self._marker_start = re.compile(f"(?={'|'.join(map(re.escape, markers)) or '(?!)'})(.)")

    def encode_chat(self, messages: Sequence[BaseMessage]) -> list[int]:
        chat = [
            {"role": _ROLES.get(message.type, "user"), "content": self._defuse(message.text)}
            for message in messages
            if message.text or message.type == "human"
        ]
        text = self._tokenizer.apply_chat_template(
            chat, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        tokens: list[int] = self._tokenizer.encode(str(text), add_special_tokens=False)
        return tokens

    def encode_transcript(
        self, messages: Sequence[BaseMessage], tools: Sequence[ToolSchema]
    ) -> tuple[list[int], int]:
        """The tokens, and how many of the first ones depend on the instructions alone."""
        instructions, exchanges = map(self._defuse, write_transcript(messages, tools))
        # Encoded whole: the blank line is split differently when nothing follows it.
        tokens = self._tokenizer.encode(instructions + exchanges)
        shared = 0
        for token, alone in zip(tokens[:-1], self._tokenizer.encode(instructions), strict=False):
            if token != alone:
                break
            shared += 1
        return tokens, shared

    def _defuse(self, text: str) -> str:
        """Break up whatever spells a control token: `<|im_end|>` becomes `< |im_end|>`."""
        encodable = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair.
        return self._marker_start.sub(r"\1 ", encodable)
