import asyncio
import threading

import pytest

from models.errors import ModelError
from models.lineup import Lineup, Model
from models.profiles import Profile


class Shelf:
    """Loads each model as its own name."""

    def __init__(self, *missing):
        self.missing, self.loads = set(missing), []
        self.lineup = Lineup(
            [Model(name, Profile(model=f"hf:{name}"), self.load) for name in "abc"]
        )

    def load(self, profile):
        self.loads.append(profile.model_id)
        if profile.model_id in self.missing:
            raise ModelError(f"{profile.model_id} cannot be had.")
        return profile.model_id


async def test_a_fallback_is_not_loaded_until_it_is_needed():
    shelf = Shelf()
    uses = [shelf.lineup.use(Model.chat, falls_back=True) for _ in range(3)]
    assert await asyncio.gather(*uses) == ["a"] * 3
    assert shelf.loads == ["a"]


async def test_a_model_that_cannot_be_had_is_passed_over_from_then_on(caplog):
    shelf = Shelf("a")
    assert [await shelf.lineup.use(Model.chat, falls_back=False) for _ in "12"] == ["b", "b"]
    assert (shelf.loads, shelf.lineup.first.name) == (["a", "b"], "b")
    assert caplog.messages[-1] == "a cannot be had. Going on with b."


async def test_a_model_that_errs_is_replaced_only_if_allowed_and_only_for_once():
    async def work(model):
        if await model.chat() == "a":
            raise ModelError("a is down.")
        return model.name

    lineup = Shelf().lineup
    assert await lineup.use(work, falls_back=True) == "b"
    assert lineup.first.name == "a"
    with pytest.raises(ModelError, match="a is down"):
        await lineup.use(work, falls_back=False)


async def test_a_bug_is_not_hidden_by_a_fallback():
    async def work(model):
        raise KeyError(model.name)

    with pytest.raises(KeyError, match="a"):
        await Shelf().lineup.use(work, falls_back=True)


async def test_when_none_can_be_had_all_are_tried_again():
    shelf = Shelf(*"abc")
    with pytest.raises(ModelError, match="c cannot be had"):
        await shelf.lineup.use(Model.chat, falls_back=False)
    shelf.missing.remove("b")
    assert await shelf.lineup.use(Model.chat, falls_back=False) == "b"


async def test_a_load_outlives_a_caller_that_leaves():
    loads, may_finish = [], threading.Event()

    def load(profile):
        loads.append(may_finish.wait(30))
        return "loaded"

    model = Model("a", Profile(model="hf:a"), load)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(model.chat(), 0.01)
    may_finish.set()
    assert (await model.chat(), loads) == ("loaded", [True])
