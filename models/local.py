"""A LangChain chat model that runs in this process."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerFast

from models.call_grammar import DEFAULT_MAX_CALLS
from models.engine.weights import PROBE_TEXT, load_float, load_int8_if_faithful, placement
from models.engine.worker import Pause, Worker
from models.errors import ModelError, first_line
from models.hub import fetch_model, reading_model
from models.memory import release_memory
from models.native.caller import NativeCaller
from models.profiles import Profile
from models.writer import Writer

DEFAULT_MAX_TOKENS = 384


class LocalChatModel(BaseChatModel):
    """Writes prose, or with tools bound, calls: under a grammar, or in the model's own format.

    Requests take turns on one thread. One that is cancelled stops at its next step.
    """

    model_name: str
    is_int8: bool = False

    _writer: Writer = PrivateAttr()
    _native: NativeCaller | None = PrivateAttr()
    _worker: Worker = PrivateAttr()

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        profile: Profile,
        **fields: Any,
    ) -> None:
        super().__init__(**{"model_name": profile.model_id, **fields})
        self._writer = Writer(model, tokenizer, profile)
        self._native = NativeCaller(self._writer) if profile.tool_calling == "native" else None
        self._worker = Worker()

    @property
    def _llm_type(self) -> str:
        return "local"

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Takes `max_calls`, and `drafts` for a grammar. A `tool_choice` leaves only that tool."""
        schemas = [convert_to_openai_tool(tool) for tool in tools]
        chosen = [schema for schema in schemas if schema["function"]["name"] == tool_choice]
        return self.bind(tools=chosen or schemas, **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        with self._submit(messages, stop, kwargs) as reply:
            return ChatResult(generations=[ChatGeneration(message=reply.result())])

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        with self._submit(messages, stop, kwargs) as reply:
            message = await asyncio.wrap_future(reply)
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _submit(
        self, messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]
    ) -> AbstractContextManager[Future[AIMessage]]:
        if stop:
            raise ValueError("the local model takes no stop sequences")
        job = partial(self._reply, messages, options)
        return self._worker.running(job, urgent=bool(options.get("tools")))

    def _reply(
        self, messages: list[BaseMessage], options: dict[str, Any], pause: Pause
    ) -> AIMessage:
        max_tokens = options.get("max_tokens") or DEFAULT_MAX_TOKENS
        max_calls = options.get("max_calls") or DEFAULT_MAX_CALLS
        try:
            if not (tools := options.get("tools")):
                return self._writer.prose(messages, max_tokens, pause)
            if self._native:
                return self._native.call(messages, tools, max_calls, max_tokens, pause)
            drafts = options.get("drafts") or ()
            return self._writer.plan(messages, tools, max_calls, drafts, pause)
        except (TemplateError, RuntimeError) as error:  # torch's lack of memory is a RuntimeError.
            raise ModelError(
                f"{self.model_name} failed ({first_line(error)}): "
                "check the free memory, or choose another model."
            ) from error


def load_local_model(profile: Profile, cache_dir: Path) -> LocalChatModel:
    device, precision = placement(profile.device, profile.precision)
    folder = fetch_model(profile.model_id, profile.revision)
    with reading_model(profile.model_id):
        tokenizer = AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False
        )
        if not isinstance(tokenizer, PreTrainedTokenizerFast) or not tokenizer.chat_template:
            raise ModelError(
                f"{profile.model_id} lacks a chat template or a tokenizer.json: "
                "choose an instruct model."
            )
        if precision == "int8":
            weights = load_int8_if_faithful(folder, tokenizer.encode(PROBE_TEXT), cache_dir)
        else:
            weights = load_float(folder, precision, device)
        release_memory()
        return LocalChatModel(weights.model, tokenizer, profile, is_int8=weights.is_int8)
