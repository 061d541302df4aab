"""The keys under which threads are stored."""

import re

_CHANNEL = r"(?P<channel>[CDG][A-Z\d]+)"
_MESSAGE_LINK = re.compile(rf"/archives/{_CHANNEL}/p(?P<seconds>\d+)(?P<micros>\d{{6}})\b")
_PARENT = re.compile(r"[?&;]thread_ts=(\d+\.\d+)")
_THREAD_LINK = re.compile(rf"/thread/{_CHANNEL}-(?P<ts>\d+\.\d+)")
_KEY = re.compile(rf"{_CHANNEL}:(?P<ts>\d+\.\d+)")


def thread_key(typed: str) -> str:
    """From a link to any message of a Slack thread, its `CHANNEL:TS`, or a terminal's name."""
    if link := _MESSAGE_LINK.search(typed):
        parent = _PARENT.search(typed)
        ts = parent[1] if parent else f"{link['seconds']}.{link['micros']}"
        return slack_key(link["channel"], ts)
    if found := _THREAD_LINK.search(typed) or _KEY.fullmatch(typed.strip()):
        return slack_key(found["channel"], found["ts"])
    return terminal_key(typed)


def slack_key(channel: str, thread_ts: str) -> str:
    return f"{channel}:{thread_ts}"


def terminal_key(name: str) -> str:
    """Never a Slack thread's key: a terminal sees repositories that a channel may not."""
    return f"terminal:{ascii(name.strip())[1:-1]}"
