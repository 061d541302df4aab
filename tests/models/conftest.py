from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from models.hub import fetch_model
from models.local import LocalChatModel
from models.profiles import PRESETS, Profile
from tests.models.api_server import ApiServer, serving
from tests.models.families import FAMILIES, Puppet, template, tiny_model, with_markers


@pytest.fixture(scope="session")
def small_model_folder() -> Path:
    return fetch_model(PRESETS["smollm2-135m"].model_id)


@pytest.fixture(scope="session")
def tokenizer(small_model_folder: Path) -> PreTrainedTokenizerFast:
    return AutoTokenizer.from_pretrained(small_model_folder)


@pytest.fixture(scope="session")
def tokenizer_of(tokenizer: PreTrainedTokenizerFast) -> Callable[[str], PreTrainedTokenizerFast]:
    """One tokenizer serves all families, so each call replaces the template of the one before."""
    marked = with_markers(tokenizer)

    def dress(family: str) -> PreTrainedTokenizerFast:
        if family == "smollm2":
            return tokenizer
        marked.chat_template = template(family)
        return marked

    return dress


@pytest.fixture
def tiny_checkpoint(
    tokenizer_of: Callable[[str], PreTrainedTokenizerFast], tmp_path: Path
) -> Callable[[str], Path]:
    def save(family: str) -> Path:
        folder = tmp_path / family
        tiny_model(FAMILIES[family].architecture).bfloat16().save_pretrained(folder)
        tokenizer_of(family).save_pretrained(folder)
        return folder

    return save


@pytest.fixture
def puppet_of(
    tokenizer_of: Callable[[str], PreTrainedTokenizerFast],
) -> Callable[..., tuple[LocalChatModel, Puppet]]:
    def build(family: str, **fields: Any) -> tuple[LocalChatModel, Puppet]:
        model = tiny_model(FAMILIES[family].architecture if family in FAMILIES else "qwen2")
        profile = Profile(model="hf:tiny", tool_calling="native", **fields)
        tokenizer = tokenizer_of(family)
        return LocalChatModel(model, tokenizer, profile), Puppet(model, tokenizer)

    return build


@pytest.fixture
def server(monkeypatch: pytest.MonkeyPatch) -> Iterator[ApiServer]:
    monkeypatch.setattr("models.hosted.failures.FIRST_PAUSE_SECONDS", 0.001)
    with serving() as server:
        yield server
