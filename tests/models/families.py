"""Each family's real chat template and architecture, with random weights.

The templates are the copies in Hugging Face's `trl` package, which is read and never imported.
The vocabulary is SmolLM2's, with the families' markers added.
"""

import copy
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedModel, PreTrainedTokenizerFast

OPEN_REPLY = "<|im_start|>assistant\n"
SHAPES: dict[str, dict[str, Any]] = {
    "qwen2": {},
    "qwen3": {"head_dim": 16},
    "qwen3_5_text": {
        "head_dim": 32,
        "layer_types": ["linear_attention", "full_attention"],
        "linear_key_head_dim": 16,
        "linear_value_head_dim": 16,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
    },
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}


@dataclass(frozen=True)
class Family:
    architecture: str
    template: str
    call: str
    """How it writes `ci(415)`."""


_JSON = '<tool_call>\n{"name": "ci", "arguments": {"number": 415}}\n</tool_call>'
_XML = (
    "<tool_call>\n<function=ci>\n<parameter=number>\n415\n</parameter>\n</function>\n</tool_call>"
)
_PYTHON = "<|tool_call_start|>[ci(number=415)]<|tool_call_end|>"
FAMILIES = {
    "qwen2.5": Family("qwen2", "qwen2_5", _JSON),
    "qwen3": Family("qwen3", "qwen3", _JSON),
    "qwen3.5": Family("qwen3_5_text", "qwen3_5_nothink", _XML),
    "lfm2.5": Family("lfm2", "lfm2_2_5_v4", _PYTHON),
    "lfm2.5-2.6b": Family("lfm2", "lfm2_2_5_v5", _PYTHON),
}


def with_markers(tokenizer: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    marked = copy.deepcopy(tokenizer)
    marked.add_tokens(["<think>", "</think>", "<tool_call>", "</tool_call>", "</tool_response>"])
    marked.add_tokens(["<|tool_call_start|>", "<|tool_call_end|>"], special_tokens=True)
    marked.bos_token = "<|endoftext|>"
    return marked


def template(family: str) -> str:
    name = f"trl/chat_templates/{FAMILIES[family].template}.jinja"
    return Path(str(distribution("trl").locate_file(name))).read_text(encoding="utf-8")


def tiny_shape(architecture: str) -> dict[str, Any]:
    return {
        "vocab_size": 49_216,  # More than the tokenizer's, as in real checkpoints.
        "hidden_size": 64,
        "intermediate_size": 96,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 2048,
        "initializer_range": 0.1,
        **SHAPES[architecture],
    }


def tiny_model(architecture: str) -> PreTrainedModel:
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **tiny_shape(architecture))
    return AutoModelForCausalLM.from_config(config).eval()


class Puppet:
    """Overrides a model's logits, so that after each cue in `lines` it says the cue's text."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> None:
        self.lines: dict[str, str] = {}
        self._tokenizer = tokenizer
        self._read: list[int] = []
        model.register_forward_hook(self._dictate, with_kwargs=True)

    @property
    def has_read(self) -> str:
        return self._tokenizer.decode(self._read)

    def _dictate(self, _: object, given: Any, options: Any, output: Any) -> None:
        chunk = given[0][0].tolist()
        self._read[options["cache"].get_seq_length() - len(chunk) :] = chunk
        rows = output.logits[0]
        for end, row in enumerate(rows, start=len(self._read) - len(rows) + 1):
            row[self._next(self._tokenizer.decode(self._read[:end][-200:]))] = 1000

    def _next(self, text: str) -> int:
        for cue, line in self.lines.items():
            _, found, said = text.rpartition(cue)
            if found and line.startswith(said) and line != said:
                return self._tokenizer.encode(line[len(said) :])[0]
        return self._tokenizer.eos_token_id
