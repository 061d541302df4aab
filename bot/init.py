"""`pulley init`: the two settings files, and the link that creates the Slack app."""

import re
import sys
from pathlib import Path
from urllib.parse import quote

import typer
from dotenv import set_key

from bot.configuration import read_dotenv
from bot.errors import SetupError

TEMPLATES = Path(__file__).parent / "templates"


def init() -> None:
    """Keeps what is there, so it can be run again to fill in the rest."""
    try:
        _write("pulley.toml", "settings.toml", 0o644)
        _write(".env", "env", 0o600)
        print(f"\nCreate the Slack app with this link, then install it:\n\n{_new_app_link()}\n")
        if sys.stdin.isatty():
            _fill_in()
        else:
            print("Put its tokens, your repositories and a GitHub token in .env.\n")
    except OSError as error:
        raise SetupError(f"Cannot write here ({error.strerror}): try another folder.") from None


def _write(name: str, template: str, mode: int) -> None:
    path = Path(name)
    if path.exists() and path.stat().st_size:
        print(f"Kept {name}")
        return
    path.touch()
    path.chmod(mode)  # An empty one may have been there, open to all.
    path.write_bytes((TEMPLATES / template).read_bytes())
    print(f"Wrote {name}")


def _new_app_link() -> str:
    manifest = re.sub(r" *#.*", "", (TEMPLATES / "manifest.yml").read_text(encoding="utf-8"))
    return f"https://api.slack.com/apps?new_app=1&manifest_yaml={quote(manifest.strip(), safe='')}"


def _fill_in() -> None:
    given = read_dotenv()
    for hint, name in re.findall(r"# (.*)\n(\w+)=", (TEMPLATES / "env").read_text("utf-8")):
        if not given.get(name):
            print(hint)
            asking = f"{name} (Enter skips)"
            value = typer.prompt(asking, "", show_default=False, hide_input="TOKEN" in name)
            if value.strip():
                set_key(".env", name, value.strip(), quote_mode="auto")
            print()
