"""A llama.cpp server as a chat model, given Pulley's own prompts token for token."""

import asyncio
import json
import re
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import httpx
import torch
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from models.calls import ToolSchema, parse_calls
from models.errors import CallSyntaxError, ModelError
from models.prompts import PromptEncoder
from models.signatures import Parameter, read_signatures

# Plans and prose keep a slot each, so that neither evicts the other's prompt from the cache.
PLAN_SLOT, PROSE_SLOT = 0, 1


@asynccontextmanager
async def serving(binary: Path, weights: Path) -> AsyncIterator[httpx.AsyncClient]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--port {port} --threads {torch.get_num_threads()} --ctx-size 4096 --parallel 2"
    process = await asyncio.create_subprocess_exec(
        binary, "--model", weights, *options.split(), stdout=DEVNULL, stderr=DEVNULL
    )
    try:
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=300) as client:
            while process.returncode is None:
                with suppress(httpx.TransportError):
                    if (await client.get("/health")).is_success:
                        break
                await asyncio.sleep(0.2)
            yield client
    finally:
        process.terminate()
        await process.wait()


class LlamaServer(BaseChatModel):
    """It cannot lean on the drafter's odds, so its score is that of the model alone."""

    client: Any
    prompts: PromptEncoder

    @property
    def _llm_type(self) -> str:
        return "llama.cpp"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Any:
        return self.bind(tools=tools, **options)

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        raise NotImplementedError

    async def _agenerate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        if tools := options.get("tools"):
            request = {
                "prompt": self.prompts.encode_transcript(messages, tools).tokens,
                "grammar": gbnf(tools, options["max_calls"]),
                "id_slot": PLAN_SLOT,
            }
        else:
            prompt = self.prompts.encode_chat(messages)
            request = {"prompt": prompt, "n_predict": options["max_tokens"], "id_slot": PROSE_SLOT}
        request |= {"temperature": 0, "cache_prompt": True}
        reply = (await self.client.post("/completion", json=request)).raise_for_status().json()
        try:
            calls = parse_calls(reply["content"], tools) if tools else []
        except CallSyntaxError as error:
            raise ModelError(str(error)) from error
        read, written = reply["tokens_evaluated"], reply["tokens_predicted"]
        usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        message = AIMessage(
            "" if tools else reply["content"], tool_calls=calls, usage_metadata=usage
        )
        return ChatResult(generations=[ChatGeneration(message=message)])


def gbnf(tools: Sequence[ToolSchema], max_calls: int) -> str:
    """The turn's grammar, but that a key may come twice."""
    signatures = read_signatures(tools).values()
    calls, rules = [], []
    for index, signature in enumerate(signatures):
        opening = json.dumps(f"{signature.name}(")
        choices = [
            f"{json.dumps(each.label)} ({values})"
            for each in signature.parameters.values()
            if (values := _values(each))
        ]
        if not choices:
            calls.append(f'{opening} ")"')
            continue
        arguments = f'arg{index} (", " arg{index}){{0,{signature.max_arguments - 1}}}'
        calls.append(f'{opening} ({arguments}){"" if signature.min_arguments else "?"} ")"')
        rules.append(f"arg{index} ::= {' | '.join(choices)}")
    start = [f'root ::= (" " call){{1,{max_calls}}} "\\n"', f"call ::= {' | '.join(calls)}"]
    return "\n".join([*start, *rules])


def _values(parameter: Parameter) -> str:
    schema = parameter.value_schema
    if "enum" in schema:
        spelt = (json.dumps(parameter.spell(each), ensure_ascii=False) for each in schema["enum"])
        return " | ".join(spelt)

    def translated(part: re.Match[str]) -> str:
        text = re.sub(r"\\(.)", r"\1", part["text"] or "")
        return f" {json.dumps(text, ensure_ascii=False)} " if text else part[0]

    pattern = r"\[[^\]]*\]|\{[^}]*\}|(?P<text>(?:\\.|[^()|\[{])+)"
    rule = re.sub(pattern, translated, schema["pattern"])
    return f'"\\"" {rule} "\\""' if parameter.quoted else rule
