"""Asking a local model for calls, in whichever form its chat template knows."""

from collections.abc import Sequence
from contextlib import suppress

from jinja2 import TemplateError
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from models.calls import ToolSchema, new_call, parse_calls
from models.engine.worker import Pause
from models.errors import CallSyntaxError
from models.history import instructions_first
from models.native.action import NUDGE, as_plain_chat, describe_tools, read_action
from models.native.forms import Reading, read_reply
from models.prompts import PromptEncoder
from models.schemas import plain_tool
from models.writer import Writer


class NativeCaller:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._has_own_form = template_calls_tools(writer.prompts)

    def call(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[ToolSchema],
        max_calls: int,
        max_tokens: int,
        pause: Pause,
    ) -> AIMessage:
        """Calls, malformed calls, or text if the model sees no need for either."""
        plain, chat = [plain_tool(tool) for tool in tools], _instructions_in_question(messages)

        def ask(chat: Sequence[BaseMessage], offered: Sequence[ToolSchema] = ()) -> AIMessage:
            prompt = self._writer.prompts.encode_chat_with_prefix(chat, offered)
            return self._writer.answer(prompt, max_tokens, pause)

        if self._has_own_form:
            reply = ask(chat, plain)
            reading = _read_compact(reply.text, tools) or read_reply(reply.text, tools)
        else:
            chat = [SystemMessage(describe_tools(plain)), *as_plain_chat(chat)]
            reply = ask(chat)
            reading = _read_compact(reply.text, tools) or read_action(reply.text)
            if reading.invalid and "{" not in reply.text and isinstance(messages[-1], ToolMessage):
                reading = Reading(reply.text)  # Words after a result mean that it has done.
            elif reading.invalid:
                reply = ask([*chat, reply, HumanMessage(NUDGE)])
                reading = _read_compact(reply.text, tools) or read_action(reply.text)
        reply.content = self._writer.readable(reading.text)
        reply.tool_calls = reading.calls[:max_calls]
        reply.invalid_tool_calls = reading.invalid[:max_calls]
        return reply


def template_calls_tools(prompts: PromptEncoder) -> bool:
    """Whether it shows tools, and writes a call that we can read. Many silently drop both."""
    tool = plain_tool({"function": {"name": "probe", "description": "Is it shown?"}})
    call = new_call("probe", key="value")
    chat = [HumanMessage("Go."), AIMessage("", tool_calls=[call]), ToolMessage("", tool_call_id="")]
    with suppress(TemplateError, TypeError):
        offer, _, rest = prompts.render_chat(chat, [tool]).rpartition("Go.")
        written = [each["args"] for each in read_reply(rest, [tool]).calls]
        return "Is it shown?" in offer + rest and written == [call["args"]]
    return False


def _instructions_in_question(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Templates put instructions, which vary, before the long list of tools that we would cache."""
    match instructions_first(messages):
        case [SystemMessage() as instructions, HumanMessage() as question, *rest]:
            return [HumanMessage(f"{instructions.text}\n\n{question.text}"), *rest]
        case unchanged:
            return unchanged


def _read_compact(text: str, tools: Sequence[ToolSchema]) -> Reading | None:
    """A model that was shown examples in our own format may follow them."""
    with suppress(CallSyntaxError):
        return Reading(calls=parse_calls(text, tools))
    return None
