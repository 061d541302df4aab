"""A model and its fallbacks, each loaded when it is first needed."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from langchain_core.language_models import BaseChatModel

from models.background import in_background
from models.errors import ModelError
from models.profiles import Profile

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Model:
    def __init__(
        self, name: str, profile: Profile, load: Callable[[Profile], BaseChatModel]
    ) -> None:
        self.name = name
        self.profile = profile
        self._load = load
        self._loading: asyncio.Future[BaseChatModel] | None = None

    @property
    def is_loading(self) -> bool:
        return bool(self._loading and not self._loading.done())

    @property
    def failed_to_load(self) -> bool:
        return bool(self._loading and self._loading.done() and self._loading.exception())

    def unload(self) -> None:
        """A request that is under way keeps the weights until it ends."""
        if not self.failed_to_load:
            self._loading = None

    async def chat(self) -> BaseChatModel:
        if self._loading is None or self.failed_to_load:
            logger.info("Loading the model %s (%s)", self.name, self.profile.model)
            self._loading = in_background(lambda: self._load(self.profile))
        return await asyncio.shield(self._loading)


@dataclass(frozen=True)
class Lineup:
    models: Sequence[Model]

    @property
    def first(self) -> Model:
        """The one that will be asked, as far as is known."""
        return self._candidates()[0]

    async def use(self, work: Callable[[Model], Awaitable[T]], *, falls_back: bool) -> T:
        """A model that cannot be had is always passed over, one that errs only if `falls_back`."""
        candidates = self._candidates()
        for model, following in pairwise(candidates):
            try:
                return await work(model)
            except ModelError as error:
                if not (falls_back or model.failed_to_load):
                    raise
                logger.warning("%s Going on with %s.", error, following.name)
        return await work(candidates[-1])

    def _candidates(self) -> Sequence[Model]:
        return [model for model in self.models if not model.failed_to_load] or self.models
