"""The compact call format: `list(author=tom, state!=draft, about="rate limit") ci(415)`.

It takes a fraction of the tokens of JSON, and on a CPU tokens are time.
"""

import json
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolCall

from models.call_grammar import grammar
from models.errors import CallSyntaxError
from models.signatures import BARE_VALUE, Parameter, Signature, ToolSchema, read_signatures

__all__ = ["Draft", "ToolSchema", "format_calls", "grammar", "new_call", "parse_calls"]

_OPENING = re.compile(r"([\w.-]+)\( *")
_ARGUMENT = re.compile(rf'(?:([\w.-]+) *(!?=) *)?("(?:[^"\\]|\\.)*"|{BARE_VALUE}) *')
_COMMA = re.compile(r", *")
_CLOSING = re.compile(r"\) *")


@dataclass(frozen=True)
class Draft:
    """Calls that something cheaper than the model expects, and how likely it thinks them."""

    calls: list[ToolCall]
    probability: float


def new_call(name: str, /, **arguments: Any) -> ToolCall:
    # Providers match results to calls by id, across the whole conversation.
    return ToolCall(name=name, args=arguments, id=str(uuid.uuid4()), type="tool_call")


def format_calls(calls: Sequence[ToolCall], tools: Sequence[ToolSchema]) -> str:
    """Write calls as text. Tools and keys that have no schema are written as plain `key=value`."""
    signatures = read_signatures(tools)
    return " ".join(
        _format_call(signatures.get(call["name"], Signature(call["name"], {})), call["args"])
        for call in calls
    )


def _format_call(signature: Signature, arguments: Mapping[str, Any]) -> str:
    given = [
        (signature.parameters.get(name, Parameter(name, {})), value)
        for name, value in arguments.items()
        if value is not None
    ]
    given.sort(key=lambda pair: not pair[0].positional)
    written = [
        parameter.label + parameter.spell(item)
        for parameter, value in given
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    return f"{signature.name}({', '.join(written)})"


def parse_calls(text: str, tools: Sequence[ToolSchema]) -> list[ToolCall]:
    """Read calls from text, dropping repeated values and repeated calls.

    Raises `CallSyntaxError` for bad syntax, an unknown tool or key, or a value of the wrong type.
    Enums, patterns and counts are not checked: they describe one turn, and examples outlive it.
    """
    signatures = read_signatures(tools)
    scanner = _Scanner(text.strip())
    calls: list[ToolCall] = []
    while not calls or scanner.rest:
        name = scanner.expect(_OPENING, "a call such as name(...)")[1]
        if name not in signatures:
            raise CallSyntaxError(f"unknown tool {name!r}: choose from {', '.join(signatures)}")
        arguments = _parse_arguments(scanner, signatures[name])
        if not any(_is_same_call(call, name, arguments) for call in calls):
            calls.append(new_call(name, **arguments))
    return calls


class _Scanner:
    def __init__(self, text: str) -> None:
        self.rest = text

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.rest):
            self.rest = self.rest[match.end() :]
        return match

    def expect(self, pattern: re.Pattern[str], description: str) -> re.Match[str]:
        if match := self.take(pattern):
            return match
        place = repr(self.rest[:30]) if self.rest else "the end"
        raise CallSyntaxError(f"expected {description} at {place}")


def _parse_arguments(scanner: _Scanner, signature: Signature) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    while not scanner.take(_CLOSING):
        if arguments:
            scanner.expect(_COMMA, "',' or ')'")
        key, operator, written = scanner.expect(_ARGUMENT, "an argument").groups("")
        parameter = _find_parameter(signature, key + operator, written)
        value = _parse_value(parameter, written)
        if parameter.repeats:
            values = arguments.setdefault(parameter.name, [])
            if value not in values:
                values.append(value)
        elif arguments.setdefault(parameter.name, value) != value:
            raise CallSyntaxError(f"{signature.name} takes only one value for {parameter.name}")
    return arguments


def _find_parameter(signature: Signature, label: str, written: str) -> Parameter:
    for parameter in signature.parameters.values():
        if label in (parameter.label, f"{parameter.name}="):
            return parameter
    labels = [each.label or f"<{each.name}>" for each in signature.parameters.values()]
    raise CallSyntaxError(
        f"{signature.name} does not take {label + written!r}: "
        f"it takes {', '.join(labels) or 'no arguments'}"
    )


def _parse_value(parameter: Parameter, written: str) -> str | int | bool:
    try:
        text: str = json.loads(written) if written.startswith('"') else written
    except json.JSONDecodeError:
        raise CallSyntaxError(f"{written!r} has a bad escape or a control character") from None
    match parameter.value_schema.get("type"):
        case "integer":
            if not re.fullmatch(r"-?[0-9]{1,18}", text):
                raise CallSyntaxError(f"{parameter.name} must be a whole number, not {text!r}")
            return int(text)
        case "boolean":
            if text not in ("true", "false"):
                raise CallSyntaxError(f"{parameter.name} must be true or false, not {text!r}")
            return text == "true"
        case _:
            return text


def _is_same_call(call: ToolCall, name: str, arguments: Mapping[str, Any]) -> bool:
    def unordered(given: Mapping[str, Any]) -> dict[str, Any]:
        return {key: set(it) if isinstance(it, list) else it for key, it in given.items()}

    return call["name"] == name and unordered(call["args"]) == unordered(arguments)
