import asyncio

import pytest

from tools import shared, view
from tools.shared import SharedReads


class Source:
    def __init__(self):
        self.reads, self.may_answer = 0, asyncio.Event()
        self.may_answer.set()

    async def read(self):
        self.reads += 1
        await self.may_answer.wait()
        return self.reads


async def test_askers_share_a_read_that_goes_on_when_one_leaves():
    reads, source = SharedReads(), Source()
    source.may_answer.clear()
    first, second = (asyncio.create_task(reads.get("k", source.read)) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    await asyncio.sleep(0)
    source.may_answer.set()
    assert (await second, await reads.get("k", source.read)) == (1, 1)


async def test_a_read_that_hung_is_not_what_the_next_asker_gets():
    reads, hanging = SharedReads(), Source()
    hanging.may_answer.clear()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(reads.get("k", hanging.read), 0.01)
    assert await reads.get("k", Source().read) == 1


async def test_the_least_recently_used_makes_room():
    reads, source = SharedReads(), Source()
    for key in "abaca":
        await reads.get(key, source.read, chars=lambda _: shared.MOST_CHARS // 3)
    assert source.reads == 3
    assert await reads.get("b", source.read) == 4


class Counting:
    def __init__(self, forge):
        self.forge, self.calls = forge, []

    def __getattr__(self, name):
        def counted(*arguments):
            self.calls.append(name)
            return getattr(self.forge, name)(*arguments)

        return counted


@pytest.mark.parametrize(("seconds", "lists_read"), [(3600, 1), (0, 3)])
async def test_a_list_is_reused_while_recent_and_one_pull_requests_ci_never(
    rig, monkeypatch, seconds, lists_read
):
    monkeypatch.setattr(view, "RECENT_SECONDS", seconds)
    forge = Counting(rig().forge)
    bot = rig(forge=forge)
    for _ in range(2):
        await bot.ask("all, and 412's CI and files", "list() ci(412) files(412)")
    counts = [forge.calls.count(name) for name in ("open_pull_requests", "checks", "diff")]
    assert counts == [lists_read, 2, 1]
