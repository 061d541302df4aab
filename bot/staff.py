"""Which models work in which channel. Each is loaded once, however many roles it has."""

from collections.abc import Callable
from functools import partial

from langchain_core.language_models import BaseChatModel

from bot.settings import MODEL_ACCESS, Settings
from graphs.planner.planner import Planner
from graphs.state import Crew
from models.lineup import Lineup, Model
from models.loading import load_model
from models.profiles import Profile, with_fallbacks

Loader = Callable[[Profile], BaseChatModel]

_ROLES = {"model", "planner_model", "reader_model"}


def loader(settings: Settings) -> Loader:
    access = {name: getattr(settings, name) for name in MODEL_ACCESS}
    return partial(load_model, cache_dir=settings.cache_dir, **access)


def chosen_models(settings: Settings) -> object:
    """Equal for settings that differ in nothing that bears on a model."""
    set_apart = {
        channel: own
        for channel, table in settings.channel.items()
        if (own := table.model_dump(include=_ROLES, exclude_unset=True))
    }
    return settings.model_dump(include={*_ROLES, *MODEL_ACCESS, "profiles"}), set_apart


class Staff:
    def __init__(self, settings: Settings, load: Loader, before: "Staff | None" = None) -> None:
        """Keeps the local models of `before` that are still wanted. Raises `ModelError`."""
        earlier = before._models.values() if before else ()
        kept = {(m.name, m.profile): m for m in earlier if m.profile.provider == "hf"}
        self._models: dict[str, Model] = {}

        def lineup(name: str) -> Lineup:
            wanted = with_fallbacks(name, settings.profiles)
            for each, profile in wanted.items():
                model = kept.get((each, profile))
                usable = model if model and not model.failed_to_load else None
                self._models.setdefault(each, usable or Model(each, profile, load))
            return Lineup([self._models[each] for each in wanted])

        def crew(channel: str | None) -> Crew:
            own = settings.in_channel(channel)
            return Crew(
                lineup(own.planner_model or own.model), lineup(own.reader_model or own.model)
            )

        self._crews = {channel: crew(channel) for channel in (None, *settings.channel)}

    def crew(self, channel: str | None) -> Crew:
        return self._crews.get(channel, self._crews[None])

    @property
    def _lineups(self) -> list[Lineup]:
        return [each for crew in self._crews.values() for each in (crew.planning, crew.reading)]

    @property
    def names(self) -> str:
        """The models in use outside the channels that have their own."""
        crew = self.crew(None)
        return ", ".join(dict.fromkeys((crew.planning.first.name, crew.reading.first.name)))

    async def warm_up(self, planner: Planner, *, everywhere: bool) -> None:
        for crew in self._crews.values() if everywhere else [self.crew(None)]:
            await crew.planning.use(planner.warm_up, falls_back=False)
            await crew.reading.use(Model.chat, falls_back=False)

    async def greet(self) -> dict[str, str]:
        """Has each lineup answer a real request. Gives who answered, by who was asked."""

        async def greeted(model: Model) -> str:
            await (await model.chat()).bind(max_tokens=2).ainvoke("Say OK.")
            return model.name

        lineups = {lineup.models[0].name: lineup for lineup in self._lineups}
        return {name: await each.use(greeted, falls_back=True) for name, each in lineups.items()}

    def release_fallbacks(self) -> None:
        """A model that was kept, but is now only a fallback, is loaded again if it is needed."""
        in_use = {lineup.first for lineup in self._lineups}
        for model in self._models.values():
            if model not in in_use:
                model.unload()
