"""Runs a GraphQL query over plain dicts, so that a reply holds only what was selected."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import graphql
from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, OperationDefinitionNode

Json = dict[str, Any]

_INTERFACES = {"Actor": {"User", "Bot"}, "RequirableByPullRequest": {"CheckRun", "StatusContext"}}

parse = cache(graphql.parse)


@dataclass(frozen=True)
class FieldError:
    """In place of a value, gives a null and an entry in `errors`."""

    type: str
    message: str


REFUSED = FieldError("FORBIDDEN", "Resource not accessible by personal access token")


def connection(
    items: list[Any], first: int = 0, last: int = 0, after: str | None = None, **_: object
) -> Json:
    assert 1 <= (first or last) <= 100, "GitHub takes 1 to 100 items"
    start = max(len(items) - last, 0) if last else int(after or 0)
    end = start + (first or last)
    return {
        "totalCount": len(items),
        "pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end)},
        "nodes": items[start:end],
    }


def execute(document: str, variables: Json, root: Json) -> Json:
    """A field's value may be a function of its arguments."""
    definitions = parse(document).definitions
    fragments = {d.name.value: d for d in definitions if isinstance(d, FragmentDefinitionNode)}
    [operation] = [d for d in definitions if isinstance(d, OperationDefinitionNode)]
    errors: list[Json] = []

    def arguments(node: Any) -> Json:
        given = node.arguments or ()
        return {a.name.value: graphql.value_from_ast_untyped(a.value, variables) for a in given}

    def fields(value: Json, selections: list[Any]) -> list[FieldNode]:
        found = []
        for node in selections:
            if not all(arguments(include)["if"] for include in node.directives or ()):
                continue
            if isinstance(node, FieldNode):
                found.append(node)
                continue
            fragment = fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
            on = fragment.type_condition.name.value
            if value.get("__typename", on) in _INTERFACES.get(on, {on}):
                found += fields(value, list(fragment.selection_set.selections))
        return found

    def select(value: Any, selections: list[Any], path: list[str | int]) -> Any:
        if isinstance(value, FieldError):
            errors.append({"type": value.type, "message": value.message, "path": path})
            return None
        if isinstance(value, list):
            return [select(item, selections, [*path, i]) for i, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        by_name: dict[str, list[FieldNode]] = {}
        for node in fields(value, selections):
            by_name.setdefault(node.name.value, []).append(node)
        result = {}
        for name, nodes in by_name.items():
            child = value[name](**arguments(nodes[0])) if callable(value[name]) else value[name]
            inner = [each for n in nodes if n.selection_set for each in n.selection_set.selections]
            result[name] = select(child, inner, [*path, name])
        return result

    data = select(root, list(operation.selection_set.selections), [])
    return {"data": data, "errors": errors} if errors else {"data": data}
