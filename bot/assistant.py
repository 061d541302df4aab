"""One question's way from any edge to the graph and back: who asks, what they may see."""

import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

from bot.messages import Question, Reply
from bot.render import markup
from bot.render.document import Paragraph
from bot.render.reply import compose
from bot.settings import Settings
from bot.store import Store
from graphs.answers import Answer, Notice, Refusal, subjects
from graphs.conversation import Conversation
from tools.domain import Repository
from tools.errors import ForgeError
from tools.findings import Listing
from tools.forges import Forge
from tools.masking import mask

logger = logging.getLogger(__name__)

QUESTION_CHARS = 2000


@dataclass(frozen=True)
class Assistant:
    settings: Settings
    store: Store
    forge: Forge
    conversation: Conversation

    async def login_of(self, user: str) -> str | None:
        return self.settings.people.get(user) or await self.store.people.login(user)

    async def answer(self, question: Question) -> AsyncIterator[Reply]:
        async for answer, paragraphs in self.compose(question):
            yield as_reply(answer, paragraphs)

    async def compose(self, question: Question) -> AsyncIterator[tuple[Answer, list[Paragraph]]]:
        now, names_repos = self.forge.now(), False
        try:
            repositories = await self.forge.repositories()
            names_repos = len(repositories) > 1
            answers = self._answers(question, repositories)
            async for answer in answers:
                yield answer, compose(answer, now, names_repos=names_repos)
        except ForgeError as error:
            logger.warning("%s", error)
            answer = _only(Notice("error", str(error)))
            yield answer, compose(answer, now, names_repos=names_repos)

    async def _answers(
        self, question: Question, repositories: Sequence[Repository]
    ) -> AsyncIterator[Answer]:
        sees_private = self.settings.shows_private_in(question.channel)
        visible = [repo for repo in repositories if sees_private or not repo.private]
        if refusal := _refusal(question, bool(visible)):
            yield _only(refusal)
            return
        text = " ".join(mask(question.text).replace("\0", " ").split())
        fixed_login = question.login or self.settings.people.get(question.user)
        async with self.store.thread_lock(question.thread):
            async for answer in self.conversation.turn(
                text.encode(errors="replace").decode(),
                turn_id=question.id,
                thread=question.thread,
                user=question.user,
                login=fixed_login or await self.store.people.login(question.user),
                repositories=visible,
            ):
                if answer.claimed_login and not fixed_login:
                    await self.store.people.remember(question.user, answer.claimed_login)
                elif answer.claimed_login and answer.claimed_login != fixed_login:
                    told = (
                        f"That holds for this message only: I am set to know you as {fixed_login}."
                    )
                    answer = replace(answer, findings=(*answer.findings, Notice("answered", told)))
                yield answer


def as_reply(answer: Answer, paragraphs: list[Paragraph]) -> Reply:
    about = {pr.ref: pr for finding in answer.findings for pr in subjects(finding)}
    # The first status line of a pull request is the one that is shown.
    with_status = [
        pr
        for finding in reversed(answer.findings)
        if not (
            isinstance(finding, Refusal) or (isinstance(finding, Listing) and finding.count_only)
        )
        for pr in subjects(finding)
    ]
    return Reply(
        final=answer.final,
        text=markup.mrkdwn(paragraphs),
        fallback=markup.fallback(paragraphs),
        blocks=markup.blocks(paragraphs),
        outcome=answer.outcome,
        prs=[str(ref) for ref in about],
        ci={str(pr.ref): pr.ci for pr in with_status},
    )


def _refusal(question: Question, sees_any: bool) -> Notice | None:
    if not sees_any:
        remedy = f"An admin can add {question.channel} to PULLEY_CHANNELS."
        return Notice(
            "refused", f"My repositories are private, and not open to this channel. {remedy}"
        )
    if len(question.text) > QUESTION_CHARS:
        return Notice("clarify", f"That is too long for me. Ask in {QUESTION_CHARS:,} characters.")
    if not question.text.strip():
        return Notice("clarify", "What would you like to know?", with_examples=True)
    return None


def _only(notice: Notice) -> Answer:
    return Answer((notice,))
