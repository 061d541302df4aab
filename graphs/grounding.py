"""Keeping only the sentences that their evidence supports."""

import re

MOST_CHARS = 360

_STOP = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)"
_SENTENCE_END = re.compile(rf"{_STOP}\s+|(?<=[^\s\"'.(][.!?][\"'”)])\s+|\n+")
_WHOLE = re.compile(rf"{_STOP}(?<!\.\.)[\"'”)]?$")
_MARKUP = re.compile(r"^[-*] |\*\*(\w[^*`]*)\*\*")
_QUOTED = re.compile(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)")
_TERM = re.compile(r"\w+(?:[./-]\w+)*")
_CODE_LIKE = re.compile(r"_|\w[./]\w|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^[A-Z]{3,}$|^[A-Z]\w+file$")
_CALLED_OR_DOTTED = re.compile(r"\w+(?=\((?!s\)))|(?<![\w.])\.[a-z]\w+")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NUMBER_WORDS = {
    word: str(value)
    for words, values in (
        ("two three four five six seven eight nine ten eleven twelve", range(2, 13)),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 101, 10)),
        ("twice fifteen thousand", (2, 15, 1000)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
_PLAIN_ABBREVIATIONS = {"e.g", "i.e", "and/or"}
_CHECKS = r"(?:ci|builds?|checks?|pipelines?|tests?|test suite|jobs?)"
_LINKING = (
    r"(?:\W+(?:(?:is|are|was|were|has|have|had|did|do|does)(?:n['’]t)?|been|be|all|now|still|not"
    r"|will|should|also|already|currently|looks?|runs?|ran"
    r"|(?:for|on|of|in) (?:this|the) (?:pr|pull request|change|branch|commit)))*"
)
_PASSING = r"(?:pass\w*|green|succe\w+|fine|ok|clean)"
_FAILING = r"(?:fail\w*|red|broken|running|pending|cancell?ed)"
_SAYS_PASSING = re.compile(
    rf"\b{_CHECKS}{_LINKING}\W+{_PASSING}\b|\b{_PASSING}\W+(?:(?:all|the|its)\W+)*{_CHECKS}\b"
    r"|\b(?:approved|verified by|(?:safe|ready|ok|good) to (?:be )?merge|(?:been|was|is) merged)",
    re.IGNORECASE,
)
_SAYS_FAILING = re.compile(
    rf"\b{_CHECKS}{_LINKING}\W+{_FAILING}\b"
    rf"|\b(?:fails|is failing|breaks|broke)\W+(?:(?:all|the|its|in)\W+)*{_CHECKS}\b",
    re.IGNORECASE,
)
_LINK = re.compile(r"://\w|\bwww\.")
_CLAIMED_BENEFIT = re.compile(
    r",\s+(?:thereby |thus |which (?:is|are|allows|ensures|helps|improves|makes) |(?:allow|enabl"
    r"|enhanc|ensur|help|improv|indicat|mak|provid|reduc|result|simplify)ing "
    r"|to (?:improve|ensure) ).*"
)


def supported(prose: str, evidence: str, *, most: int, ci_failed: bool = False) -> str:
    """Up to `most` whole sentences of `prose` that name nothing that `evidence` lacks.

    A diff cannot show how CI went or who approved, whatever a comment in it says, so those claims
    never pass. `ci_failed` marks evidence that is itself a failed check.
    """
    outside_fences = " ".join(prose.split("```")[::2])
    kept: list[str] = []
    for sentence in _SENTENCE_END.split(outside_fences):
        sentence = _MARKUP.sub(r"\1", sentence.strip())
        if not ci_failed:  # A diff shows what changed, not what good that does.
            sentence = _CLAIMED_BENEFIT.sub(".", sentence)
        claims_state = _SAYS_PASSING.search(sentence) or (
            not ci_failed and _SAYS_FAILING.search(sentence)
        )
        fits = len(" ".join([*kept, sentence])) <= MOST_CHARS and len(kept) < most
        if not fits:
            break
        is_new = _is_whole(sentence) and sentence not in kept
        if is_new and not claims_state and _named_in(sentence, evidence):
            kept.append(sentence)
    return " ".join(kept)


def _is_whole(sentence: str) -> bool:
    """A draft that runs out of tokens may stop at the dot in `config.py`."""
    closed = sentence.count("`") % 2 == 0 and sentence.count("(") <= sentence.count(")")
    return closed and any(map(str.isalpha, sentence)) and bool(_WHOLE.search(sentence))


def _named_in(sentence: str, evidence: str) -> bool:
    if _LINK.search(sentence):
        return False
    folded = evidence.casefold()
    quoted = [term for match in _QUOTED.findall(sentence) for term in _TERM.findall("".join(match))]
    code = [term for term in _TERM.findall(sentence) if _CODE_LIKE.search(term)]
    code += _CALLED_OR_DOTTED.findall(sentence)
    names = {term.casefold() for term in (*quoted, *code)} - _PLAIN_ABBREVIATIONS
    return _numbers(sentence) <= _numbers(evidence) and all(_holds(folded, name) for name in names)


def _holds(evidence: str, name: str) -> bool:
    """`http_timeout` speaks of a timeout, but `app_config.py` is not `config.py`."""
    part = r"[^\W_]" if name.isalnum() else r"\w"
    return bool(re.search(rf"(?<!{part}){re.escape(name)}(?!{part})", evidence))


def _numbers(text: str) -> set[str]:
    digits = _NUMBER.findall(re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", text))
    words = (_NUMBER_WORDS.get(word) for word in re.findall(r"[a-z]+", text.casefold()))
    return {*digits, *filter(None, words)}
