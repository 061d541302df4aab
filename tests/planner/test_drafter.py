import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.render.buttons import QUESTIONS
from graphs.planner.bank import Example, bundled_examples
from graphs.planner.drafter import Drafter
from graphs.planner.lessons import Lessons
from graphs.planner.mentions import Mentions
from graphs.planner.planner import SURE
from graphs.planner.steps import CONTEXTS, calls_for
from graphs.planner.teaching import drafter_with, is_held_out
from graphs.planner.vocabulary import schemas
from models.calls import format_calls
from models.embedder import load_embedder


@pytest.fixture(scope="module")
def drafter():
    return Drafter()


@pytest.fixture(scope="module")
def bank():
    return bundled_examples()


def first_draft(drafter, question):
    drafts = drafter.drafts(Mentions.of(question).words, {}, CONTEXTS[0])
    return format_calls(drafts[0].calls, schemas())


def test_sure_drafts_of_questions_it_was_never_taught_are_right(drafter, bank):
    examples = [example for example in bank if is_held_out(example)][::3]
    sure = []
    for example, (known, context) in zip(examples, Lessons(examples).settings(), strict=True):
        for draft in drafter.drafts(example.words, known, context)[:1]:
            wanted = calls_for(example.steps, example.words)
            if draft.probability >= SURE:
                sure.append(format_calls(draft.calls, []) == format_calls(wanted, []))
    assert len(sure) > 0.7 * len(examples)
    assert sum(sure) > 0.95 * len(sure)


def test_a_teams_phrase_is_learned_once_and_the_rest_is_kept(drafter, bank, tmp_path):
    own = [
        Example("what's in the doghouse?", "list(state=conflicts)"),
        Example("doghouse prs", "list(state=conflicts)"),
        Example("is anything of mine in the doghouse", "list(author=me, state=conflicts)"),
        Example("how many are in the doghouse", "count(state=conflicts)"),
    ]
    question = "show me the doghouse"
    assert first_draft(drafter, question) != "list(state=conflicts)"

    taught = drafter_with(own, bank, tmp_path)
    assert first_draft(taught, question) == "list(state=conflicts)"
    assert first_draft(taught, "why did the checks fail on 77?") == "ci(77)"

    [cached] = tmp_path.iterdir()
    written = cached.stat().st_mtime_ns
    drafter_with(own, bank, tmp_path)
    assert cached.stat().st_mtime_ns == written


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text() | st.just("is 1 red and " * 150))
def test_any_text_gives_drafts_that_copy_only_its_words(drafter, text):
    words = Mentions.of(text).words
    for draft in drafter.drafts(words, {}, CONTEXTS[0]):
        assert 0 < draft.probability <= 1
        for call in draft.calls:
            number = call["args"].get("pr", "")
            assert not number.isdigit() or number in words


def test_planning_works_while_a_load_has_changed_the_default_type(drafter):
    embedder = load_embedder()
    torch.set_default_dtype(torch.bfloat16)
    try:
        assert len(embedder.embed_query("red ones")) == 384
        assert first_draft(drafter, "why did the checks fail on 77?") == "ci(77)"
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("kind", QUESTIONS)
@pytest.mark.parametrize("ref", ["acme/shop#7", "Some-Org/billing.api#12045"])
def test_a_buttons_question_is_understood_in_any_thread(drafter, kind, ref):
    number = ref.partition("#")[2]
    words = Mentions.of(QUESTIONS[kind].format(ref=ref, question="does it retry on errors?")).words
    for context in CONTEXTS:
        [call] = drafter.drafts(words, {}, context)[0].calls
        assert (call["name"], call["args"]) == (kind.replace("why", "ci"), {"pr": number})
