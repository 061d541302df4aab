"""Small snapshots, written with only what a test is about."""

from collections.abc import Awaitable
from typing import Any, Protocol

from tests.fakes.github import FakeGitHub
from tools.domain import Ref
from tools.forges.github import GitHubForge

Json = dict[str, Any]

REPO = "acme/shop"
FIRST = Ref(REPO, 1)
WHEN = "2026-03-01T09:00:00Z"


class Connect(Protocol):
    def __call__(self, data: Json, /, **options: Any) -> Awaitable[tuple[FakeGitHub, GitHubForge]]:
        """Serves a snapshot, and gives a forge that reads it. `options` go to the forge."""


def check(name: str, state: str, **more: Any) -> Json:
    return {"name": name, "state": state, **more}


def review(author: str | None, state: str, **more: Any) -> Json:
    return {"author": author, "state": state, "submitted_at": WHEN, **more}


def pull(number: int = 1, **more: Any) -> Json:
    return {
        "number": number,
        "title": f"Change {number}",
        "author": "ana",
        "created_at": WHEN,
        "head_sha": f"head{number}",
        **more,
    }


def snapshot(*pulls: Json, **repo: Any) -> Json:
    return {"repos": [{"name": REPO, "pull_requests": list(pulls), **repo}]}
