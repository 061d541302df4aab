"""`pulley chat`, `chat --json` and `ask`: the bot's own graph and store, from a terminal."""

import json
import logging
import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import nullcontext

from pydantic import BaseModel, ConfigDict, ValidationError
from rich.console import Console

from bot.app import open_assistant
from bot.assistant import Assistant
from bot.messages import Question
from bot.render import markup
from bot.render.reply import EXAMPLES, readings
from bot.settings import Settings
from bot.threads import terminal_key
from models.background import in_background

logger = logging.getLogger(__name__)

SAMPLE_NOTE = "This is the bundled sample queue. Set PULLEY_REPOS and GITHUB_TOKEN for your own."
SAMPLE_QUESTIONS = ("which PRs are failing, and why?", "what does 412 change?", "can it be merged?")


class _Asked(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str
    thread: str | None = None
    user: str | None = None


async def ask(settings: Settings, text: str, thread: str | None, login: str | None) -> int:
    async with open_assistant(settings) as assistant:
        if settings.uses_sample:
            logger.info(SAMPLE_NOTE)
        await assistant.learning
        outcome = await _show(assistant, question(text, thread or _new_name(), login))
    return int(outcome == "error")


async def chat(settings: Settings, thread: str | None, login: str | None) -> int:
    thread = thread or _new_name()
    async with open_assistant(settings) as assistant:
        model = await assistant.warm_up(everywhere=False)
        repositories = ", ".join(repo.name for repo in await assistant.forge.repositories())
        suggested = SAMPLE_QUESTIONS if settings.uses_sample else EXAMPLES
        print(f"\nPulley on {repositories}, with {model}.", *[SAMPLE_NOTE] * settings.uses_sample)
        print("Try", ", ".join(f"“{each}”" for each in suggested))
        print(f"Ctrl-D leaves, and `pulley chat --thread {thread}` comes back.")
        async for text in _lines(prompt="\n> "):
            await _show(assistant, question(text, thread, login))
        print()
    return 0


async def chat_in_json(settings: Settings, thread: str | None, login: str | None) -> int:
    thread = thread or _new_name()
    async with open_assistant(settings) as assistant:
        _emit(ready=True, model=await assistant.warm_up(everywhere=False))
        async for text in _lines(prompt=""):
            try:
                asked = _Asked.model_validate_json(text)
            except ValidationError:
                shape = 'Send one JSON object a line: {"thread": ..., "user": ..., "text": ...}.'
                _emit(final=True, text=shape, outcome="error", prs=[], ci={})
                continue
            whole = question(asked.text, asked.thread or thread, asked.user or login)
            async for said in assistant.answer(whole):
                _emit(
                    final=said.final, text=said.text, outcome=said.outcome, prs=said.prs, ci=said.ci
                )
    return 0


def question(text: str, thread: str, login: str | None) -> Question:
    """The prefix keeps a terminal's people apart from Slack's."""
    login = (login or "").strip().lstrip("@") or None
    return Question(
        uuid.uuid4().hex, terminal_key(thread), f"terminal:{login or ''}", text, login=login
    )


async def _show(assistant: Assistant, asked: Question) -> str:
    """A terminal cannot update a message, so the model's words follow the facts."""
    console = Console(highlight=False, soft_wrap=True)
    states = assistant.compose(asked)
    first = await anext(states)
    console.print(markup.terminal(first.paragraphs))
    with nullcontext() if first.answer.final else console.status("The model is reading"):
        last = [first, *[each async for each in states]][-1]
    if last.answer.findings != first.answer.findings:
        console.print(markup.terminal(last.paragraphs[-1:]))
    elif words := readings(last):
        console.print(markup.terminal([words]))
    if last.footer:
        console.print(markup.terminal([last.footer]), style="dim")
    return last.answer.outcome


async def _lines(prompt: str) -> AsyncIterator[str]:
    while True:
        print(prompt, end="", flush=True)
        if not (read := await in_background(sys.stdin.buffer.readline)):
            return
        if text := read.decode("utf-8-sig", errors="replace").strip():
            yield text


def _emit(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _new_name() -> str:
    return uuid.uuid4().hex[:8]
