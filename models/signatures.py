"""JSON tool schemas, read as the signatures of compact calls."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

ToolSchema = Mapping[str, Any]
"""An OpenAI-style tool: `{"type": "function", "function": {"name": ..., "parameters": ...}}`."""

DEFAULT_MAX_ARGUMENTS = 6
BARE_VALUE = r'[^\x00-\x20,()"=!\\]+'
"""What can be written without quotes, in a syntax that Python and llguidance read alike."""


@dataclass(frozen=True)
class Parameter:
    name: str
    value_schema: Mapping[str, Any]
    """The schema of one value: for an array, that of its items."""
    repeats: bool = False
    required: bool = False
    positional: bool = False
    quoted: bool = False

    @classmethod
    def from_schema(cls, name: str, schema: Mapping[str, Any], *, required: bool) -> Self:
        repeats = schema.get("type") == "array"
        value_schema = schema.get("items", {}) if repeats else schema
        return cls(
            name,
            value_schema,
            repeats=repeats,
            required=required,
            positional=bool(schema.get("x-positional")),
            quoted=bool(schema.get("x-quoted") or value_schema.get("x-quoted")),
        )

    @property
    def label(self) -> str:
        """What stands before a value: `author=`, `author!=` or nothing."""
        if self.positional:
            return ""
        if self.name.startswith("not_"):
            return f"{self.name.removeprefix('not_')}!="
        return f"{self.name}="

    def spell(self, value: object) -> str:
        if isinstance(value, str) and not self.quoted and re.fullmatch(BARE_VALUE, value):
            return value
        return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: Mapping[str, Parameter]
    min_arguments: int = 0
    max_arguments: int = DEFAULT_MAX_ARGUMENTS

    @classmethod
    def from_schema(cls, tool: ToolSchema) -> Self:
        function = tool["function"]
        schema = function.get("parameters", {})
        parameters = {
            name: Parameter.from_schema(name, spec, required=name in schema.get("required", ()))
            for name, spec in schema.get("properties", {}).items()
        }
        if sum(parameter.positional for parameter in parameters.values()) > 1:
            raise ValueError(f"{function['name']} has more than one positional property")
        return cls(
            function["name"],
            parameters,
            min_arguments=schema.get("minProperties", 0),
            max_arguments=schema.get("maxProperties", DEFAULT_MAX_ARGUMENTS),
        )

    @property
    def positional(self) -> Parameter | None:
        return next((each for each in self.parameters.values() if each.positional), None)


def read_signatures(tools: Sequence[ToolSchema]) -> dict[str, Signature]:
    return {signature.name: signature for signature in map(Signature.from_schema, tools)}
