from contextlib import AsyncExitStack, aclosing

import pytest

from tests.answers.builders import snapshot
from tests.fakes.github import FakeGitHub
from tests.forges.builders import REPO
from tools.forges.github import GitHubForge
from tools.forges.snapshot import SnapshotForge


@pytest.fixture
def team(rig):
    """An assistant on a snapshot of these pull requests."""

    def build(*pulls, base_checks=None, **settings):
        data = snapshot(*pulls, base_checks=base_checks or {})
        return rig(forge=SnapshotForge.parse(data), **settings)

    return build


@pytest.fixture
async def on_github(rig):
    """The fake GitHub with these pull requests, and an assistant that reads it."""
    async with AsyncExitStack() as stack:

        async def start(*pulls):
            github = await stack.enter_async_context(FakeGitHub(snapshot(*pulls)))
            forge = GitHubForge(repos=[REPO], api_url=github.url, token=github.token)
            await stack.enter_async_context(aclosing(forge))
            return github, rig(forge=forge, on_mistake="tell")

        yield start
