"""What the providers' clients need in order to stand in for one another."""

import asyncio
import itertools
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from models.errors import ModelError, first_line
from models.history import instructions_first, with_calls_mended
from models.hosted.failures import pause_after, status_of
from models.profiles import Profile
from models.schemas import Schema, plain_tool
from models.thinking import CLOSING, OPENING, without_thinking

DEFAULT_MAX_TOKENS = 1024
_BLOCKED = ("blocked", "content_filter", "refusal")

Credentials = Mapping[str, str | None]


class HostedChatModel(BaseChatModel):
    """Goes before a provider's class. It takes a local model's options, and is async only."""

    remedy: ClassVar[str]

    settings: Profile

    def _request_options(self, max_tokens: int, thinking: bool | None) -> dict[str, Any]:
        """The two in the provider's own terms."""
        raise NotImplementedError

    @property
    def _may_think_aloud(self) -> bool:
        """Whether the server may leave thoughts in the text."""
        return False

    def _adapt_schema(self, schema: Schema) -> Schema:
        return schema

    def _adapt_earlier_reply(self, message: AIMessage) -> AIMessage:
        """Without what only the provider that wrote it would understand."""
        return AIMessage(message.text, tool_calls=message.tool_calls)

    def _make_ids_unique(self, message: AIMessage) -> None:
        """Some servers count from zero in every reply, and results are matched to calls by id."""
        for call in (*message.tool_calls, *message.invalid_tool_calls):
            call["id"] = str(uuid.uuid4())

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        adapted = [plain_tool(convert_to_openai_tool(tool), self._adapt_schema) for tool in tools]
        return super().bind_tools(adapted, tool_choice=tool_choice, **kwargs)

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        raise NotImplementedError("a model behind an API is used through ainvoke")

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        kwargs.pop("drafts", None)
        max_calls = kwargs.pop("max_calls", None)
        max_tokens = kwargs.pop("max_tokens", None) or DEFAULT_MAX_TOKENS
        sent = [
            self._adapt_earlier_reply(with_calls_mended(m)) if isinstance(m, AIMessage) else m
            for m in instructions_first(messages)
        ]
        # A server cannot be made to close a thought, so the second request asks for none.
        for thinking in dict.fromkeys((self.settings.thinking, False)):
            options = self._request_options(max_tokens + self.settings.thinking_tokens, thinking)
            reply = self._tidy(await self._request(sent, stop, kwargs | options))
            reason = reply.response_metadata["finish_reason"]
            is_empty = not (reply.text or reply.tool_calls or reply.invalid_tool_calls)
            if not (is_empty and reason == "length"):
                break
        # After results, silence is a model's way to say that it needs no more.
        has_done = reason == "stop" and isinstance(messages[-1], ToolMessage)
        if reason in _BLOCKED or (is_empty and not has_done):
            remedy = "raise thinking_tokens" if reason == "length" else "ask in other words"
            raise ModelError(f"{self.settings.model} gave no reply ({reason}): {remedy}.")
        reply.tool_calls = reply.tool_calls[:max_calls]
        return ChatResult(generations=[ChatGeneration(message=reply)])

    async def _request(
        self, messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]
    ) -> ChatGeneration:
        attempts = itertools.count(1)
        while True:
            try:
                # The clients' own time-outs start afresh with every byte that arrives.
                async with asyncio.timeout(self.settings.timeout_seconds) as limit:
                    result = await super()._agenerate(messages, stop, None, **options)
                generation = result.generations[0]
                generation.message.response_metadata |= result.llm_output or {}
                return generation
            except Exception as error:  # The clients' errors share no narrower root.
                if limit.expired():
                    raise ModelError(
                        f"{self.settings.model} gave no reply in time: "
                        "try again later, or raise timeout_seconds."
                    ) from error
                if (pause := pause_after(error, next(attempts))) is None:
                    is_limited = status_of(error) == 429
                    remedy = "wait, or raise the rate limit" if is_limited else self.remedy
                    raise ModelError(
                        f"{self.settings.model} failed ({first_line(error)}): {remedy}."
                    ) from error
            await asyncio.sleep(pause)

    def _tidy(self, generation: ChatGeneration) -> AIMessage:
        """The reply with one spelling of its `finish_reason`, ids of its own, and no thoughts."""
        reply = generation.message
        assert isinstance(reply, AIMessage)
        reply.response_metadata |= generation.generation_info or {}
        reason = reply.response_metadata["finish_reason"] = _finish_reason(reply)
        self._make_ids_unique(reply)

        has_thought = reply.additional_kwargs.pop("reasoning_content", "") or CLOSING in reply.text
        may_be_thinking = self._may_think_aloud and self.settings.thinking_tokens
        if reason == "length" and may_be_thinking and not has_thought:
            # Where the opening tag is in the prompt, a thought that was cut looks like an answer.
            reply.content = ""
        elif OPENING in reply.text or CLOSING in reply.text:
            reply.content = without_thinking(reply.text)
        return reply


def _finish_reason(reply: AIMessage) -> str:
    """In LangChain's common words, or in the provider's own where those say more."""
    metadata = reply.response_metadata
    reason = metadata.get("normalized_finish_reason")
    if reason in (None, "error", "other"):
        reason = metadata.get("finish_reason") or metadata.get("done_reason")
    return str(reason or ("stop" if reply.text or reply.tool_calls else "blocked")).lower()
