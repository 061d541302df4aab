"""One question's way from any edge to the graph and back: who asks, what they may see."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

import psycopg

from bot.messages import Question, Reply
from bot.render.message import as_reply
from bot.render.reply import Composed, compose
from bot.settings import Settings
from bot.staff import Staff, loader
from bot.store import Store
from bot.switching import changed_settings
from graphs.answers import Answer, Notice
from graphs.conversation import Asking, Conversation
from graphs.faults import bug
from models.errors import ModelError
from models.memory import release_memory
from tools.domain import Repository
from tools.errors import ForgeError, Outage
from tools.forges import Forge
from tools.masking import mask

logger = logging.getLogger(__name__)


@dataclass
class Assistant:
    settings: Settings
    staff: Staff
    store: Store
    forge: Forge
    conversation: Conversation
    learning: Awaitable[object] = field(default_factory=asyncio.gather)
    """The drafter's lessons in the team's own examples. Meanwhile it drafts without them."""
    is_warm: bool = False
    _repositories: Sequence[Repository] = ()

    async def warm_up(self, *, everywhere: bool = True) -> str:
        """Loads the models, and names those in use. Raises `ModelError`."""
        await self.staff.warm_up(self.conversation.planner, everywhere=everywhere)
        await self.learning
        self.is_warm = True
        logger.info("The model in use is %s.", self.staff.names)
        return self.staff.names

    async def follow_settings(self) -> None:
        """New models take over only once they are warm. A turn keeps those that it began with."""
        async for settings in changed_settings(self.settings):
            try:
                await self._switch_to(settings)
            except ModelError as error:
                logger.error("The settings stay as they were. %s", error)
            await asyncio.to_thread(release_memory)
            # Again once the turns that still hold the old model are over.
            asyncio.get_running_loop().call_later(settings.turn_seconds, release_memory)

    async def _switch_to(self, settings: Settings) -> None:
        staff = Staff(settings, loader(settings), self.staff)
        await staff.warm_up(self.conversation.planner, everywhere=True)
        await staff.greet()
        self.settings, self.staff = settings, staff
        staff.release_fallbacks()
        logger.info("The new settings hold. The model in use is %s.", staff.names)

    async def login_of(self, user: str) -> str | None:
        return self.settings.people.get(user) or await self.store.people.login(user)

    async def answer(self, question: Question) -> AsyncGenerator[Reply]:
        async with aclosing(self.compose(question)) as states:
            async for composed in states:
                yield as_reply(composed)

    async def compose(self, question: Question) -> AsyncGenerator[Composed]:
        """Raises only where the database is away, so that a question from Slack is tried again."""
        now = self.forge.now()
        try:
            visible = await self._visible(question.channel)
            if not (notice := self._refusal(question, visible)):
                async with aclosing(self._answers(question, visible)) as answers:
                    async for answer in answers:
                        yield compose(answer, now, names_repos=len(visible) > 1)
                return
        except psycopg.OperationalError:
            if question.channel:
                raise
            notice = Notice("error", "The database is away. Check it, and ask me again.")
        except ForgeError as error:
            logger.warning("%s", error)
            notice = Notice("error", str(error))
        except Exception:
            notice = bug("a turn")
        yield compose(Answer((notice,)), now, names_repos=False)

    async def _visible(self, channel: str | None) -> list[Repository]:
        sees_private = self.settings.shows_private_in(channel)
        try:
            self._repositories = await self.forge.repositories()
        except ForgeError as error:
            if isinstance(error, Outage) and self._repositories:
                logger.warning("%s", error)  # The look-ups will meet it, under the policy.
            elif sees_private or isinstance(error, Outage):
                raise
            else:  # The error may name a private repository.
                logger.error("%s", error)
                raise ForgeError("I cannot read one of my repositories. My log says why.") from None
        return [repo for repo in self._repositories if sees_private or not repo.private]

    def _refusal(self, question: Question, visible: list[Repository]) -> Notice | None:
        if not visible:
            remedy = f"An admin can add {question.channel} to PULLEY_CHANNELS."
            return Notice("refused", f"My repositories are not open to this channel. {remedy}")
        most = self.settings.in_channel(question.channel).question_chars
        if len(question.text) > most:
            return Notice(
                "clarify", f"That is too long for me. Ask in {most:,} characters or fewer."
            )
        if not question.text.strip():
            return Notice("clarify", "What would you like to know?", with_examples=True)
        return None

    async def _answers(
        self, question: Question, visible: list[Repository]
    ) -> AsyncGenerator[Answer]:
        text = " ".join(mask(question.text).replace("\0", " ").split())
        fixed_login = question.login or self.settings.people.get(question.user)
        async with self.store.thread_lock(question.thread):
            asking = Asking(
                id=question.id,
                thread=question.thread,
                text=text.encode(errors="replace").decode(),
                user=question.user,
                login=fixed_login or await self.store.people.login(question.user),
                repositories=visible,
                crew=self.staff.crew(question.channel),
                policy=self.settings.in_channel(question.channel),
            )
            async with aclosing(self.conversation.turn(asking)) as answers:
                async for answer in answers:
                    if answer.findings or answer.final or question.hears_of_waits:
                        yield await self._noting_login(answer, question.user, fixed_login)

    async def _noting_login(self, answer: Answer, user: str, fixed_login: str | None) -> Answer:
        if answer.claimed_login and not fixed_login:
            await self.store.people.remember(user, answer.claimed_login)
        elif answer.claimed_login and answer.claimed_login != fixed_login:
            told = f"That holds for this message only: I am set to know you as {fixed_login}."
            return replace(answer, findings=(*answer.findings, Notice("answered", told)))
        return answer
