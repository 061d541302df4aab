import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from pydantic import ValidationError

from models.errors import ModelError
from models.loading import load_model
from models.profiles import PRESETS, Profile, resolve_profile
from tests.models.api_server import serving


def test_names_tolerate_case_and_spaces() -> None:
    assert resolve_profile(" SmolLM2 ", {}) == ("smollm2", PRESETS["smollm2"])
    assert resolve_profile("Qwen 3", {})[0] == "qwen3"
    assert resolve_profile("HF: Org/Model ", {})[0] == "hf:Org/Model"


def test_a_profile_wins_over_the_preset_of_its_name() -> None:
    mine = Profile(model="ollama:qwen3:4b")
    assert resolve_profile("qwen3", {"Qwen3": mine}) == ("Qwen3", mine)


def test_only_hosted_models_are_trusted_by_default() -> None:
    assert Profile(model="openai:m").plans_freely
    assert not Profile(model="openai:m", plans_freely=False).plans_freely
    assert not Profile(model="ollama:m").explains_ci


@pytest.mark.parametrize("fields", [{"model": "m"}, {"model": "hf:"}, {"model": "hf:m", "x": 1}])
def test_a_bad_profile_is_refused(fields: dict[str, object]) -> None:
    with pytest.raises(ValidationError):
        Profile.model_validate(fields)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("qwen9", "choose from qwen3, "),
        ("gemini", "set GOOGLE_API_KEY"),
        ("openai:m", "set OPENAI_API_KEY"),
        ("hf:/no/such/folder", "check the path"),
    ],
)
def test_an_unusable_model_names_its_remedy(name: str, remedy: str, tmp_path: Path) -> None:
    with pytest.raises(ModelError, match=remedy):
        load_model(name, {}, cache_dir=tmp_path)


def test_a_missing_extra_is_named(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delitem(sys.modules, "models.hosted.ollama", raising=False)
    monkeypatch.setitem(sys.modules, "langchain_ollama", None)
    with pytest.raises(ModelError, match=r"\[ollama\]"):
        load_model("ollama:m", {}, cache_dir=tmp_path)


def test_a_damaged_checkpoint_is_one_line(
    tiny_checkpoint: Callable[[str], Path], tmp_path: Path
) -> None:
    folder = tiny_checkpoint("qwen3")
    (folder / "model.safetensors").write_text("cut short")
    with pytest.raises(ModelError, match=r"^[^\n]*cannot be loaded[^\n]*$"):
        load_model(f"hf:{folder}", {}, cache_dir=tmp_path)
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="safetensors weights"):
        load_model(f"hf:{folder}", {}, cache_dir=tmp_path)


def test_fallbacks_in_a_circle_end(tmp_path: Path) -> None:
    profiles = {
        "a": Profile(model="google_genai:m", fallback="b"),
        "b": Profile(model="openai:m", fallback="A"),
    }
    with pytest.raises(ModelError, match="OPENAI_API_KEY"):
        load_model("a", profiles, cache_dir=tmp_path)


@pytest.mark.usefixtures("small_model_folder")
def test_a_refused_download_falls_back_to_a_cached_model_in_one_line(tmp_path: Path) -> None:
    script = f"""
import pathlib
from models.loading import load_model
from models.profiles import Profile
profiles = {{"gated": Profile(model="hf:org/gated", fallback="smollm2-135m")}}
loaded = load_model("gated", profiles, cache_dir=pathlib.Path({str(tmp_path)!r}))
loaded.chat.invoke("Hello", max_tokens=2)
print(loaded.name)
"""
    with serving() as hub:
        hub.status = 403
        environment = {**os.environ, "HF_ENDPOINT": hub.url, "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
        run = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )
    [warning] = run.stderr.splitlines()
    assert warning.startswith("org/gated cannot be downloaded (HTTP 403)")
    assert warning.endswith("Going on with smollm2-135m.")
    assert run.stdout == "smollm2-135m\n"
    assert not any("SmolLM2" in path for path in hub.paths)
