import json
import re
from pathlib import Path

import pytest
from safetensors import safe_open

from graphs.planner.bank import BUNDLED, BankError, bundled_examples, checked_examples, fingerprint
from graphs.planner.drafter import WEIGHTS
from graphs.planner.steps import calls_for

ROOT = Path(__file__).parents[2]


def outline(calls):
    return {(call["name"], *call["args"]) for call in calls}


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.txt")), ids=lambda path: path.stem)
def test_every_bundled_plan_survives_the_drafters_steps(path):
    for example in checked_examples(path):
        assert outline(calls_for(example.steps, example.words)) == outline(example.calls), example


def test_the_bundled_weights_were_taught_from_this_bank():
    with safe_open(WEIGHTS, "pt") as weights:
        taught_from = weights.metadata()["bank"]
    assert taught_from == fingerprint(bundled_examples()), "run: python -m graphs.planner.teaching"


def test_no_exam_question_is_in_the_bank():
    def wording(question):
        words = re.findall(r"[a-z]+|\d+", question.lower().replace("'", ""))
        return re.sub(r"\d+", "0", " ".join(words)) if len(words) > 2 else " ".join(words)

    exams = [*ROOT.glob("bot/sample/**/*.jsonl"), *ROOT.glob("benchmarks/exams/*/*.jsonl")]
    lines = [line for exam in exams for line in exam.read_text().splitlines()]
    asked = {wording(turn["q"]) for line in lines for turn in json.loads(line)["turns"]}
    assert len(asked) > 100
    assert not asked & {wording(example.question) for example in bundled_examples()}


def test_an_admins_file_may_have_a_bom_crlf_comments_and_stray_spaces(tmp_path):
    path = tmp_path / "ours.txt"
    path.write_bytes(b"\xef\xbb\xbf# ours\r\n\r\n  #7  ok?=>  ci( 7 ) \r\n")
    [example] = checked_examples(path)
    assert (example.question, example.calls[0]["args"]) == ("#7 ok?", {"pr": "7"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("no arrow", "question => plan"),
        ("hm => lst()", "unknown tool 'lst'"),
        ("hm => list(state=cooking)", "state cannot be 'cooking'"),
        ("whose => list(author=nina)", "'nina' must be copied from the question"),
        ("1 2 3 4 5 => ci(1) ci(2) ci(3) ci(4) ci(5)", "at most 4 calls"),
    ],
)
def test_a_bad_example_is_named_by_its_line(tmp_path, line, cause):
    path = tmp_path / "ours.txt"
    path.write_text(f"hi => help()\n{line}\n")
    with pytest.raises(BankError, match=f"line 2: .*{re.escape(cause)}"):
        checked_examples(path)
