import re

import hypothesis
import pytest
from hypothesis import strategies as st

from bot.configuration import load_settings
from bot.errors import SetupError
from bot.spellings import clock_times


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


@hypothesis.settings(derandomize=True, database=None, max_examples=50)
@hypothesis.given(st.times().map(lambda at: at.replace(second=0, microsecond=0)), st.data())
def test_a_time_of_day_reads_the_same_however_it_is_written(at, data):
    layout = data.draw(st.sampled_from(["%H:%M", " %H.%M ", "%I:%M%p", "%I:%M %p", "%H:%M:%S"]))
    assert clock_times(at.strftime(layout)) == clock_times(at) == [at]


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
        ("pulley.toml", "[channel.C1]\nrepos = 'a/b'", "move it above the first [table]"),
        ("pulley.toml", "[channel.C1]\nfollowups = true", "did you mean follow_ups?"),
        ("pulley.toml", "digest_at = '9'", "put it under a [channel.ID] table"),
        ("pulley.toml", "[channel.C1]\ndigest_at = '25:00'", "no time of day"),
        ("pulley.toml", "[channel.C1]\ndigest_days = 't'", "no day"),
        (".env", "PULLEY_TIME_ZONE=Berlin", "no time zone such as"),
        (".env", "SLACK_BOT_TOKN=xoxb-1", "did you mean SLACK_BOT_TOKEN?"),
    ],
)
def test_a_wrong_setting_is_one_line_with_its_remedy(clean_folder, file, text, said):
    (clean_folder / file).write_text(text)
    with pytest.raises(SetupError, match=re.escape(said)) as raised:
        load_settings()
    assert "\n" not in str(raised.value)
