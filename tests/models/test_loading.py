import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from huggingface_hub import HfApi, constants
from huggingface_hub.file_download import _check_disk_space
from pydantic import ValidationError

from models.catalogue import catalogue
from models.errors import ModelError, PromptTooLong
from models.hub import fetch_model
from models.loading import load_model
from models.profiles import PRESETS, Profile, resolve_profile, with_fallbacks
from tests.models.api_server import ApiServer, Refusal
from tests.models.schemas import TOOLS


def load(name: str, cache_dir: Path) -> object:
    return load_model(resolve_profile(name, {})[1], cache_dir=cache_dir)


def run_beside(hub: ApiServer, script: str) -> str:
    """The hub's address is read on import, so this takes a process of its own."""
    environment = {**os.environ, "HF_ENDPOINT": hub.url, "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
    run = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert run.stderr == ""
    return run.stdout


def test_names_tolerate_case_and_spaces() -> None:
    assert resolve_profile(" SmolLM2 ", {}) == ("smollm2", PRESETS["smollm2"])
    assert resolve_profile("Qwen 3", {})[0] == "qwen3"
    assert resolve_profile("HF: Org/Model ", {})[0] == "hf:Org/Model"


def test_a_profile_wins_over_the_preset_of_its_name() -> None:
    mine = Profile(model="ollama:qwen3:4b")
    assert resolve_profile("qwen3", {"Qwen3": mine}) == ("Qwen3", mine)


def test_hosted_and_native_models_plan_freely_by_default() -> None:
    assert Profile(model="openai:m").plans_freely
    assert not Profile(model="openai:m", plans_freely=False).plans_freely
    assert Profile(model="hf:m", tool_calling="native").plans_freely
    assert not Profile(model="hf:m", tool_calling="native", plans_freely=False).plans_freely
    assert not Profile(model="hf:m").plans_freely
    assert not Profile(model="ollama:m").explains_ci


def test_profiles_are_hashable_and_survive_a_dump() -> None:
    copies = {Profile.model_validate(each.model_dump(mode="json")) for each in PRESETS.values()}
    assert copies == set(PRESETS.values())


@pytest.mark.parametrize(
    "fields",
    [
        {"model": "m"},
        {"model": "hf:"},
        {"model": "hf:m", "x": 1},
        {"model": "hf:m", "device": "gpu"},
        {"model": "hf:m", "device": "cuda", "precision": "int8"},
        {"model": "hf:m", "base_url": "http://models.example"},
        {"model": "ollama:m", "base_url": "models.example"},
        {"model": "openai:m", "revision": "main"},
    ],
)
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
        load(name, tmp_path)


def test_a_missing_extra_is_named(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delitem(sys.modules, "models.hosted.ollama", raising=False)
    monkeypatch.setitem(sys.modules, "langchain_ollama", None)
    with pytest.raises(ModelError, match=r"\[ollama\]"):
        load("ollama:m", tmp_path)


def test_a_damaged_checkpoint_is_one_line(
    tiny_checkpoint: Callable[[str], Path], tmp_path: Path
) -> None:
    folder = tiny_checkpoint("qwen3")
    (folder / "model.safetensors").write_text("cut short")
    with pytest.raises(ModelError, match=r"^[^\n]*cannot be loaded[^\n]*$"):
        load(f"hf:{folder}", tmp_path)
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="safetensors weights"):
        load(f"hf:{folder}", tmp_path)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
async def test_precision_and_context_are_kept_to(
    precision: str, tiny_checkpoint: Callable[[str], Path], tmp_path: Path
) -> None:
    model = f"hf:{tiny_checkpoint('lfm2.5')}"
    chat = load_model(Profile(model=model, precision=precision, context=99), cache_dir=tmp_path)
    assert str(chat._writer._decoder._model.dtype) == f"torch.{precision}"
    assert (await chat.bind_tools(TOOLS[2:], max_calls=1).ainvoke("Hello")).tool_calls
    with pytest.raises(PromptTooLong, match="holds 99"):
        await chat.ainvoke("Hello " * 99)


def test_only_the_fallbacks_that_are_listed_follow() -> None:
    profiles = {
        "a": Profile(model="hf:a", fallbacks=("b", "A")),
        "b": Profile(model="hf:b", fallbacks=("gemini",)),
    }
    assert list(with_fallbacks("a", profiles)) == ["a", "b"]


def test_a_revision_is_fetched_only_if_it_is_not_cached(
    small_model_folder: Path, server: ApiServer
) -> None:
    server.replies = [Refusal(403)]
    script = f"""
from models.hub import ModelError, fetch_model
model_id = {PRESETS["smollm2-135m"].model_id!r}
assert fetch_model(model_id) == fetch_model(model_id, {small_model_folder.name!r})
try:
    fetch_model(model_id, "v9")
except ModelError as error:
    print(error)
"""
    [line] = run_beside(server, script).splitlines()
    assert "at v9 cannot be downloaded (HTTP 403)" in line
    assert [path.rpartition("/")[2] for path in server.paths if "SmolLM2" in path] == ["v9"]


def _offline(monkeypatch: pytest.MonkeyPatch, _: ApiServer) -> None:
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def _silent(monkeypatch: pytest.MonkeyPatch, hub: ApiServer) -> None:
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
    hub.hangs = True


def _full(monkeypatch: pytest.MonkeyPatch, hub: ApiServer) -> None:
    hub.replies = [{"id": "org/model"}]
    monkeypatch.setattr("models.hub.find_model", lambda *_: None)
    monkeypatch.setattr("models.hub._snapshot", lambda *_, **__: _check_disk_space(2**62, "."))


@pytest.mark.parametrize(
    ("trouble", "remedy"),
    [(_offline, "unset it"), (_silent, "check the network"), (_full, "free some space")],
)
def test_a_failed_download_names_its_remedy(
    trouble: Callable[[pytest.MonkeyPatch, ApiServer], None],
    remedy: str,
    server: ApiServer,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setattr("models.hub.model_info", HfApi(server.url, token=False).model_info)
    trouble(monkeypatch, server)
    with pytest.raises(ModelError, match=remedy):
        fetch_model("org/model")


def test_the_catalogue_lists_profiles_and_presets(small_model_folder: Path) -> None:
    profiles = {
        "Qwen3": Profile(model="ollama:lfm2.5:1.2b"),
        "folder": Profile(model=f"hf:{small_model_folder}"),
        "lost": Profile(model="hf:/no/such/folder"),
    }
    rows = {row.name: row for row in catalogue(profiles)}
    assert list(rows) == [*profiles, *(name for name in PRESETS if name != "qwen3")]
    assert [rows[name].downloaded for name in profiles] == [None, True, False]
    assert rows["smollm2-135m"].downloaded
    assert all("US$10M" in rows[name].licence for name in ("Qwen3", "lfm2.5", "lfm2.5-2.6b"))
    assert all(row.size and row.licence for row in catalogue({}) if row.model.startswith("hf:"))


def test_no_torch_or_network_is_used_where_no_model_runs(server: ApiServer) -> None:
    script = f"""
import sys
from models.catalogue import Profile, catalogue
catalogue({{}})
print(*{{"torch", "transformers", "langchain_core"}} & set(sys.modules), end="")
from models.loading import load_model
load_model(Profile(model="ollama:m", base_url={server.url!r}), cache_dir=None)
print(*{{"models.local"}} & set(sys.modules), end="")
"""
    assert (run_beside(server, script), server.paths) == ("", [])
