import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs.planner.mentions import Mentions


@pytest.mark.parametrize(
    "typed",
    [
        "#415",
        "PR 415",
        "pr415",
        "PR-415",
        "pr #415",
        "(#415)",
        "*#415*",
        "＃４１５",
        "#0415",
        "https://github.com/acme/shop/pull/415",
        "https://git.acme.io/acme/shop/pull/415/files#diff-1?w=1",
        "github.com/acme/shop/pull/415.",
        "shop#415",
    ],
)
def test_a_marked_number_is_one_word_however_it_is_typed(typed):
    mentions = Mentions.of(f"is {typed} green?")
    assert mentions.marked == [415]
    assert "415" in mentions.values


@pytest.mark.parametrize("typed", ["415", "last 24 hours", "a 503", "colour #333abc", "expr 12"])
def test_a_bare_number_is_left_for_the_planner_to_judge(typed):
    assert Mentions.of(typed).marked == []


def test_the_words_pull_request_name_no_repository():
    assert Mentions.of("pull#7, Pull Request#8 and#9").linked == {}


def test_a_link_names_its_repository():
    mentions = Mentions.of("https://github.com/acme/shop/pull/7 against acme/api#7")
    assert mentions.linked == {7: ["acme/shop", "acme/api"]}


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("@d-kim’s", ["d-kim", "s"]),
        ("dependabot[bot].", ["dependabot[bot]"]),
        ("under src/api/, or *.sql?", ["under", "src/api/", "or", "*.sql"]),
        (".github/ci.yml...", [".github/ci.yml"]),
        ("36h", ["36", "h"]),
        ("12/14/19", ["12", "14", "19"]),
        ("2fa", ["2fa"]),
        ("*423", ["423"]),
        ("🔴", ["large", "red", "circle"]),
    ],
)
def test_names_paths_and_figures_are_whole_words(typed, values):
    assert Mentions.of(typed).values == values


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.text("pr#/ 019.*_-:@[]é"))
def test_any_text_gives_words_without_spaces(text):
    assert all(word and word.split() == [word] for word in Mentions.of(text).words)
