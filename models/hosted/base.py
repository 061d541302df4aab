"""What the providers' clients need in order to stand in for one another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from langchain_core.outputs import ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from models.errors import ModelError, first_line

ATTEMPTS = 3
REASONING_TOKENS = 4096
"""Added to `max_tokens`: hidden reasoning counts against it, and could leave nothing to show."""
_NOT_SENT = ("max_calls", "drafts")


class HostedChatModel(BaseChatModel):
    """Goes before a provider's class. Adds `max_calls` and `max_tokens`; raises `ModelError`."""

    provider_name: ClassVar[str]
    remedy: ClassVar[str]

    def _limit_output(self, max_tokens: int) -> dict[str, Any]:
        """`max_tokens` in the provider's own terms."""
        return {"max_tokens": max_tokens + REASONING_TOKENS}

    def _adapt_schema(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        """A schema without the marks that only the compact call format knows."""
        adapted = {key: value for key, value in schema.items() if not key.startswith("x-")}
        if "items" in schema:
            adapted["items"] = self._adapt_schema(schema["items"])
        if "properties" in schema:
            adapted["properties"] = {
                name: self._adapt_schema(spec) for name, spec in schema["properties"].items()
            }
        return adapted

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        functions = [convert_to_openai_tool(tool)["function"] for tool in tools]
        adapted = [
            {
                "type": "function",
                "function": {**each, "parameters": self._adapt_schema(each.get("parameters", {}))},
            }
            for each in functions
        ]
        return super().bind_tools(adapted, tool_choice=tool_choice, **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        with self._translating_errors():
            result = super()._generate(  # type: ignore[safe-super]
                _instructions_first(messages), stop, run_manager, **self._options(kwargs)
            )
        return self._check(result, kwargs.get("max_calls"))

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        with self._translating_errors():
            result = await super()._agenerate(
                _instructions_first(messages), stop, run_manager, **self._options(kwargs)
            )
        return self._check(result, kwargs.get("max_calls"))

    def _options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        options = {key: value for key, value in given.items() if key not in _NOT_SENT}
        if max_tokens := options.pop("max_tokens", None):
            options |= self._limit_output(max_tokens)
        return options

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The clients' errors share no narrower root.
            raise ModelError(
                f"The request to {self.provider_name} failed ({first_line(error)}): {self.remedy}."
            ) from error

    def _check(self, result: ChatResult, max_calls: int | None) -> ChatResult:
        generation = result.generations[0]
        message, info = generation.message, generation.generation_info or {}
        assert isinstance(message, AIMessage)
        reason = str(info.get("finish_reason") or info.get("done_reason") or "blocked").lower()
        reason = "length" if reason == "max_tokens" else reason
        # A blocked prompt or a malformed call comes back as an empty message, not as an error.
        is_empty = not (message.text or message.tool_calls or message.invalid_tool_calls)
        if is_empty and reason != "stop":
            raise ModelError(f"{self.provider_name} gave no reply ({reason}): ask in other words.")
        generation.generation_info = {**info, "finish_reason": reason}
        message.response_metadata["finish_reason"] = reason
        message.tool_calls = message.tool_calls[:max_calls]
        return result


def _instructions_first(messages: list[BaseMessage]) -> list[BaseMessage]:
    """Gemini's client drops, and some chat templates refuse, a system message that comes later."""
    instructions = [each.text for each in messages if isinstance(each, SystemMessage)]
    others = [each for each in messages if not isinstance(each, SystemMessage)]
    return [SystemMessage("\n\n".join(instructions)), *others] if instructions else others
