"""The calls that a plan is made of, as tool schemas. docs/examples.md is their manual."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from models.signatures import ToolSchema
from tools.criteria import CRITERIA
from tools.filters import Order
from tools.findings import Grouping
from tools.slots import NUMBER, Slot, amount, person

MOST_CALLS = 4
ORDERS: tuple[str, ...] = get_args(Order)
ORDINALS = ("first", "second", "third", "fourth", "fifth")
REFERENCES = ("it", "them", *ORDINALS, "last", "other", *ORDERS)
LISTS = ("list", "count", "narrow")
LOOK_UPS = ("pr", "ci", "files", "summary", "code", "since_review")

_NEGATABLE = [key for key, criterion in CRITERIA.items() if criterion.negated]
_QUERY = {
    **{
        name: criterion.slot
        for key, criterion in CRITERIA.items()
        for name in ((key, f"not_{key}") if criterion.negated else (key,))
    },
    "pick": Slot("Only the first in this order", ORDERS),
    "sort": Slot("All, in this order", ORDERS),
    "top": amount("With sort: only this many"),
    "per": Slot("A tally by this", get_args(Grouping)),
}
_TARGET = {
    "pr": Slot(f"Its number, or from the thread: {', '.join(REFERENCES)}", REFERENCES, "number"),
    "author": person("Without a number, who opened it"),
    "about": Slot("Without a number, its topic or branch in a few telling words", copies="words"),
    "repo": Slot("Its repository, if the question names one", copies="word"),
}
_AFTER = {"pr": Slot("The row to go on from, if the question names one", copies="number")}

CALLS: dict[str, tuple[str, Mapping[str, Slot]]] = {
    "list": ("List the open pull requests that match every filter.", _QUERY),
    "count": ("Count the open pull requests that match every filter.", _QUERY),
    "narrow": ("Filter or order the thread's last list further.", _QUERY),
    "more": ("The next page of the thread's last list.", _AFTER),
    "pr": ("One pull request's author, state, reviews and merge blockers.", _TARGET),
    "ci": ("One pull request's checks, why they failed and whose fault it is.", _TARGET),
    "files": ("The files that one pull request changes, and its size.", _TARGET),
    "summary": ("What one pull request's change does.", _TARGET),
    "code": ("Answer a pointed question from one pull request's diff.", _TARGET),
    "since_review": ("What changed in one pull request since the asker's review.", _TARGET),
    "same": (
        "The last question again, on another pull request or for another person.",
        _TARGET | {"person": person("For the last list, whose")},
    ),
    "write": ("Decline an order to change anything, such as to merge or re-run.", _TARGET),
    "recall": ("What was asked earlier in this thread.", {}),
    "iam": ("Store the asker's login.", {"login": Slot("The login", copies="word")}),
    "help": ("Answer a greeting, or say what the bot can do.", {}),
    "thanks": ("Answer thanks.", {}),
    "offtopic": ("The message is not about these pull requests.", {}),
}
_POSITIONAL = ("pr", "login")


class BadCall(ValueError):
    """The message tells a model, or the author of an example, what to mend."""


def schemas(words: Sequence[str] | None = None) -> list[ToolSchema]:
    """Every call. Given a question's words, names, numbers and topics can come only from them."""
    return [_schema(name, words) for name in CALLS]


def function(name: str, description: str, properties: Mapping[str, Any], **more: Any) -> Any:
    parameters = {"type": "object", "properties": dict(properties), **more}
    described = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": described}


def repeats(call: str, key: str) -> bool:
    return call in LISTS and key.removeprefix("not_") in _NEGATABLE


def checked(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as strings and lists of strings, in the vocabulary's order."""
    if name not in CALLS:
        raise BadCall(f"There is no tool {name}: choose from {', '.join(CALLS)}.")
    slots = CALLS[name][1]
    if unknown := [key for key in arguments if key not in slots]:
        raise BadCall(f"{name} takes {', '.join(slots) or 'nothing'}, not {unknown[0]}.")
    clean: dict[str, Any] = {}
    for key, slot in slots.items():
        given = arguments.get(key)
        listed = given if isinstance(given, list) else [given]
        values = [_checked_value(key, slot, each) for each in listed if each not in (None, "")]
        if len(values) > 1 and not repeats(name, key):
            raise BadCall(f"{name} takes one {key}: make a call for each.")
        if values:
            clean[key] = values if repeats(name, key) else values[0]
    if name == "iam" and not clean:
        raise BadCall("iam needs a login.")
    return clean


def _checked_value(key: str, slot: Slot, value: object) -> str:
    text = str(value).strip().lstrip("#@").removesuffix(".0" * isinstance(value, float))
    schema = _slot_schema(slot, None)
    pattern = schema.get("pattern") or "|".join(schema.get("enum", [".{1,200}"]))
    if isinstance(value, dict | list | bool) or not re.fullmatch(pattern, text):
        allowed = ", ".join(schema["enum"]) if "enum" in schema else slot.description
        raise BadCall(f"{key} cannot be {value!r} ({allowed}).")
    return text


def _schema(name: str, words: Sequence[str] | None) -> ToolSchema:
    description, slots = CALLS[name]
    properties = {}
    for key, slot in slots.items():
        schema = _slot_schema(slot, words)
        if repeats(name, key):
            said = schema.pop("description") + ". Leaves these out" * key.startswith("not_")
            schema = {"type": "array", "items": schema, "description": said}
        properties[key] = schema | ({"x-positional": True} if key in _POSITIONAL else {})
    needs_one = name in (*LOOK_UPS, "same", "iam")
    schema = function(name, description, properties, **({"minProperties": 1} if needs_one else {}))
    return dict(schema)


def _slot_schema(slot: Slot, words: Sequence[str] | None) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "string", "description": slot.description}
    if slot.amount:
        return schema | {"pattern": "|".join((slot.amount, *slot.fixed))}
    if not slot.copies:
        return schema | {"enum": [*slot.fixed]}
    if slot.copies == "words":
        schema["x-quoted"] = True
    if words is None:
        is_number = slot.copies == "number"
        return schema | ({"pattern": "|".join((NUMBER, *slot.fixed))} if is_number else {})
    if slot.copies == "words" and words:
        one = f"({'|'.join(map(_escaped, words))})"
        return schema | {"pattern": f"{one}( {one}){{0,7}}"}
    copied = [w for w in words if slot.copies == "word" or re.fullmatch(NUMBER, w)]
    return schema | {"enum": [*dict.fromkeys((*slot.fixed, *copied))]}


def _escaped(word: str) -> str:
    """Only what Python and llguidance both take for special."""
    return re.sub(r"[.*+\[\]]", r"\\\g<0>", word)
