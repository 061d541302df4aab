"""The llguidance grammar that admits only valid calls.

Arguments come in any order, yet a single-valued key comes only once. Spelling out the orders would
be exponential, so each tool has one parametric rule, whose 64-bit parameter is the state of the
argument list. Each argument sets one bit: its key's own, or for a repeat the next of a shared few.
"""

import json
from collections.abc import Mapping, Sequence

from llguidance import regex_to_lark

from models.signatures import BARE_VALUE, Parameter, Signature, ToolSchema, read_signatures

DEFAULT_MAX_CALLS = 4

_STATE_BITS = 64
_DEFAULT_MAX_LENGTH = 120


def grammar(tools: Sequence[ToolSchema], max_calls: int = DEFAULT_MAX_CALLS) -> str:
    """A Lark grammar for a space, one to `max_calls` calls, and a newline."""
    signatures = [each for each in read_signatures(tools).values() if _can_be_called(each)]
    if not signatures or max_calls < 1:
        raise ValueError("the tools and max_calls admit no call at all")
    names = [f"tool{index}" for index in range(len(signatures))]
    rules = [f'start: (" " call){{1,{max_calls}}} "\\n"', f"call: {' | '.join(names)}"]
    for name, signature in zip(names, signatures, strict=True):
        rules += _tool_rules(name, signature)
    return "\n".join(rules) + "\n"


def _has_values(parameter: Parameter) -> bool:
    return "enum" not in parameter.value_schema or bool(parameter.value_schema["enum"])


def _can_be_called(signature: Signature) -> bool:
    parameters = signature.parameters.values()
    if any(each.required and not _has_values(each) for each in parameters):
        return False
    return not signature.min_arguments or any(map(_has_values, parameters))


def _tool_rules(rule: str, signature: Signature) -> list[str]:
    parameters = [each for each in signature.parameters.values() if _has_values(each)]
    if not parameters:
        return [f"{rule}: {_literal(signature.name + '()')}"]

    # Room is kept for the required arguments, so that no choice leads to a dead end.
    spare = max(signature.max_arguments - sum(each.required for each in parameters), 0)
    # From the lowest bit: `spare` bits for repeats, the optional keys, then the required ones.
    parameters.sort(key=lambda parameter: parameter.required)
    bits = dict(enumerate(parameters, start=spare))
    if max(bits) >= _STATE_BITS:
        raise ValueError(f"{signature.name} has too many properties for a grammar")
    required = [bit for bit, parameter in bits.items() if parameter.required]
    has_room = f"bit_count_lt([0:{min(required, default=_STATE_BITS)}], {spare})"

    complete = [f"bit_set({bit})" for bit in required]
    if signature.min_arguments:
        complete.append("not(is_zeros(_))")
    choices, terminals = [_when('")"', complete)], []

    def allow(start: str, bit: int, next_bit: int, conditions: list[str]) -> None:
        argument = f"{rule.upper()}_VALUE{bit} {rule}_rest::set_bit({next_bit})"
        if opening := start + bits[bit].label:
            argument = f"{_literal(opening)} {argument}"
        choices.append(_when(argument, [*conditions, *_in_place(bit, bits)]))

    for bit, parameter in bits.items():
        terminals.append(f"{rule.upper()}_VALUE{bit}: {_values(parameter)}")
        if parameter.required or spare:
            room = [] if parameter.required else [has_room]
            allow("", bit, bit, ["is_zeros(_)"])
            allow(", ", bit, bit, ["not(is_zeros(_))", f"bit_clear({bit})", *room])
        for slot in range(spare if parameter.repeats else 0):
            is_next = [f"bit_clear({slot})", *([f"bit_set({slot - 1})"] if slot else [])]
            allow(", ", bit, slot, [f"bit_set({bit})", has_room, *is_next])
    return [
        f"{rule}: {_literal(signature.name + '(')} {rule}_rest::0",
        f"{rule}_rest::_: " + "\n  | ".join(choices),
        *terminals,
    ]


def _in_place(bit: int, bits: Mapping[int, Parameter]) -> list[str]:
    """The conditions that keep the positional before every key."""
    if bits[bit].positional:
        return [f"bit_clear({other})" for other in bits if other != bit]
    return [
        f"bit_set({other})" for other, each in bits.items() if each.positional and each.required
    ]


def _when(expansion: str, conditions: Sequence[str]) -> str:
    if not conditions:
        return expansion
    condition = conditions[0]
    for other in conditions[1:]:
        condition = f"and({condition}, {other})"
    return f"{expansion} %if {condition}"


def _values(parameter: Parameter) -> str:
    schema = parameter.value_schema
    if "enum" in schema:
        return " | ".join(_literal(parameter.spell(value)) for value in schema["enum"])
    if schema.get("type") == "boolean":
        return '"true" | "false"'
    if schema.get("type") == "integer":
        return "/[1-9][0-9]{0,17}/" if schema.get("minimum", 0) > 0 else "/0|[1-9][0-9]{0,17}/"

    text = _regex(rf'[^"\\\x00-\x1f]{{1,{schema.get("maxLength", _DEFAULT_MAX_LENGTH)}}}')
    if "pattern" in schema:
        text += f" & {_regex(schema['pattern'])}"
    quote, bare = _literal('"'), _regex(BARE_VALUE)
    if parameter.quoted:
        return f"{quote} ({text}) {quote}"
    return f"({text} & {bare}) | {quote} ({text} & ~{bare}) {quote}"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _regex(pattern: str) -> str:
    return f"/{regex_to_lark(pattern, 'dw')}/"
