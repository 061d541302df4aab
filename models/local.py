"""A LangChain chat model that runs in this process, on the CPU."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import llguidance.hf
from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerFast

from models.calls import DEFAULT_MAX_CALLS, ToolSchema, format_calls, grammar, parse_calls
from models.engine.decoding import Completion, Decoder, compile_grammar
from models.engine.prior import Prior
from models.engine.weights import PROBE_TEXT, load_float32, load_int8_if_faithful
from models.errors import ModelError, PromptTooLong
from models.hub import fetch_model, reading_model
from models.prompts import PromptEncoder

DEFAULT_MAX_TOKENS = 256
_END_OF_TURN = "<|im_end|>"  # Not every model that ends its turns with it lists it as an end.


class LocalChatModel(BaseChatModel):
    """Writes prose, or with tools bound, at least one call and nothing else.

    Requests take turns on one worker thread. One that is cancelled stops at its next step.
    """

    model_name: str
    is_int8: bool = False

    _tokenizer: PreTrainedTokenizerFast = PrivateAttr()
    _vocabulary: llguidance.LLTokenizer = PrivateAttr()
    _prompts: PromptEncoder = PrivateAttr()
    _decoder: Decoder = PrivateAttr()
    _worker: ThreadPoolExecutor = PrivateAttr()

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, **fields: Any
    ) -> None:
        super().__init__(**fields)
        self._tokenizer = tokenizer
        self._vocabulary = llguidance.hf.from_tokenizer(tokenizer)
        self._prompts = PromptEncoder(tokenizer)
        self._decoder = Decoder(model, _stop_tokens(model, tokenizer))
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="inference")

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
        """Takes `max_calls`, and `drafts` to lean towards. A `tool_choice` leaves only that."""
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

    @contextmanager
    def _submit(
        self, messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]
    ) -> Iterator[Future[AIMessage]]:
        """Queue a request, and stop it if its caller leaves early."""
        if stop:
            raise ValueError("the local model takes no stop sequences")
        cancelled = threading.Event()
        try:
            if tools := options.get("tools"):
                yield self._worker.submit(self._call, messages, tools, options, cancelled)
            else:
                max_tokens = options.get("max_tokens", DEFAULT_MAX_TOKENS)
                yield self._worker.submit(self._write, messages, max_tokens, cancelled)
        finally:
            cancelled.set()

    def _write(
        self, messages: list[BaseMessage], max_tokens: int, cancelled: threading.Event
    ) -> AIMessage:
        prompt = self._prompts.encode_chat(messages)
        completion = self._decoder.write(prompt, max_tokens, cancelled)
        text = str(self._tokenizer.decode(completion.tokens, skip_special_tokens=True))
        return AIMessage(text.strip(), **self._metadata(prompt, completion))

    def _call(
        self,
        messages: list[BaseMessage],
        tools: Sequence[ToolSchema],
        options: dict[str, Any],
        cancelled: threading.Event,
    ) -> AIMessage:
        lark = grammar(tools, options.get("max_calls", DEFAULT_MAX_CALLS))
        matcher = compile_grammar(self._vocabulary, lark)
        prompt, prefix_length = self._prompts.encode_transcript(messages, tools)
        prior = Prior(
            (
                self._vocabulary.tokenize_str(f" {format_calls(each.calls, tools)}\n"),
                each.probability,
            )
            for each in options.get("drafts", ())
        )
        completion = self._decoder.write_constrained(
            prompt, prefix_length, matcher, prior, cancelled
        )
        if completion.finish_reason == "length":
            raise PromptTooLong(
                f"A prompt of {len(prompt)} tokens leaves the model's context no room for the "
                "calls: shorten it, or choose a model with a longer context."
            )
        calls = parse_calls(self._vocabulary.decode_str(completion.tokens), tools)
        return AIMessage("", tool_calls=calls, **self._metadata(prompt, completion))

    def _metadata(self, prompt: list[int], completion: Completion) -> dict[str, Any]:
        return {
            "response_metadata": {
                "model_name": self.model_name,
                "finish_reason": completion.finish_reason,
            },
            "usage_metadata": UsageMetadata(
                input_tokens=len(prompt),
                output_tokens=len(completion.tokens),
                total_tokens=len(prompt) + len(completion.tokens),
                input_token_details={"cache_read": completion.cached_tokens},
            ),
        }


def load_local_model(model_id: str, *, int8: bool, cache_dir: Path) -> LocalChatModel:
    folder = fetch_model(model_id)
    with reading_model(model_id):
        tokenizer = AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False
        )
        if not isinstance(tokenizer, PreTrainedTokenizerFast) or not tokenizer.chat_template:
            raise ModelError(
                f"{model_id} lacks a chat template or a tokenizer.json: choose an instruct model."
            )
        if int8:
            weights = load_int8_if_faithful(folder, tokenizer.encode(PROBE_TEXT), cache_dir)
        else:
            weights = load_float32(folder)
        return LocalChatModel(
            weights.model, tokenizer, model_name=model_id, is_int8=weights.is_int8
        )


def _stop_tokens(model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> set[int]:
    configured = model.generation_config.eos_token_id
    candidates = [
        *(configured if isinstance(configured, list) else [configured]),
        tokenizer.eos_token_id,
        tokenizer.get_added_vocab().get(_END_OF_TURN),
    ]
    return {token for token in candidates if isinstance(token, int)}
