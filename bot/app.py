"""From settings to an assistant that is ready to answer."""

import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from datetime import timedelta

from langchain_core.embeddings import Embeddings

from bot.assistant import Assistant
from bot.errors import SetupError
from bot.settings import SAMPLE_DIR, Settings
from bot.store import open_store
from graphs.conversation import Conversation
from graphs.planner.bank import BankError, bundled_examples, checked_examples
from graphs.planner.planner import Planner
from graphs.planner.teaching import drafter_with
from graphs.policy import Policy
from models.background import Model, in_background
from models.embedder import load_embedder
from models.errors import ModelError
from models.loading import LoadedModel, load_model
from models.profiles import resolve_profile
from tools.errors import ForgeError
from tools.forges import Forge
from tools.forges.github import AppCredentials, GitHubForge
from tools.forges.snapshot import SnapshotForge

logger = logging.getLogger(__name__)


@asynccontextmanager
async def open_assistant(settings: Settings) -> AsyncIterator[Assistant]:
    """What is quick to check comes first. The model itself is loaded when it is first needed."""
    try:
        model = _model(settings)
        async with aclosing(_forge(settings)) as forge:
            await forge.repositories()
            async with open_store(settings.database_url, settings.data_dir) as store:
                planner, embeddings = await in_background(lambda: _planner(settings))
                conversation = Conversation(
                    forge=forge,
                    model=model,
                    planner=planner,
                    embeddings=embeddings,
                    saver=store.saver,
                    policy=_policy(settings),
                )
                yield Assistant(settings, store, forge, conversation)
    except (BankError, ForgeError, ModelError) as error:
        raise SetupError(str(error)) from None


def _forge(settings: Settings) -> Forge:
    if not settings.repos:
        return SnapshotForge.load(settings.snapshot or SAMPLE_DIR / "queue.json")
    app = None
    if settings.github_app_id and settings.github_app_private_key:
        app = AppCredentials(
            settings.github_app_id,
            settings.github_app_private_key,
            settings.github_app_installation_id,
        )
    return GitHubForge(
        settings.repos, api_url=settings.github_api_url, token=settings.github_token, app=app
    )


def _model(settings: Settings) -> Model:
    def load() -> LoadedModel:
        logger.info("Loading the model %s", name)
        loaded = load_model(
            name,
            settings.profiles,
            cache_dir=settings.data_dir / "cache",
            google_api_key=settings.google_api_key,
            openai_api_key=settings.openai_api_key,
            openai_base_url=settings.openai_base_url,
        )
        logger.info("The model in use is %s (%s)", loaded.name, loaded.profile.model)
        return loaded

    name, profile = resolve_profile(settings.model, settings.profiles)
    return Model(name, profile, load)


def _planner(settings: Settings) -> tuple[Planner, Embeddings]:
    own = checked_examples(settings.examples) if settings.examples else []
    bundled, embeddings = bundled_examples(), load_embedder()
    drafter = drafter_with(own, bundled, settings.data_dir / "cache")
    return Planner([*own, *bundled], drafter, embeddings, shortcut=settings.shortcut), embeddings


def _policy(settings: Settings) -> Policy:
    return Policy(
        settings.recursion_limit, settings.on_mistake, timedelta(days=settings.stale_days)
    )
