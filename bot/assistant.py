"""One question's way from any edge to the graph and back."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace

import psycopg

from bot.errors import SetupError
from bot.messages import Post, Question, Reply
from bot.render.message import as_reply
from bot.render.reply import Composed, compose
from bot.scope import scope_of
from bot.settings import Settings
from bot.staff import Staff, chosen_models, loader
from bot.store import Store
from bot.store.connections import cause_of
from graphs.answers import Answer, Notice
from graphs.conversation import Asking, Conversation, Scope
from graphs.faults import bug
from models.errors import ModelError
from models.memory import release_memory
from tools.errors import ForgeError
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

    async def warm_up(self, *, everywhere: bool = True) -> str:
        """Loads the models, and names those in use. Raises `ModelError`."""
        await self.staff.warm_up(self.conversation.planner, everywhere=everywhere)
        await self.learning
        self.is_warm = True
        logger.info("The model in use is %s.", self.staff.names)
        return self.staff.names

    async def switch_to(self, settings: Settings) -> None:
        """New models take over only once they are warm. A turn keeps those that it began with.

        Raises `SetupError`, and then nothing has changed.
        """
        with suppress(ForgeError):  # An outage must not hold up closing a channel.
            settings.check_defaults(await self.forge.repositories())
        if chosen_models(settings) != chosen_models(self.settings):
            self.staff = await self._warm_staff(settings)
            self.staff.release_fallbacks()
            logger.info("The model in use is %s.", self.staff.names)
        self.settings = settings

    async def _warm_staff(self, settings: Settings) -> Staff:
        try:
            staff = Staff(settings, loader(settings), self.staff)
            await staff.warm_up(self.conversation.planner, everywhere=True)
            await staff.greet()
            return staff
        except ModelError as error:
            raise SetupError(str(error)) from None
        finally:
            # Once the switch is made, and again once the turns that hold the old model are over.
            loop = asyncio.get_running_loop()
            for seconds in (1, settings.turn_seconds):
                loop.call_later(seconds, loop.run_in_executor, None, release_memory)

    async def answer(self, question: Question) -> AsyncGenerator[Reply]:
        async with aclosing(self.compose(question)) as states:
            async for composed in states:
                yield as_reply(composed)

    async def compose(self, question: Question) -> AsyncGenerator[Composed]:
        """Raises only where the database is away, so that a question from Slack is tried again."""
        try:
            scope = await scope_of(question.channel, self.settings, self.forge)
            if not (notice := _refusal(question, scope)):
                async with aclosing(self._answers(question, scope)) as answers:
                    async for answer in answers:
                        yield self._composed(answer, scope)
                return
        except psycopg.OperationalError as error:
            if question.channel:
                raise
            notice = Notice("error", f"The database failed ({cause_of(error)}). Ask me again.")
        except ForgeError as error:
            logger.warning("%s", error)
            notice = Notice("error", str(error))
        except Exception:
            notice = bug("a turn")
        yield compose(Answer((notice,)), self.forge.now())

    async def digest(self, channel: str, post: Post) -> str:
        """A digest that cannot be made says so, since silence means that nothing waits."""
        try:
            scope = await scope_of(channel, self.settings, self.forge)
            if not scope.repositories:
                raise ForgeError(_closed_to(channel))
            if not (answer := await self.conversation.digest(scope)):
                return "empty"
            composed = self._composed(answer, scope)
        except ForgeError as error:
            answer = Answer((Notice("error", f"There is no digest this time. {error}"),))
            composed = compose(answer, self.forge.now())
        thread = await post(as_reply(composed))
        async with self.store.thread_lock(thread):
            await self.conversation.begin_with(thread, answer)
        return answer.outcome

    def _composed(self, answer: Answer, scope: Scope) -> Composed:
        now = self.forge.now().astimezone(scope.time_zone)
        return compose(answer, now, [repository.name for repository in scope.repositories])

    async def _answers(self, question: Question, scope: Scope) -> AsyncGenerator[Answer]:
        text = " ".join(mask(question.text).replace("\0", " ").split())
        fixed_login = question.login or self.settings.people.get(question.user)
        async with self.store.thread_lock(question.thread):
            asking = Asking(
                id=question.id,
                thread=question.thread,
                text=text.encode(errors="replace").decode(),
                user=question.user,
                login=fixed_login or await self.store.people.login(question.user),
                scope=scope,
                crew=self.staff.crew(question.channel),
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


def _refusal(question: Question, scope: Scope) -> Notice | None:
    if not scope.repositories:
        return Notice("refused", _closed_to(question.channel))
    if len(question.text) > (most := scope.policy.question_chars):
        return Notice("clarify", f"That is too long for me. Ask in {most:,} characters or fewer.")
    if not question.text.strip():
        return Notice("clarify", "What would you like to know?", with_examples=True)
    return None


def _closed_to(channel: str | None) -> str:
    remedy = f"An admin can add {channel} to PULLEY_CHANNELS."
    return f"My repositories are not open to this channel. {remedy}"
