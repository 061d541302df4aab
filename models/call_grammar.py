"""The llguidance grammar that admits only valid calls.

Arguments come in any order, yet a single-valued key comes only once. Spelling out the orders would
be exponential, so each tool has one parametric rule, whose 64-bit parameter is the state of the
argument list: a count of the optional arguments so far, and a bit for each key that was used.
"""

import json
from collections.abc import Sequence

from llguidance import regex_to_lark

from models.signatures import BARE_VALUE, Parameter, Signature, ToolSchema, read_signatures

DEFAULT_MAX_CALLS = 4

_COUNT_BITS = 6
_COUNT = f"[0:{_COUNT_BITS}]"
_MAX_KEYS = 64 - _COUNT_BITS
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
    if len(parameters) > _MAX_KEYS:
        raise ValueError(f"{signature.name} has more than {_MAX_KEYS} properties")
    # The positional takes the lowest bit, so that "no key yet" is a single range of zeros.
    parameters.sort(key=lambda parameter: not parameter.positional)
    bits = dict(enumerate(parameters, start=_COUNT_BITS))

    # Room is kept for the required arguments, so that no choice leads to a dead end.
    required = [f"bit_set({bit})" for bit, parameter in bits.items() if parameter.required]
    spare = min(max(signature.max_arguments - len(required), 0), 2**_COUNT_BITS - 1)
    has_room = f"lt({_COUNT}, {spare})"
    complete = required or (["not(is_zeros(_))"] if signature.min_arguments else [])

    choices = [_when('")"', complete)]
    terminals = []
    for bit, parameter in bits.items():
        terminal = f"{rule.upper()}_VALUE{bit}"
        terminals.append(f"{terminal}: {_values(parameter)}")
        if parameter.positional:
            argument, in_place = terminal, [f"is_zeros([{bit + 1}:64])"]
        else:
            argument = f"{_literal(parameter.label)} {terminal}"
            in_place = [f"bit_set({_COUNT_BITS})"] if _leads(parameters[0]) else []
        free = f"{argument} {rule}_rest::set_bit({bit})"
        counted = f"{argument} {rule}_count::set_bit({bit})"
        unused, used = f"bit_clear({bit})", f"bit_set({bit})"
        ways = [(free, [unused])] if parameter.required else [(counted, [unused, has_room])]
        if parameter.repeats:
            ways.append((counted, [used, has_room]))
        for way, conditions in ways:
            choices.append(_when(way, ["is_zeros(_)", *conditions, *in_place]))
            choices.append(_when(f'", " {way}', ["not(is_zeros(_))", *conditions, *in_place]))
    return [
        f"{rule}: {_literal(signature.name + '(')} {rule}_rest::0",
        f"{rule}_rest::_: " + "\n  | ".join(choices),
        f"{rule}_count::_: {rule}_rest::incr({_COUNT})",
        *terminals,
    ]


def _leads(parameter: Parameter) -> bool:
    return parameter.positional and parameter.required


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
