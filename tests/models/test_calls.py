import random
import subprocess
import sys
import uuid

import llguidance.hf
import numpy
import pytest
from llguidance import LLTokenizer
from transformers import PreTrainedTokenizerFast

from models.calls import format_calls, grammar, parse_calls
from models.engine.decoding import compile_grammar
from models.errors import CallSyntaxError, ModelError
from tests.models.schemas import TOOLS, tool


@pytest.fixture(scope="module")
def vocabulary(tokenizer: PreTrainedTokenizerFast) -> LLTokenizer:
    return llguidance.hf.from_tokenizer(tokenizer)


def admits(vocabulary: LLTokenizer, text: str, max_calls: int = 4) -> bool:
    matcher = compile_grammar(vocabulary, grammar(TOOLS, max_calls))
    return matcher.consume_tokens(vocabulary.tokenize_str(f" {text}\n")) and matcher.is_accepting()


def parsed(text: str) -> list[tuple[str, dict[str, object]]]:
    return [(call["name"], call["args"]) for call in parse_calls(text, TOOLS)]


def test_text_becomes_typed_calls_with_ids_of_their_own() -> None:
    text = 'list(author=tom, author=nina, state!=draft, about="rate limit") ci(415) help()'
    assert parsed(text) == [
        ("list", {"author": ["tom", "nina"], "not_state": "draft", "about": "rate limit"}),
        ("ci", {"number": 415}),
        ("help", {}),
    ]
    assert len({uuid.UUID(call["id"]) for call in parse_calls(text, TOOLS)}) == 3


def test_repeated_values_and_calls_are_dropped() -> None:
    text = "list(author=tom, author=nina, author=tom) list(author=nina, author=tom)"
    assert parsed(text) == [("list", {"author": ["tom", "nina"]})]


def test_parsing_does_not_check_enums() -> None:
    assert parsed("list(author=zoe)") == [("list", {"author": ["zoe"]})]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected a call"),
        ("merge(4)", "unknown tool 'merge'"),
        ("list(colour=red)", "does not take 'colour=red'"),
        ("help(4)", "no arguments"),
        ("ci(four)", "whole number"),
        ("ci(4, 5)", "only one value"),
        ("list(mine=yes)", "true or false"),
        ("ci(4", "at the end"),
        ("ci(4,)", "expected an argument"),
        ("ci(4) and more", "'and more'"),
        (r'list(about="\q")', "bad escape"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text: str, cause: str) -> None:
    with pytest.raises(CallSyntaxError, match=cause):
        parse_calls(text, TOOLS)


def test_any_text_survives_a_round_trip() -> None:
    rng = random.Random(1)
    for _ in range(300):
        job, about, *authors = (
            "".join(rng.choices('ab1 ,()"=!\\\n\u00a0é🙂', k=rng.randint(0, 6))) for _ in range(4)
        )
        calls = [
            {"name": "ci", "args": {"job": job, "number": rng.randrange(10**6)}},
            {"name": "list", "args": {"about": about, "author": sorted(set(authors))}},
        ]
        assert parsed(format_calls(calls, TOOLS)) == [(c["name"], c["args"]) for c in calls]


@pytest.mark.parametrize(
    "text",
    [
        "list()",
        "list(state!=draft, author=nina, author=tom)",
        'list(about="cats", label="good first issue", mine=true)',
        r'list(label="a \"b\"") list(label=größe)',
        'list(path=src/a.py) list(path="my src/a.py")',
        "ci(415, job=lint) help()",
        "diff(4, 41, file=a.py) diff(file=a.py)",
        "find(tag=a, word=x)",
    ],
)
def test_the_grammar_admits_what_is_formatted(vocabulary: LLTokenizer, text: str) -> None:
    assert format_calls(parse_calls(text, TOOLS), TOOLS) == text
    assert admits(vocabulary, text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "list(author=zoe)",
        "list(label=bug, label=bug)",
        "list(author=tom, author=tom, author=tom, author=tom)",
        "list(about=cats)",
        "list(path=a.rs)",
        'list(path="a.py")',
        "list(team=a)",
        "ci()",
        "ci(job=lint, 4)",
        "diff()",
        "diff(5)",
        "diff(file=a.py, 4)",
        "find(tag=a)",
        "find(tag=a, tag=b, word=x)",
    ],
)
def test_the_grammar_refuses_what_the_schemas_forbid(vocabulary: LLTokenizer, text: str) -> None:
    assert not admits(vocabulary, text)


def test_the_grammar_bounds_the_calls(vocabulary: LLTokenizer) -> None:
    assert admits(vocabulary, "ci(1) ci(2)", max_calls=2)
    assert not admits(vocabulary, "ci(1) ci(2) ci(3)", max_calls=2)


def test_every_walk_through_the_grammar_ends_in_calls(vocabulary: LLTokenizer) -> None:
    rng = random.Random(2)
    start = compile_grammar(vocabulary, grammar(TOOLS, 2))
    for _ in range(60):
        matcher, tokens = start.deep_copy(), []
        while not matcher.is_stopped():
            allowed = numpy.frombuffer(matcher.compute_logit_bias(), numpy.uint8).nonzero()[0]
            tokens.append(int(rng.choice(allowed)))
            assert matcher.consume_token(tokens[-1]), matcher.get_error()
        assert not matcher.is_error()
        assert 1 <= len(parse_calls(vocabulary.decode_str(tokens), TOOLS)) <= 2


def test_a_tool_with_no_possible_argument_is_left_out() -> None:
    impossible = tool("ci", {"number": {"type": "integer", "enum": []}}, required=["number"])
    assert "ci(" not in grammar([impossible, tool("help", {})], 1)
    with pytest.raises(ValueError, match="no call"):
        grammar([impossible], 1)


def test_a_bad_pattern_is_a_one_line_error(vocabulary: LLTokenizer) -> None:
    tools = [tool("find", {"word": {"type": "string", "pattern": "(a"}})]
    with pytest.raises(ModelError, match=r"^[^\n]*check their schemas\.$"):
        compile_grammar(vocabulary, grammar(tools, 1))


def test_calls_and_profiles_do_not_import_torch() -> None:
    code = (
        "import sys, models.calls, models.profiles, models.loading; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
