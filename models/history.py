"""A conversation in the shape that every provider and chat template takes."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolCall


def instructions_first(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Gemini's client drops, and some chat templates refuse, a system message that comes later."""
    instructions = [each.text for each in messages if isinstance(each, SystemMessage)]
    others = [each for each in messages if not isinstance(each, SystemMessage)]
    return [SystemMessage("\n\n".join(instructions)), *others] if instructions else others


def with_calls_mended(message: AIMessage) -> AIMessage:
    """A malformed call cannot be sent back, yet its result needs a call to answer."""
    empty = [
        ToolCall(name=call["name"] or "unreadable", args={}, id=call["id"], type="tool_call")
        for call in message.invalid_tool_calls
    ]
    calls = [*message.tool_calls, *empty]
    return message.model_copy(update={"tool_calls": calls, "invalid_tool_calls": []})
