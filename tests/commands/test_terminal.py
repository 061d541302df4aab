import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml

from bot.settings import SAMPLE_DIR

SMALL = {"PULLEY_MODEL": "smollm2-135m"}


async def test_with_no_settings_it_chats_on_the_sample_and_says_so(pulley):
    status, out, _ = await pulley.run(stdin="\nis CI green on 415?\n", **SMALL)
    assert status == 0
    assert "bundled sample" in out
    assert "Try “" in out
    assert "test_default_timeout" in out


async def test_a_named_thread_is_resumed_traced_and_forgotten(pulley):
    await pulley.run("ask", "--thread", "t", "did CI pass on #415?", **SMALL)
    status, out, _ = await pulley.run("ask", "--thread", "t", "who wrote it?", **SMALL)
    assert status == 0
    assert "#415" in out

    _, out, _ = await pulley.run("trace", "t")
    assert "> who wrote it?" in out
    assert "pr(it)" in out
    assert "read_pull_request: parcelbox/relay#415 by dkim" in out

    assert (await pulley.run("forget", "t"))[0] == 0
    status, _, err = await pulley.run("trace", "t")
    assert status == 2
    assert "No thread 't' is stored" in err


async def test_json_chat_names_the_fallback_and_survives_a_bad_line(pulley):
    (pulley.folder / "pulley.toml").write_text(
        "model = 'gone'\n[profiles.gone]\nmodel = 'hf:./no/folder'\nfallbacks = ['smollm2-135m']"
    )
    asked = {"thread": "t", "user": "dkim", "text": "summarize #418"}
    status, out, err = await pulley.run("chat", "--json", stdin=f"oops\n{json.dumps(asked)}\r\n")
    ready, refusal, facts, final = map(json.loads, out.splitlines())
    assert status == 0
    assert "Going on with smollm2-135m" in err
    assert ready == {"ready": True, "model": "smollm2-135m"}
    assert refusal["outcome"] == "error"
    assert (facts["final"], final["final"]) == (False, True)
    assert final["text"].endswith("Model: smollm2-135m")
    assert final["ci"] == {"parcelbox/relay#418": "passed"}


async def test_eval_scores_by_kind_and_shows_each_miss(pulley):
    shutil.copy(SAMPLE_DIR / "queue.json", pulley.folder)
    exam = [
        {"kind": kind, "user": "mlee", "turns": [{"q": "did CI pass on #415?", "expect": expect}]}
        for kind, expect in {"fair": {"prs": [415]}, "unfair": {"has": [["banana"]]}}.items()
    ]
    (pulley.folder / "questions.jsonl").write_text("\n".join(map(json.dumps, exam)))
    status, out, _ = await pulley.run("eval", ".", "--model", "smollm2-135m")
    assert status == 1
    assert "plan: ci(415)\n  lacks banana" in out
    assert "fair           1 of 1" in out
    assert "smollm2-135m: 1 of 2 right (50.0%), 0 false CI" in out


async def test_doctor_goes_on_past_a_failure_and_gives_its_remedy(pulley):
    status, out, _ = await pulley.run("doctor", PULLEY_MODEL="gemini")
    verdicts = [line.split()[:2] for line in out.splitlines()]
    assert status == 1
    assert verdicts == [
        *(["ok", name] for name in ("settings", "database", "forge", "slack")),
        ["FAIL", "model"],
    ]
    assert "GOOGLE_API_KEY" in out


@pytest.mark.parametrize(
    ("arguments", "variables", "said"),
    [
        (["ask", "hi"], {"PULLEY_RECURSION_LIMIT": "many"}, "PULLEY_RECURSION_LIMIT is wrong"),
        (["ask", "hi"], {"PULLEY_MODEL": "gpt"}, "Unknown model 'gpt'"),
        (["ask", "hi"], {"PULLEY_SNAPSHOT": "nowhere.json"}, "nowhere.json"),
        (["serve"], {}, "SLACK_BOT_TOKEN is not set"),
    ],
)
async def test_bad_input_is_one_line_without_a_traceback(pulley, arguments, variables, said):
    status, out, err = await pulley.run(*arguments, **variables)
    assert (status, out) == (2, "")
    assert said in err
    assert len(err.splitlines()) == 1


async def test_init_writes_settings_that_work_and_keeps_what_is_there(pulley):
    (pulley.folder / ".env").touch(0o644)
    status, out, _ = await pulley.run("init", **SMALL)
    assert (status, out.splitlines()[-1].split()[:2]) == (0, ["ok", "model"])
    [link] = re.findall(r"https://api.slack.com/apps\?new_app=1&manifest_yaml=(\S+)", out)
    manifest = (Path(__file__).parents[2] / "slack-manifest.yml").read_text()
    assert yaml.safe_load(unquote(link)) == yaml.safe_load(manifest)
    assert (pulley.folder / ".env").stat().st_mode & 0o777 == 0o600

    settings = pulley.folder / "pulley.toml"
    uncommented = re.sub(r"(?m)^# (?=\[|\w+ =)", "", settings.read_text())
    settings.write_text(uncommented)
    status, out, _ = await pulley.run("init", PULLEY_MODEL="gemini")
    assert settings.read_text() == uncommented
    assert "ok   settings" in out
    assert "default_repos names shop: choose from parcelbox/relay" in out


async def test_why_reads_standard_input(pulley):
    log = "collecting\nFAILED tests/test_a.py::test_b - assert 1 == 2\ndone\n"
    _, out, _ = await pulley.run("why", "--json", "-", stdin=log)
    assert 2 in json.loads(out)["lines"]


async def test_a_terminal_without_unicode_gets_question_marks(pulley):
    log = "a.c:4:1: error: no café\n"
    assert "no caf?" in (await pulley.run("why", "-", stdin=log, PYTHONIOENCODING="ascii"))[1]
