"""Log lines on standard error, as text or JSON, with secrets masked."""

import json
import logging
import re
from collections.abc import Collection
from datetime import UTC, datetime

from bot.settings import Settings
from tools.masking import mask

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class _Formatter(logging.Formatter):
    def __init__(self, layout: str, secrets: Collection[str], *, as_json: bool) -> None:
        super().__init__(layout)
        self._secrets = secrets
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "***")
        if not self._as_json:
            return _CONTROL.sub(" ", mask(text))
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"level": record.levelname.lower(), "logger": record.name, "message": mask(text)}
        return json.dumps({"time": time, **fields})


def configure(settings: Settings, *, timed: bool) -> None:
    """Libraries log warnings only: at lower levels they print requests, with their headers."""
    as_json = settings.log_format == "json"
    start = "" if as_json else "%(asctime)s %(levelname)s " if timed else "pulley: "
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(f"{start}%(message)s", settings.secrets, as_json=as_json))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("bot", "graphs", "models", "tools"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
