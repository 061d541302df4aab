"""Choosing a question's calls: the drafter proposes, and the model decides."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolCall,
    ToolMessage,
)

from graphs.memory import Memory
from graphs.planner.bank import Example
from graphs.planner.drafter import PERSON, PULL_REQUEST, REPOSITORY, Drafter, Known
from graphs.planner.mentions import Mentions
from graphs.planner.nearest import Nearest
from graphs.planner.steps import CONTEXTS
from graphs.planner.vocabulary import MOST_CALLS, BadCall, checked, function, schemas
from models.calls import Draft, format_calls, new_call
from models.lineup import Model
from tools.criteria import EVERY_REPO
from tools.names import Names, spelled_as

SURE = 0.95
"""A draft this likely is taken without asking the model, where the shortcut is on."""
WITHOUT_LIST, WITHOUT_FOCUS, WITHOUT_REPO = 0.02, 0.2, 0.1
"""What is left of a draft's odds where it points to something that is not there."""
EXAMPLES_SHOWN = 3
EXAMPLES_SHOWN_FREELY = 12

_OPEN_SCHEMAS = schemas()
_HELP = Draft([new_call("help")], 1.0)
_INSTRUCTIONS = (
    "Turn each question about pull requests into the calls that answer it: one call for each "
    "thing asked, and only the filters asked for."
)
_FREE_INSTRUCTIONS = (
    "You choose look-ups for a read-only code review bot. Code writes the reply from their "
    "results, so never answer in words. Make one call for each thing asked, all at once, with "
    "only the filters asked for. After the results, call again only for what is still missing; "
    "else say Done. This message comes {context} in its thread.\n\nExamples:\n{examples}"
)


@dataclass(frozen=True)
class Plan:
    message: AIMessage
    calls: list[ToolCall]
    mentions: Mentions
    rejected: dict[str, str] = field(default_factory=dict)
    """Why a call was not accepted, by its id."""
    model: str | None = None
    """None where the shortcut was taken."""
    is_free: bool = False
    """Whether the model wants the results back, to look further."""

    @property
    def text(self) -> str:
        return format_calls(self.calls, _OPEN_SCHEMAS)


class Planner:
    def __init__(
        self,
        examples: Sequence[Example],
        drafter: Drafter,
        embeddings: Embeddings,
        *,
        shortcut: bool | None = None,
    ) -> None:
        """Unless told, it takes the shortcut for every model that does not plan freely."""
        self._nearest = Nearest(examples, embeddings)
        self.drafter = drafter
        self._shortcut = shortcut

    async def warm_up(self, model: Model) -> None:
        """Has a local model read the instructions, which it then keeps."""
        chat = await model.chat()
        await asyncio.to_thread(self.drafter.drafts, ["hello"], {}, CONTEXTS[0])
        if model.profile.provider != "hf":
            return
        if model.profile.tool_calling == "native":
            await chat.bind_tools([*map(dict, _OPEN_SCHEMAS)]).ainvoke("hello", max_tokens=1)
        else:
            greeting = chat.bind_tools([function("help", "", {})], max_calls=1)
            await greeting.ainvoke([*_opening([]), HumanMessage("hello")], drafts=[_HELP])

    async def plan(
        self,
        question: str,
        names: Names,
        memory: Memory,
        model: Model,
        history: Sequence[BaseMessage],
        announce: Callable[[], None],
    ) -> Plan:
        """Calls `announce` if it is going to wait for the model."""
        mentions, context = Mentions.of(question), _context(memory)
        is_free = model.profile.plans_freely
        shortcut = not is_free if self._shortcut is None else self._shortcut
        drafts: list[Draft] = []
        if not history and (shortcut or not is_free):
            known = _known(mentions, names)
            drafts = await asyncio.to_thread(self.drafter.drafts, mentions.words, known, context)
            drafts = _in_light_of(memory, names, drafts)
        if shortcut and drafts and drafts[0].probability >= SURE:
            calls = drafts[0].calls
            return Plan(AIMessage("", tool_calls=calls), calls, mentions)

        announce()
        count = EXAMPLES_SHOWN_FREELY if is_free else EXAMPLES_SHOWN
        examples = await asyncio.to_thread(self._nearest.to, question, count)
        opening = _free_opening(examples, context) if is_free else _opening(examples)
        # A server gains nothing from a narrowed schema: it would only miss its prompt cache.
        is_narrowed = model.profile.provider == "hf" and not is_free
        tools = schemas(mentions.values) if is_narrowed else _OPEN_SCHEMAS
        options: dict[str, Any] = {
            "max_calls": MOST_CALLS,
            "drafts": [] if is_free else drafts,
            "tool_choice": None if history else "any",
        }
        chat = (await model.chat()).bind_tools([dict(tool) for tool in tools], **options)
        message = await chat.ainvoke([*opening, HumanMessage(question), *history])
        return replace(_read(message, mentions), model=model.name, is_free=is_free)


