"""From settings to an assistant that is ready to answer."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, nullcontext

from langchain_core.embeddings import Embeddings

from bot.assistant import Assistant
from bot.errors import SetupError
from bot.settings import Settings
from bot.sources import open_forge
from bot.staff import Staff, loader
from bot.store import Store, open_store
from graphs.conversation import Conversation
from graphs.planner.bank import BankError, bundled_examples, checked_examples
from graphs.planner.drafter import Drafter
from graphs.planner.planner import Planner
from graphs.planner.teaching import drafter_with
from models.background import in_background
from models.embedder import load_embedder
from models.errors import ModelError
from tools.errors import ForgeError


@asynccontextmanager
async def open_assistant(
    settings: Settings, store: Store | None = None
) -> AsyncIterator[Assistant]:
    """What is quick to check comes first. The model itself is loaded when it is first needed."""
    try:
        staff = Staff(settings, loader(settings))
        async with aclosing(open_forge(settings)) as forge:
            settings.check_defaults(await forge.repositories())
            url, folder = settings.database_url, settings.data_dir
            async with nullcontext(store) if store else open_store(url, folder) as store:
                planner, embeddings, learn = await in_background(lambda: _planner(settings))
                conversation = Conversation(forge, planner, embeddings, store.saver)
                yield Assistant(settings, staff, store, forge, conversation, in_background(learn))
    except (BankError, ForgeError, ModelError) as error:
        raise SetupError(str(error)) from None


def _planner(settings: Settings) -> tuple[Planner, Embeddings, Callable[[], None]]:
    own = checked_examples(settings.examples) if settings.examples else []
    bundled, embeddings = bundled_examples(), load_embedder()
    planner = Planner([*own, *bundled], Drafter(), embeddings, shortcut=settings.shortcut)

    def learn() -> None:
        if own:
            planner.drafter = drafter_with(own, bundled, settings.cache_dir)

    return planner, embeddings, learn
