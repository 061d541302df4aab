"""Keeping only the sentences that their evidence supports."""

import re

MOST_CHARS = 420

_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.!?])\s+|(?<=[.!?][\"'”)])\s+|\n+")
_WHOLE = re.compile(r"\w.*[.!?][\"'”)]?$")
_QUOTED = re.compile(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)")
_TERM = re.compile(r"\w+(?:[./-]\w+)*")
_CODE_LIKE = re.compile(r"_|\w[./]\w|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^[A-Z]{3,}$")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), start=2
    )
} | {"twenty": "20", "thirty": "30", "sixty": "60", "twice": "2"}
_PLAIN_ABBREVIATIONS = {"e.g", "i.e", "and/or"}
_CHECKS = r"(?:ci|builds?|checks?|pipelines?|tests?|test suite|jobs?)"
_LINKING = r"(?:\W+(?:is|are|was|were|has|have|had|been|all|now|still|did|do|does|not|will))*"
_PASSING = r"(?:pass\w*|green|succe\w+|fine|ok|clean)"
_FAILING = r"(?:fail\w*|red|broken|running|pending)"
_SAYS_PASSING = re.compile(
    rf"\b{_CHECKS}{_LINKING}\W+{_PASSING}\b|\b{_PASSING}\W+(?:(?:all|the|its)\W+)*{_CHECKS}\b"
    r"|\b(?:approved|verified by|(?:safe|ready|ok|good) to (?:be )?merge|(?:been|was|is) merged)",
    re.IGNORECASE,
)
_SAYS_FAILING = re.compile(rf"\b{_CHECKS}{_LINKING}\W+{_FAILING}\b", re.IGNORECASE)
_LINK = re.compile(r"://|\bwww\.")


def supported(prose: str, evidence: str, *, most: int, ci_failed: bool = False) -> str:
    """Up to `most` whole sentences of `prose` that name nothing that `evidence` lacks.

    A diff cannot show how CI went or who approved, whatever a comment in it says, so those claims
    never pass. `ci_failed` marks evidence that is itself a failed check.
    """
    outside_fences = " ".join(prose.split("```")[::2])
    kept: list[str] = []
    for sentence in _SENTENCE_END.split(outside_fences):
        sentence = sentence.strip().removeprefix("- ")
        claims_state = _SAYS_PASSING.search(sentence) or (
            not ci_failed and _SAYS_FAILING.search(sentence)
        )
        fits = len(" ".join([*kept, sentence])) <= MOST_CHARS and len(kept) < most
        if not fits:
            break
        readable = _WHOLE.search(sentence) and not sentence[:-1].isdigit()
        if readable and not claims_state and sentence not in kept and _named_in(sentence, evidence):
            kept.append(sentence)
    return " ".join(kept)


def _named_in(sentence: str, evidence: str) -> bool:
    if _LINK.search(sentence):
        return False
    folded = evidence.casefold()
    quoted = [term for match in _QUOTED.findall(sentence) for term in _TERM.findall("".join(match))]
    code = [term for term in _TERM.findall(sentence) if _CODE_LIKE.search(term)]
    names = {term.casefold() for term in (*quoted, *code)} - _PLAIN_ABBREVIATIONS
    return _numbers(sentence) <= _numbers(evidence) and all(
        re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", folded) for name in names
    )


def _numbers(text: str) -> set[str]:
    digits = _NUMBER.findall(re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", text))
    words = (_NUMBER_WORDS.get(word) for word in re.findall(r"[a-z]+", text.casefold()))
    return {*digits, *filter(None, words)}
