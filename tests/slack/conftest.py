from collections.abc import AsyncIterator

import pytest

from bot.store import Store
from tests.fakes.slack import FakeSlack
from tests.slack.rig import Rig


@pytest.fixture
async def slack() -> AsyncIterator[FakeSlack]:
    async with FakeSlack() as fake:
        yield fake


@pytest.fixture
def rig(slack: FakeSlack, store: Store) -> Rig:
    return Rig(slack, store)


@pytest.fixture
async def bot(rig: Rig) -> AsyncIterator[Rig]:
    """A rig that is already serving."""
    async with rig.serving():
        yield rig