def _context(memory: Memory) -> str:
    nothing, one, a_list = CONTEXTS
    if memory.offered or (memory.look_ups and len(memory.focus) == 1):
        return one
    return a_list if memory.filter is not None else one if memory.focus else nothing


def _in_light_of(memory: Memory, names: Names, drafts: list[Draft]) -> list[Draft]:
    """With no list in the thread, "drafts?" asks for one, while "which of those" is asked back."""

    def weight(draft: Draft) -> float:
        if memory.filter is None and any(c["name"] in ("narrow", "more") for c in draft.calls):
            return draft.probability * WITHOUT_LIST
        if not memory.focus and any(c["args"].get("pr") in ("it", "them") for c in draft.calls):
            return draft.probability * WITHOUT_FOCUS
        if any(not spelled_as(repo, [EVERY_REPO, *names.repos]) for repo in _repos(draft)):
            return draft.probability * WITHOUT_REPO
        return draft.probability

    scale = sum(draft.probability for draft in drafts) / (sum(map(weight, drafts)) or 1)
    weighed = [replace(draft, probability=weight(draft) * scale) for draft in drafts]
    return sorted(weighed, key=lambda draft: -draft.probability)


def _repos(draft: Draft) -> Iterator[str]:
    for call in draft.calls:
        given = call["args"].get("repo", [])
        yield from given if isinstance(given, list) else [given]


def _known(mentions: Mentions, names: Names) -> Known:
    numbers = {str(number) for number in names.numbers}
    # A team's only repository is often named after what its topics are.
    repos = names.repos if len(names.repos) > 1 else ()
    words = mentions.values
    return (
        {word: REPOSITORY for word in words if spelled_as(word, repos)}
        | {word: PERSON for word in words if spelled_as(word, names.people)}
        | {word: PULL_REQUEST for word in words if word in numbers}
    )


def _opening(examples: Sequence[Example]) -> list[BaseMessage]:
    """A small model follows worked examples far better than it follows instructions."""
    messages: list[BaseMessage] = [SystemMessage(_INSTRUCTIONS)]
    for example in examples:
        messages += [HumanMessage(example.question), AIMessage("", tool_calls=example.calls)]
        messages += [ToolMessage("", tool_call_id=call["id"]) for call in example.calls]
    return messages


def _free_opening(examples: Sequence[Example], context: str) -> list[BaseMessage]:
    shown = "\n".join(f"{example.question} => {example.plan}" for example in examples)
    return [SystemMessage(_FREE_INSTRUCTIONS.format(context=context, examples=shown))]


def _read(message: AIMessage, mentions: Mentions) -> Plan:
    """A grammar keeps a local model's calls valid. Nothing does that for one behind an API."""
    calls: list[ToolCall] = []
    rejected = {c["id"] or "": c["error"] or "It is no JSON." for c in message.invalid_tool_calls}
    for call in message.tool_calls:
        try:
            calls.append({**call, "args": checked(call["name"], call["args"])})
        except BadCall as error:
            rejected[call["id"] or ""] = str(error)
    return Plan(message, calls, mentions, rejected)
