"""One JSON action per reply: tool calling for a model whose chat template has none."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from models.errors import first_line
from models.native.forms import UNREADABLE, Reading, invalid_call, json_call
from models.signatures import ToolSchema

_FORMS = (
    'To call a tool: {"tool": "NAME", "arguments": {"KEY": "VALUE"}}\n'
    'When no call is needed: {"answer": "TEXT"}'
)
NUDGE = f"Reply again with exactly one JSON object and nothing else.\n{_FORMS}"


def describe_tools(tools: Sequence[ToolSchema]) -> str:
    """Tools often share their arguments, which are then spelled out once."""
    lines = ["Reply with exactly one JSON object and nothing else.", _FORMS, "", "Tools:"]
    first_with: dict[str, str] = {}
    for function in (tool["function"] for tool in tools):
        name, properties = function["name"], function["parameters"].get("properties", {})
        arguments = "".join(f"\n  {key}: {_describe(spec)}" for key, spec in properties.items())
        if arguments and first_with.setdefault(arguments, name) != name:
            arguments = f" Arguments as for {first_with[arguments]}."
        lines.append(f"- {name}: {function.get('description', '')}{arguments}")
    return "\n".join(lines)


def _describe(schema: Mapping[str, Any]) -> str:
    one = schema.get("items", schema)
    kind = "|".join(map(str, one.get("enum", ()))) or one.get("type", "string")
    kind = f"list of {kind}" if "items" in schema else kind
    return f"{kind}. {schema.get('description', '')}".strip()


def as_plain_chat(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Calls become the assistant's words, and their results the user's."""
    chat: list[BaseMessage] = []
    for message in messages:
        if isinstance(message, AIMessage):
            actions = [{"tool": c["name"], "arguments": c["args"]} for c in message.tool_calls]
            lines = [json.dumps(action, ensure_ascii=False) for action in actions]
            lines += [call["args"] or "" for call in message.invalid_tool_calls]
            chat.append(AIMessage("\n".join(lines) or json.dumps({"answer": message.text})))
        elif isinstance(message, ToolMessage):
            # Some templates insist that the two sides take turns.
            earlier = f"{chat.pop().text}\n" if chat and chat[-1].type == "human" else ""
            chat.append(HumanMessage(f"{earlier}Result: {message.text}"))
        else:
            chat.append(message)
    return chat


def read_action(text: str) -> Reading:
    """The first object counts: a small model fences it, explains it, or invents its result."""
    try:
        if "{" not in text:
            raise ValueError("it holds no JSON object")
        action, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        if "answer" in action and not {"tool", "name"} & action.keys():
            return Reading(str(action["answer"]))
        return Reading(calls=[json_call(action)])
    except UNREADABLE as error:
        return Reading(invalid=[invalid_call(text, first_line(error))])
