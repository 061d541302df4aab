import re
from pathlib import Path

import pytest

from bot.errors import SetupError
from bot.settings import Settings, load_settings

DOCS = Path(__file__).parents[2] / "docs"


def test_the_environment_wins_over_dotenv_and_that_over_the_file(clean_folder, monkeypatch):
    (clean_folder / "pulley.toml").write_text("model = 'a'\nrepairs = 5\nstale_days = 3")
    (clean_folder / ".env").write_text("PULLEY_MODEL=b\nPULLEY_REPAIRS=6")
    monkeypatch.setenv("PULLEY_MODEL", "c")
    settings = load_settings()
    assert (settings.model, settings.repairs, settings.stale_days) == ("c", 6, 3)


def test_files_work_as_people_save_them(clean_folder):
    (clean_folder / "pulley.toml").write_bytes(b"\xef\xbb\xbfOn-Mistake = ' TELL '\r\n")
    (clean_folder / ".env").write_bytes(
        b"\xef\xbb\xbfpulley_repos = https://github.com/Acme/shop.git, acme/api/ ,acme/SHOP\r\n"
        b'export PULLEY_CHANNELS="c01ab, https://acme.slack.com/archives/C02CD"\r\n'
        b"PULLEY_PEOPLE=U1 = nina, U2=tom\r\nPULLEY_SNAPSHOT=\r\n"
    )
    settings = load_settings()
    assert settings.on_mistake == "tell"
    assert settings.repos == ["Acme/shop", "acme/api"]
    assert settings.channels == ["C01AB", "C02CD"]
    assert settings.people == {"U1": "nina", "U2": "tom"}


def test_a_channel_overrides_only_what_it_names(clean_folder):
    (clean_folder / "pulley.toml").write_text(
        "repairs = 5\nmodel = 'smollm2'\n[channel.c01ab]\nmodel = 'gemini'"
    )
    own, other = (load_settings().in_channel(channel) for channel in ("C01AB", "C9"))
    assert (own.model, own.repairs, other.model) == ("gemini", 5, "smollm2")


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        (".env", "PULLEY_REPO=acme/shop", "did you mean PULLEY_REPOS?"),
        (".env", "PULLEY_REPOS=shop", "write owner/name"),
        (".env", "PULLEY_RECURSION_LIMIT=0", "PULLEY_RECURSION_LIMIT is wrong"),
        (".env", "PULLEY_ON_MISTAKE=ignore", "'repair', 'tell' or 'fail'"),
        (".env", "PULLEY_CHANNELS=#general", "no channel id"),
        (".env", "PULLEY_REPOS=a/b\nPULLEY_SNAPSHOT=q.json", "keep one"),
        (".env", "PULLEY_CONFIG=missing.toml", "Cannot read missing.toml"),
        ("pulley.toml", "modle = 'x'", "did you mean model?"),
        ("pulley.toml", "model = ", "not valid UTF-8 TOML"),
        ("pulley.toml", "[channel.C1]\nrepos = 'a/b'", "channel.C1.repos"),
    ],
)
def test_a_wrong_setting_is_one_line_with_its_remedy(clean_folder, file, text, said):
    (clean_folder / file).write_text(text)
    with pytest.raises(SetupError, match=re.escape(said)) as raised:
        load_settings()
    assert "\n" not in str(raised.value)


def test_the_docs_name_every_setting():
    pages = "".join((DOCS / page).read_text() for page in ("settings.md", "limits.md")).lower()
    missing = [name for name in Settings.model_fields if not re.search(f"[`_\\[]{name}\\b", pages)]
    assert missing == []
