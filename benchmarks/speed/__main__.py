"""python -m benchmarks.speed [--server LLAMA_SERVER --gguf FILE...] [--textbook N] [--every N]"""

import argparse
import asyncio
import gc
import re
import statistics
import time
import uuid
from collections import defaultdict
from pathlib import Path
from typing import Any

from langchain_core.callbacks import AsyncCallbackHandler
from transformers import AutoTokenizer

from benchmarks.speed import llama
from benchmarks.speed.textbook import PATIENCE_SECONDS, Textbook
from bot.app import open_assistant
from bot.configuration import load_settings
from bot.exam import ExamThread, read_exam, take
from bot.settings import SAMPLE_DIR, Settings
from bot.staff import Loader, Staff, loader
from bot.terminal import question
from models.hub import fetch_model
from models.profiles import resolve_profile
from models.prompts import PromptEncoder

SUMMARIES = 8


class Stopwatch(AsyncCallbackHandler):
    """Times each call of a model."""

    def __init__(self) -> None:
        self.calls: dict[str, list[tuple[float, int]]] = defaultdict(list)
        self._started: dict[object, float] = {}

    async def on_chat_model_start(self, *_: Any, run_id: object, **__: Any) -> None:
        self._started[run_id] = time.perf_counter()

    async def on_llm_end(self, response: Any, *, run_id: object, **_: Any) -> None:
        message, seconds = response.generations[0][0].message, time.perf_counter()
        kind = "plan" if message.tool_calls else "prose"
        written = message.usage_metadata["output_tokens"]
        self.calls[kind].append((seconds - self._started[run_id], written))

    def median(self, kind: str) -> str:
        if not self.calls[kind]:
            return ""
        seconds, tokens = map(statistics.median, zip(*self.calls[kind], strict=True))
        return f"{seconds:.2f} s, {tokens:.0f} tokens ({len(self.calls[kind])})"


async def pulley(name: str, settings: Settings, load: Loader, threads: list[ExamThread]) -> None:
    stopwatch = Stopwatch()

    def timed(profile: Any) -> Any:
        chat = load(profile)
        chat.callbacks = [stopwatch]
        return chat

    async with open_assistant(settings) as assistant:
        assistant.staff = Staff(settings, timed)
        await assistant.warm_up()
        stopwatch.calls.clear()
        marks = [mark for thread in threads for mark in await take(assistant, thread)]
        plan = stopwatch.median("plan")
        stopwatch.calls.clear()
        repository = (await assistant.forge.repositories())[0].name
        for pr in (await assistant.forge.open_pull_requests(repository))[:SUMMARIES]:
            asked = question(f"summarize #{pr.ref.number}", uuid.uuid4().hex, None)
            _ = [state async for state in assistant.compose(asked)]
    right, seconds = [not mark.faults for mark in marks], [mark.first_seconds for mark in marks]
    row(name, right, seconds, plan, stopwatch.median("prose"))


def textbook(folder: Path, snapshot: Path, threads: list[ExamThread]) -> None:
    loop, right, seconds = Textbook(folder, snapshot), [], []
    for turn in (thread.turns[0] for thread in threads):
        start = time.perf_counter()
        text = loop.answer(turn.q).lower()
        seconds.append(time.perf_counter() - start)
        # Marked kindly, since its words are free: it need only hold what is expected.
        numbers = set(re.findall(r"\d+", text))
        has_words = all(any(each.lower() in text for each in group) for group in turn.expect.has)
        right.append(bool(text) and has_words and (turn.expect.prs or set()) <= numbers)
    cut = sum(each >= PATIENCE_SECONDS for each in seconds)
    row(f"Textbook loop ({cut} cut off at {PATIENCE_SECONDS} s)", right, seconds, "", "")


def row(name: str, right: list[bool], seconds: list[float], plan: str, prose: str) -> None:
    median, slow = statistics.median(seconds), sorted(seconds)[int(0.95 * len(seconds))]
    cells = (name, f"{sum(right)} of {len(right)}", f"{median:.3f} s", f"{slow:.2f} s", plan, prose)
    print(f"| {' | '.join(cells)} |", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm2")
    parser.add_argument("--exam", type=Path, default=SAMPLE_DIR)
    parser.add_argument("--every", type=int, default=1, help="take every Nth conversation")
    parser.add_argument("--server", type=Path, help="a natively built llama-server")
    parser.add_argument("--gguf", type=Path, nargs="*", default=[], help="the same model")
    parser.add_argument("--textbook", type=int, default=0, help="questions for the textbook loop")
    options = parser.parse_args()
    snapshot = options.exam / "queue.json"
    threads = read_exam(options.exam / "questions.jsonl")[:: options.every]
    quick = load_settings(model=options.model, snapshot=snapshot, repos=[], shortcut=True)
    unhurried = quick.model_copy(update={"shortcut": False})
    profile = resolve_profile(options.model, quick.profiles)[1]
    folder = fetch_model(profile.model_id)

    print("| | Right | To the facts, median | 95th percentile | A plan | A summary |")
    print("| --- " * 6 + "|")
    chat = loader(quick)(profile)
    await pulley("Pulley", quick, lambda _: chat, threads)
    await pulley("Pulley, shortcut off", unhurried, lambda _: chat, threads)
    prompts = PromptEncoder(AutoTokenizer.from_pretrained(folder))
    for weights in options.gguf:
        async with llama.serving(options.server, weights) as client:
            chat = llama.LlamaServer(client=client, prompts=prompts)
            await pulley(f"llama.cpp, {weights.stem}", unhurried, lambda _, c=chat: c, threads)
    if options.textbook:
        gc.collect()
        textbook(folder, snapshot, threads[:: len(threads) // options.textbook][: options.textbook])


asyncio.run(main())
