"""The real assistant, graph and database, with a scripted model in place of a language model.

    async def test_ci_is_stated(rig):
        reply = await rig().ask("is 415 green?", "ci(415)")

The `rig` fixture takes the arguments of `Rig`, after the store.
"""

import re
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cache
from uuid import uuid4

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from bot.assistant import Assistant
from bot.messages import Question, Reply
from bot.settings import SAMPLE_DIR, Settings
from bot.staff import Staff
from graphs.conversation import Conversation
from graphs.planner.bank import bundled_examples
from graphs.planner.planner import Planner
from graphs.planner.vocabulary import schemas
from models.calls import parse_calls
from models.embedder import load_embedder
from models.errors import ModelError
from models.profiles import Profile
from tools.forges.snapshot import SnapshotForge


@dataclass
class Request:
    """What a model was shown."""

    messages: list[BaseMessage]
    tools: list[str]

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)


class ScriptedModel(BaseChatModel):
    """Gives its `plans` in turn when it has tools, and its `prose` when it has none.

    A reply is plan text such as `ci(415) list(author=me)`, other text, an `AIMessage`, an
    exception to raise, or an async function that returns one of these. Past the end it is silent.
    """

    plans: deque = Field(default_factory=deque)
    prose: deque = Field(default_factory=deque)
    requests: list = Field(default_factory=list)

    @property
    def plan_requests(self) -> list[Request]:
        return [request for request in self.requests if request.tools]

    @property
    def prose_requests(self) -> list[Request]:
        return [request for request in self.requests if not request.tools]

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[tool["function"]["name"] for tool in tools])

    def _generate(self, *args, **options):
        raise NotImplementedError("Pulley asks its models asynchronously.")

    async def _agenerate(self, messages, stop=None, run_manager=None, tools=(), **options):
        self.requests.append(Request(list(messages), list(tools)))
        script = self.plans if tools else self.prose
        reply = script.popleft() if script else ""
        if callable(reply):
            reply = await reply()
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            is_plan = tools and re.match(r"\w+\(", reply)
            reply = calling(reply) if is_plan else AIMessage(reply)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def calling(plan) -> AIMessage:
    return AIMessage("", tool_calls=parse_calls(plan, schemas()))


class SilentDrafter:
    """Proposes nothing, so that no test depends on the drafter's weights."""

    def drafts(self, words, known, context):
        return []


class RememberingEmbedder(Embeddings):
    """The real embedder, which would spend most of a test's time on the same examples."""

    def __init__(self):
        self._real, self._vectors = load_embedder(), {}

    def embed_documents(self, texts):
        new = [text for text in texts if text not in self._vectors]
        self._vectors.update(zip(new, self._real.embed_documents(new), strict=True))
        return [self._vectors[text] for text in texts]

    def embed_query(self, text):
        return self.embed_documents([text])[0]


embedder = cache(RememberingEmbedder)


@cache
def planner():
    return Planner(bundled_examples(), SilentDrafter(), embedder(), shortcut=False)


def scripted(name, **abilities) -> Profile:
    """The profile of `Rig.models[name]`."""
    return Profile(model=f"ollama:{name}", **abilities)


class Rig:
    """`settings` are those of `Settings`. The default model is `model`, named "scripted"."""

    def __init__(self, store, *, forge=None, plans_freely=False, **settings):
        profiles = {"scripted": scripted("scripted", plans_freely=plans_freely)}
        profiles |= settings.pop("profiles", {})
        self.settings = Settings(**{"model": "scripted", "profiles": profiles, **settings})
        self.forge = forge or SnapshotForge.load(SAMPLE_DIR / "queue.json")
        self.models = defaultdict(ScriptedModel)
        self.model = self.models["scripted"]
        self.missing = set()
        """The names of the models that cannot be loaded."""
        conversation = Conversation(self.forge, planner(), embedder(), store.saver)
        staff = Staff(self.settings, self._load)
        self.assistant = Assistant(self.settings, staff, store, self.forge, conversation)

    async def ask(self, text, *plans, **options) -> Reply:
        """The final reply. Takes what `replies` takes."""
        return (await self.replies(text, *plans, **options))[-1]

    async def replies(self, text, *plans, prose=(), **asked) -> list[Reply]:
        """Every state of the reply, with one of `plans` for each round of the default model.

        `asked` are fields of `Question`: `id`, `thread`, `user`, `channel` and `login`.
        """
        self.model.plans, self.model.prose = deque(plans), deque(prose)
        question = Question(**{"id": uuid4().hex, "thread": "t", "user": "U1", **asked}, text=text)
        return [reply async for reply in self.assistant.answer(question)]

    def _load(self, profile):
        if profile.model_id in self.missing:
            raise ModelError(f"{profile.model_id} cannot be had.")
        return self.models[profile.model_id]
