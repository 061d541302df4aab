"""Tools that use every feature of the call format."""

from typing import Any


def tool(name: str, properties: dict[str, Any], **limits: Any) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, **limits}
    return {
        "type": "function",
        "function": {"name": name, "description": f"Looks up {name}.", "parameters": parameters},
    }


TOOLS = [
    tool(
        "list",
        {
            "author": {"type": "array", "items": {"type": "string", "enum": ["tom", "nina"]}},
            "label": {"type": "string", "enum": ["bug", "good first issue", 'a "b"', "größe"]},
            "not_state": {"type": "string", "enum": ["draft"]},
            "about": {"type": "string", "x-quoted": True, "maxLength": 20},
            "path": {"type": "string", "pattern": r"^[\w/. ]+\.py$", "maxLength": 20},
            "mine": {"type": "boolean"},
            "team": {"type": "string", "enum": []},
        },
        maxProperties=3,
    ),
    tool(
        "ci",
        {"job": {"type": "string"}, "number": {"type": "integer", "x-positional": True}},
        required=["number"],
    ),
    tool(
        "diff",
        {
            "numbers": {
                "type": "array",
                "items": {"type": "integer", "enum": [4, 41, 415]},
                "x-positional": True,
            },
            "file": {"type": "string", "enum": ["a.py"]},
        },
        minProperties=1,
    ),
    tool(
        "find",
        {
            "tag": {"type": "array", "items": {"type": "string", "enum": ["a", "b"]}},
            "word": {"type": "string", "enum": ["x"]},
        },
        required=["word"],
        maxProperties=2,
    ),
    tool("help", {}),
]
