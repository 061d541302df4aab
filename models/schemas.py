"""Tool schemas as plain JSON Schema, for a reader other than our grammar."""

from collections.abc import Callable, Mapping
from typing import Any

from models.signatures import ToolSchema

Schema = dict[str, Any]


def plain_tool(tool: ToolSchema, adapt: Callable[[Schema], Schema] = dict) -> Schema:
    """`adapt` has the last word on the schema of the arguments, and on each one within it."""
    function = tool["function"]
    parameters = _plain(function.get("parameters", {}), adapt)
    return {"type": "function", "function": {**function, "parameters": parameters}}


def _plain(schema: Mapping[str, Any], adapt: Callable[[Schema], Schema]) -> Schema:
    plain = {key: value for key, value in schema.items() if not key.startswith("x-")}
    if "pattern" in schema:  # Ours match as a whole, and llama.cpp takes no others.
        plain["pattern"] = f"^({schema['pattern'].removeprefix('^').removesuffix('$')})$"
    if "items" in schema:
        plain["items"] = _plain(schema["items"], adapt)
    if "properties" in schema:
        plain["properties"] = {
            name: _plain(spec, adapt)
            for name, spec in schema["properties"].items()
            if spec.get("items", spec).get("enum") != []
        }
    return adapt(plain)
