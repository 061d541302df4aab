"""Finds the rule that a line falls under."""

import re

from tools.logs.formats import FORMATS
from tools.logs.phrases import FAILING, GENERIC_WORDS, PHRASES, TROUBLE
from tools.logs.rule import ERROR, HARMLESS, MESSAGE, RELAY, TALLY, Rule

_PASSED = Rule("unknown", HARMLESS)
_GENERIC = Rule("unknown", RELAY)
_TAGGED = Rule("unknown", ERROR)

_TAG = re.compile(
    r"\s*(?:(?P<error>##\[error\]|::error[^:]*::|\[(?:ERROR|error|FATAL)\]|npm (?:ERR!|error))"
    r"|\[(?:INFO|info|javac|junit|java|exec|ant:\w+)\]|│(?= Error))?\s*"
)
_SUCCESS = re.compile(
    r"(?:\.\.\.? ?|: )(?:ok|ignored|skipped|passed)\b|(?:::\S+|\]) (?:passed|skipped|xfail)"
    r"|\b0 (?:errors?|failed|failures)\b(?!.*[1-9]\d* (?:error|fail))|no errors|errors: 0, skipped"
    r"|error: (?:true|false|null|nil|none|\[function)"
)
_EXIT_CODE = re.compile(r"\bexit(?:ed|ing)? (?:with )?(?:code|status|value)?:? ?\(?\d+\W{0,3}$")
_WORD = re.compile(r"[^\W\d]+")
# One empty group closes each rule's patterns, so that the number of the group is that of the rule.
_FORMAT = re.compile("|".join(f"(?:{'|'.join(rule.patterns)})()" for rule in FORMATS))
_PHRASES = [(re.compile("|".join(rule.patterns)), rule) for rule in PHRASES]
_ANY_PHRASE = re.compile("|".join(pattern for rule in PHRASES for pattern in rule.patterns))
_HINTS = [
    (re.compile(rf"(?<![\w/.=-])(?:{'|'.join(rule.patterns)})(?![\w/=-]|\.\w)"), rule)
    for rule in (FAILING, TROUBLE)
]


def classify(text: str) -> Rule | None:
    """Return the rule that says most about a line, or None if no rule knows it."""
    message, tagged = untag(text)
    rule = _by_format(message)
    if rule and rule.weight <= TALLY:
        return rule
    lower = message.lower()
    if not (rule and rule.weight > MESSAGE) and not tagged and _SUCCESS.search(lower):
        return _PASSED
    # A test's name or assertion may say anything, "out of memory" included.
    if not (rule and rule.kind == "test"):
        rule = _more_telling(rule, _by_phrase(lower))
    if tagged and (rule is None or rule.weight < ERROR):
        rule = _TAGGED
    elif rule is None:
        rule = next((hint for pattern, hint in _HINTS if pattern.search(lower)), None)
    if rule and not rule.below and GENERIC_WORDS.issuperset(_WORD.findall(lower)):
        return _GENERIC
    if rule and rule.kind == "unknown" and _EXIT_CODE.search(lower):
        return TROUBLE
    return rule


def untag(text: str) -> tuple[str, bool]:
    """Return a line without its indentation and log level, and whether that level is "error"."""
    tag = _TAG.match(text)
    assert tag, "the pattern matches the empty string"
    return text[tag.end() :], tag["error"] is not None


def _by_format(message: str) -> Rule | None:
    found = _FORMAT.match(message)
    return FORMATS[found.lastindex - 1] if found and found.lastindex else None


def _by_phrase(lower: str) -> Rule | None:
    if not _ANY_PHRASE.search(lower):
        return None
    return next(rule for pattern, rule in _PHRASES if pattern.search(lower))


def _more_telling(by_format: Rule | None, by_phrase: Rule | None) -> Rule | None:
    if by_format and by_phrase:
        return max(by_format, by_phrase, key=lambda rule: (rule.kind != "unknown", rule.weight))
    return by_format or by_phrase
