"""The manual says what the code does."""

import re
from pathlib import Path

import pytest

from bot.settings import OwnChannel, Settings
from graphs.drawing import drawing

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FIELDS = Settings.model_fields | OwnChannel.model_fields


def documented_defaults():
    text = "".join((ROOT / "docs" / page).read_text() for page in ("settings.md", "limits.md"))
    for names, defaults in re.findall(r"(?m)^\| (`.*?) \|(.*?)\|", text):
        for name in re.findall(r"`\[?(?:PULLEY_)?(\w+)", names):
            yield name.lower(), defaults.strip(" `").replace(",", "")


def test_the_settings_pages_have_every_setting_and_no_other():
    assert sorted(name for name, _ in documented_defaults()) == sorted(FIELDS)


def test_they_give_the_true_defaults():
    for name, documented in documented_defaults():
        if isinstance(default := FIELDS[name].default, str | int | float):
            assert documented.lower() == str(default).lower(), name


def test_the_graph_is_drawn_from_the_code():
    page = (ROOT / "docs/architecture.md").read_text()
    assert drawing() in page, "paste in what `python -m graphs.drawing` prints"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
