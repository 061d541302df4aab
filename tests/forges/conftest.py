from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing
from typing import Any

import pytest

from tests.fakes.github import FakeGitHub
from tests.forges.builders import Connect, Json
from tools.forges.github import GitHubForge


@pytest.fixture
async def connect(monkeypatch: pytest.MonkeyPatch) -> AsyncIterator[Connect]:
    monkeypatch.setattr("tools.forges.github.forge.MERGE_TEST_SECONDS", 0)
    async with AsyncExitStack() as stack:

        async def start(data: Json, /, **options: Any) -> tuple[FakeGitHub, GitHubForge]:
            fake = FakeGitHub(data, enterprise=options.pop("enterprise", False))
            github = await stack.enter_async_context(fake)
            repos = [repo["name"] for repo in data["repos"]]
            defaults: Json = {"repos": repos, "api_url": github.url, "token": github.token}
            forge = await stack.enter_async_context(aclosing(GitHubForge(**defaults | options)))
            return github, forge

        yield start
