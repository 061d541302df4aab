"""Reading the calls that Qwen and LFM models write. Nothing here raises on bad text."""

import ast
import json
import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import InvalidToolCall, ToolCall

from models.calls import new_call
from models.errors import first_line
from models.signatures import Parameter, Signature, ToolSchema, read_signatures

UNREADABLE = (ValueError, SyntaxError, RecursionError, MemoryError)
"""What `json` and `ast` raise: the last two for deep nesting."""

# A block that lacks its end runs up to the next one, or to where the text was cut.
_BLOCK = re.compile(
    r"(<tool_call>|<\|tool_call_start\|>)(.*?)(?:</tool_call>|<\|tool_call_end\|>|(?=\1)|\Z)",
    re.DOTALL,
)
_FUNCTION = re.compile(r"<function=([^<>\s]+)>(.*)</function>", re.DOTALL)
# The template adds one newline at each end. Any other white space is part of the value.
_PARAMETER = re.compile(r"\s*<parameter=([^<>\s]+)>\n?(.*?)\n?</parameter>\s*", re.DOTALL)
_NAME = re.compile(r'<function=([\w.-]+)|"(?:name|tool)": *"([\w.-]+)"|(\w+)\(')
_JSON_WORDS = {"true": True, "false": False, "null": None}

Signatures = Mapping[str, Signature]


@dataclass
class Reading:
    """Names and values are not checked against the schemas, as they are not by any provider."""

    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    invalid: list[InvalidToolCall] = field(default_factory=list)


def read_reply(text: str, tools: Sequence[ToolSchema]) -> Reading:
    signatures = read_signatures(tools)
    reading = Reading(_BLOCK.sub("", text).strip())
    for marker, body in _BLOCK.findall(text):
        read: Callable[[str, Signatures], list[ToolCall]] = _read_python
        if marker == "<tool_call>":
            read = _read_xml if body.lstrip().startswith("<") else _read_json
        try:
            reading.calls += read(body.strip(), signatures)
        except UNREADABLE as error:
            reading.invalid.append(invalid_call(body.strip(), first_line(error)))
    return reading


def invalid_call(text: str, why: str) -> InvalidToolCall:
    named = _NAME.search(text)
    return InvalidToolCall(
        name="".join(named.groups("")) if named else None,
        args=text,
        id=str(uuid.uuid4()),
        error=f"The call cannot be read: {why}.",
        type="invalid_tool_call",
    )


def json_call(written: object) -> ToolCall:
    match written:
        case {"name": str(name)} | {"tool": str(name)} if name:
            assert isinstance(written, dict)
            beside = {key: value for key, value in written.items() if key not in ("name", "tool")}
            arguments = beside.get("arguments", beside)
            return _call(name, json.loads(arguments) if isinstance(arguments, str) else arguments)
    raise ValueError("it needs a tool's name and its arguments")


def _call(name: str, arguments: object) -> ToolCall:
    if not isinstance(arguments, dict | None):
        raise ValueError("the arguments must be an object")
    # Raises for what cannot be stored or sent on: infinity, or half a surrogate pair.
    json.dumps([name, arguments], allow_nan=False, ensure_ascii=False).encode()
    return new_call(name, **arguments or {})


def _read_json(body: str, _: Signatures) -> list[ToolCall]:
    written = json.loads(body)
    several = written if written and isinstance(written, list) else [written]
    return [json_call(each) for each in several]


def _read_xml(body: str, signatures: Signatures) -> list[ToolCall]:
    if not (function := _FUNCTION.fullmatch(body)):
        raise ValueError("write <function=NAME>, its parameters, then </function>")
    name, rest = function[1], function[2].strip()
    parameters = signatures[name].parameters if name in signatures else {}
    arguments = {}
    while rest:
        if not (given := _PARAMETER.match(rest)) or "<parameter=" in given[2]:
            raise ValueError("write each argument as <parameter=KEY>, its value, then </parameter>")
        arguments[given[1]] = _typed(given[2], parameters.get(given[1]))
        rest = rest[given.end() :]
    return [_call(name, arguments)]


def _typed(text: str, parameter: Parameter | None) -> Any:
    """XML does not tell the string `415` from the number, so the schema has to."""
    if parameter is None:
        return text
    if text.lstrip().startswith("[") if parameter.repeats else not _is_string(parameter):
        with suppress(*UNREADABLE):
            return json.loads(text)
        with suppress(*UNREADABLE):
            return _literal(ast.parse(text.strip(), mode="eval").body)
    return text


def _is_string(parameter: Parameter) -> bool:
    return bool(parameter.value_schema.get("type", "string") == "string")


def _read_python(body: str, signatures: Signatures) -> list[ToolCall]:
    tree = ast.parse(body, mode="eval").body
    nodes = tree.elts if isinstance(tree, ast.List | ast.Tuple) and tree.elts else [tree]
    return [_python_call(node, signatures) for node in nodes]


def _python_call(node: ast.expr, signatures: Signatures) -> ToolCall:
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
        raise ValueError("write a list of calls, such as [name(key='value')]")
    name = node.func.id
    given = [(keyword.arg, keyword.value) for keyword in node.keywords]
    positional = signatures[name].positional if name in signatures else None
    given += [(positional.name if positional else None, value) for value in node.args]
    arguments = {key: _literal(value) for key, value in given if key}
    if len(arguments) < len(given):
        raise ValueError("give each argument once, as key=value")
    return _call(name, arguments)


def _literal(node: ast.expr | None) -> Any:
    """Only what JSON can hold. A bare word stands for itself."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id=word):
            return _JSON_WORDS.get(word, word)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
    raise ValueError("a value must be a string, a number or a list of them")
