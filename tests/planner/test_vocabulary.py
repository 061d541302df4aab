import llguidance.hf
import pytest
from transformers import AutoTokenizer

from graphs.planner.mentions import Mentions
from graphs.planner.vocabulary import BadCall, checked, schemas
from models.calls import grammar
from models.engine.decoding import compile_grammar
from models.hub import fetch_model
from models.profiles import PRESETS

QUESTION = "is 415 of nina's about the c++ (v2.1) café upgrade, in src/*.cc?"


@pytest.fixture(scope="module")
def admits():
    tokenizer = AutoTokenizer.from_pretrained(fetch_model(PRESETS["smollm2-135m"].model_id))
    vocabulary = llguidance.hf.from_tokenizer(tokenizer)

    def check(question, plan):
        matcher = compile_grammar(vocabulary, grammar(schemas(Mentions.of(question).values)))
        return matcher.consume_tokens(vocabulary.tokenize_str(f" {plan}\n"))

    return check


@pytest.mark.parametrize(
    "plan",
    [
        "ci(415) files(it)",
        'pr(author=nina, about="c++ v2.1 café")',
        "list(author!=me, path=src/*.cc, older_than=2w, pick=oldest)",
    ],
)
def test_a_turns_grammar_admits_what_the_question_says(admits, plan):
    assert admits(QUESTION, plan)


@pytest.mark.parametrize(
    "plan", ["ci(416)", "list(author=tom)", 'pr(about="redis")', 'pr(about="v2x1")', "ci()"]
)
def test_a_turns_grammar_admits_no_other_number_name_or_topic(admits, plan):
    assert not admits(QUESTION, plan)


def test_a_question_without_words_can_still_be_planned(admits):
    assert admits("?!", "help()")


def test_a_hosted_models_loose_arguments_are_tidied():
    assert checked("ci", {"pr": 415.0, "about": None}) == {"pr": "415"}
    assert checked("list", {"author": "@nina", "top": 3}) == {"author": ["nina"], "top": "3"}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("merge", {}),
        ("ci", {"number": 1}),
        ("ci", {"pr": "the red one"}),
        ("ci", {"pr": [1, 2]}),
        ("ci", {"pr": 10**30}),
        ("list", {"ci": "red"}),
        ("list", {"older_than": "soon"}),
        ("list", {"author": {"login": "nina"}}),
        ("iam", {}),
    ],
)
def test_a_call_outside_the_vocabulary_is_refused(name, arguments):
    with pytest.raises(BadCall):
        checked(name, arguments)
