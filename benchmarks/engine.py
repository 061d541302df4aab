"""The local engine against a plain transformers loop, on the same weights and prompts.

python -m benchmarks.engine [MODEL] [--rounds N]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from models.calls import format_calls
from models.engine.int8 import best_kernel
from models.engine.weights import PROBE_TEXT, load_float, load_int8_if_faithful
from models.hub import fetch_model, reading_model
from models.local import LocalChatModel
from models.profiles import Profile, resolve_profile
from models.prompts import PromptEncoder

PEOPLE = ["tom", "nina", "omar", "priya", "chen"]
PROPERTIES: dict[str, dict[str, object]] = {
    "list": {"author": {"type": "string", "enum": PEOPLE}},
    "ci": {"number": {"type": "integer", "x-positional": True}},
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": f"Looks up {name}.",
            "parameters": {"type": "object", "properties": properties, "required": [*properties]},
        },
    }
    for name, properties in PROPERTIES.items()
]
PROSE_TOKENS = 48


def example(index: int) -> tuple[str, str]:
    person, number = PEOPLE[index % len(PEOPLE)], 100 + 7 * index
    return (
        f"what does {person} have open, and did {number} pass?",
        f"list(author={person}) ci({number})",
    )


def planning_prompt(round_number: int) -> list[BaseMessage]:
    """About 700 tokens that never change, then about 450 that differ in every round."""
    fixed = "\n".join("Q: {}\nA: {}".format(*example(index)) for index in range(22))
    messages: list[BaseMessage] = [SystemMessage(f"Choose the calls for each question.\n{fixed}")]
    first = 22 + 15 * round_number
    for question, answer in map(example, range(first, first + 14)):
        messages += [HumanMessage(question), AIMessage(answer)]
    return [*messages, HumanMessage(example(first + 14)[0])]


@dataclass(frozen=True)
class Trial:
    reply: AIMessage
    seconds: float
    plain_seconds: float
    is_same_text: bool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="smollm2", help="a local preset, or hf:ID")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    model_id = resolve_profile(arguments.model, {})[1].model_id
    profile = Profile(model=f"hf:{model_id}")  # Without thinking, which the plain loop cannot end.
    folder = fetch_model(model_id)
    with reading_model(model_id), tempfile.TemporaryDirectory() as cache_dir:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        weights = load_int8_if_faithful(folder, tokenizer.encode(PROBE_TEXT), Path(cache_dir))
        plain = load_float(folder).model
    assert isinstance(tokenizer, PreTrainedTokenizerFast)
    chat = LocalChatModel(weights.model, tokenizer, profile)
    planner, prompts = chat.bind_tools(TOOLS), PromptEncoder(tokenizer)

    def time_plain(prompt: list[int], reply: AIMessage) -> tuple[str, float]:
        """The plain loop writes just as many tokens as the engine did."""
        assert reply.usage_metadata
        count = reply.usage_metadata["output_tokens"]
        start = time.perf_counter()
        output = plain.generate(  # type: ignore[operator]
            torch.tensor([prompt]), do_sample=False, min_new_tokens=count, max_new_tokens=count
        )
        return str(tokenizer.decode(output[0, len(prompt) :])).strip(), time.perf_counter() - start

    def plan(round_number: int) -> Trial:
        messages = planning_prompt(round_number)
        start = time.perf_counter()
        reply = planner.invoke(messages)
        seconds = time.perf_counter() - start
        text, plain_seconds = time_plain(prompts.encode_transcript(messages, TOOLS).tokens, reply)
        return Trial(reply, seconds, plain_seconds, text == format_calls(reply.tool_calls, TOOLS))

    def write(request: str) -> Trial:
        messages = [HumanMessage(request)]
        start = time.perf_counter()
        reply = chat.invoke(messages, max_tokens=PROSE_TOKENS)
        seconds = time.perf_counter() - start
        text, plain_seconds = time_plain(prompts.encode_chat(messages), reply)
        return Trial(reply, seconds, plain_seconds, text == reply.text)

    cases: dict[str, Callable[[int], Trial]] = {
        "Calls, prefix cached": plan,
        "Summary of a diff": lambda _: write(f"{PROBE_TEXT}\nSummarise this change."),
        "Free prose": lambda _: write("Explain at length what a unit test is."),
    }
    plan(arguments.rounds)  # Fills the prefix cache, and warms both sides.
    precision = f"int8 on {best_kernel().__name__}" if weights.is_int8 else "float32"
    print(f"{model_id}, {torch.get_num_threads()} threads, {precision}, probe: {weights.verdict}")
    print("| Case | Tokens in, out | Plain | Engine | Ratio | Same text |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, run in cases.items():
        print(table_row(name, [run(number) for number in range(arguments.rounds)]), flush=True)


def table_row(name: str, trials: list[Trial]) -> str:
    usage = trials[0].reply.usage_metadata
    assert usage
    plain = statistics.median(trial.plain_seconds for trial in trials)
    engine = statistics.median(trial.seconds for trial in trials)
    return (
        f"| {name} | {usage['input_tokens']}, {usage['output_tokens']} | {plain:.2f} s "
        f"| {engine:.2f} s | {plain / engine:.1f}x "
        f"| {sum(trial.is_same_text for trial in trials)} of {len(trials)} |"
    )


if __name__ == "__main__":
    main()
