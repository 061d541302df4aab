from collections.abc import Callable
from pathlib import Path

import pytest
import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    Lfm2Config,
    PreTrainedModel,
    PreTrainedTokenizerFast,
    Qwen3Config,
)

from models.hub import fetch_model
from models.profiles import PRESETS


@pytest.fixture(scope="session")
def small_model_folder() -> Path:
    return fetch_model(PRESETS["smollm2-135m"].model_id)


@pytest.fixture(scope="session")
def tokenizer(small_model_folder: Path) -> PreTrainedTokenizerFast:
    return AutoTokenizer.from_pretrained(small_model_folder)


@pytest.fixture(scope="session")
def tiny_model(tokenizer: PreTrainedTokenizerFast) -> Callable[[str], PreTrainedModel]:
    """Random weights in a real architecture: `qwen3` is all attention, `lfm2` a hybrid."""

    def build(architecture: str) -> PreTrainedModel:
        shape = {
            "vocab_size": len(tokenizer) + 64,  # Real checkpoints pad their vocabulary too.
            "hidden_size": 64,
            "intermediate_size": 96,
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "max_position_embeddings": 1024,
            "initializer_range": 0.1,
        }
        if architecture == "qwen3":
            config = Qwen3Config(head_dim=16, attention_bias=True, **shape)
        else:
            config = Lfm2Config(layer_types=["conv", "full_attention"], **shape)
        torch.manual_seed(0)
        return AutoModelForCausalLM.from_config(config).eval()

    return build


@pytest.fixture
def tiny_checkpoint(
    tiny_model: Callable[[str], PreTrainedModel], tokenizer: PreTrainedTokenizerFast, tmp_path: Path
) -> Callable[[str], Path]:
    def save(architecture: str) -> Path:
        folder = tmp_path / architecture
        tiny_model(architecture).bfloat16().save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return save
