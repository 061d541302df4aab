import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path

import pytest
import torch
from torch import nn
from transformers import PreTrainedTokenizerFast

from models.engine import int8, kept, weights
from models.engine.decoding import Decoder, draft_from
from models.engine.worker import Worker
from models.errors import ModelError, PromptTooLong
from tests.models.families import SHAPES, tiny_model

KERNELS = list(dict.fromkeys([int8.DynamicKernel, int8.best_kernel()]))
PROBE = list(range(100, 140))
NEVER = type(None)  # A pause that does nothing.

TinyCheckpoint = Callable[[str], Path]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("width", [256, 576, 96])
def test_int8_is_close_despite_outliers_and_uneven_tokens(
    kernel: type[int8.Kernel], width: int, tmp_path: Path
) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(width, 1100)).requires_grad_(False)
    activations = torch.randn(1, 5, width)
    activations[..., 3] *= 100
    activations[0, 0] *= 1000
    activations[0, 1] = 0
    expected = model(activations)
    int8.quantise(model, kernel, kept.Kept(tmp_path))
    error = (model(activations) - expected).norm(dim=-1) / expected.norm(dim=-1)
    assert isinstance(model[0], int8.Int8Linear)
    assert error.max() < 0.03


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_real_model_passes_the_probe(
    kernel: type[int8.Kernel],
    small_model_folder: Path,
    tokenizer: PreTrainedTokenizerFast,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setattr(weights, "best_kernel", lambda: kernel)
    probe = tokenizer.encode(weights.PROBE_TEXT)
    loaded = weights.load_int8_if_faithful(small_model_folder, probe, tmp_path)
    assert loaded.is_int8
    assert 0 < loaded.verdict.divergence < 0.05


@pytest.mark.parametrize("family", ["qwen3", "lfm2.5"])
def test_the_verdict_is_remembered(
    family: str, tiny_checkpoint: TinyCheckpoint, tmp_path: Path
) -> None:
    folder = tiny_checkpoint(family)
    first = weights.load_int8_if_faithful(folder, PROBE, tmp_path)
    later = weights.load_int8_if_faithful(folder, PROBE[:3], tmp_path)
    assert first.is_int8 and later.is_int8
    assert later.verdict == first.verdict
    tokens = torch.tensor([PROBE])
    assert torch.equal(first.model(tokens).logits, later.model(tokens).logits)

    next(tmp_path.glob("int8/*/*.safetensors")).write_text("damaged")
    mended = weights.load_int8_if_faithful(folder, PROBE, tmp_path)
    assert torch.equal(first.model(tokens).logits, mended.model(tokens).logits)

    next(tmp_path.glob("int8/*/*.json")).write_text("{damaged")
    assert weights.load_int8_if_faithful(folder, PROBE[:3], tmp_path).verdict != first.verdict


@pytest.mark.parametrize("is_full", [False, True], ids=["nearly full", "fills up"])
def test_a_full_disk_costs_only_the_kept_weights(
    is_full: bool,
    tiny_checkpoint: TinyCheckpoint,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    caplog: pytest.LogCaptureFixture,
) -> None:
    def cut_short(_: object, path: Path) -> None:
        path.write_text("cut")
        raise OSError("No space left on device")

    folder = tiny_checkpoint("qwen3")
    with monkeypatch.context() as patch:
        patch.setattr(kept, "SPARE_BYTES", 0 if is_full else 2**62)
        patch.setattr(kept, "save_file", cut_short if is_full else kept.save_file)
        assert weights.load_int8_if_faithful(folder, PROBE, tmp_path).is_int8
    assert caplog.text.count("check the free space") == 1
    assert [path.suffix for path in tmp_path.glob("int8/*/*")] == [".json"]
    assert weights.load_int8_if_faithful(folder, PROBE, tmp_path).is_int8
    assert any(tmp_path.glob("int8/*/*.safetensors"))


class LossyKernel(int8.DynamicKernel):
    def multiply(self, encoded: torch.Tensor) -> torch.Tensor:
        return -super().multiply(encoded)


class MissingKernel(int8.DynamicKernel):
    def multiply(self, encoded: torch.Tensor) -> torch.Tensor:
        return torch.ops.quantized.withdrawn(encoded)


@pytest.mark.parametrize(
    ("kernel", "reason"), [(LossyKernel, "nats off"), (MissingKernel, "withdrawn")]
)
def test_full_precision_is_kept_where_int8_is_unfit(
    kernel: type[int8.Kernel],
    reason: str,
    tiny_checkpoint: TinyCheckpoint,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    caplog: pytest.LogCaptureFixture,
) -> None:
    monkeypatch.setattr(weights, "best_kernel", lambda: kernel)
    folder = tiny_checkpoint("qwen3")
    for _first_load_and_later in range(2):
        loaded = weights.load_int8_if_faithful(folder, PROBE, tmp_path)
        assert not loaded.is_int8
        assert loaded.model.lm_head.weight.dtype == torch.float32
    assert caplog.text.count(reason) == 2


@pytest.mark.parametrize("architecture", SHAPES)
def test_writing_equals_plain_greedy_decoding(architecture: str) -> None:
    model = tiny_model(architecture)
    expected = model.generate(
        torch.tensor([PROBE]), do_sample=False, max_new_tokens=20, eos_token_id=None
    )[0, len(PROBE) :].tolist()
    assert Decoder(model, ()).start(PROBE, NEVER).write(20).tokens == expected
    stopped = Decoder(model, {expected[5]}).start(PROBE, NEVER).write(20)
    assert (stopped.tokens, stopped.finish_reason) == (expected[:5], "stop")


def test_drafts_save_steps_and_change_nothing(
    small_model_folder: Path, tokenizer: PreTrainedTokenizerFast
) -> None:
    model = weights.load_float(small_model_folder).model
    prompt = tokenizer.encode("".join(f"The job {n} has failed again.\n" for n in (1, 2, 3)))
    expected = model.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=20)
    steps = []
    model.register_forward_hook(lambda *_: steps.append(1))
    written = Decoder(model, ()).start(prompt, NEVER).write(20).tokens
    assert prompt + written == expected[0].tolist()
    assert len(steps) < 15


def test_a_draft_follows_the_latest_and_longest_match() -> None:
    assert draft_from([1, 2, 3, 4, 9, 2, 3, 5, 1, 2, 3])[:2] == [4, 9]
    assert draft_from([1, 2, 3]) == []


def test_cancelling_stops_at_the_next_step() -> None:
    model, steps = tiny_model("qwen3"), []
    model.register_forward_hook(lambda *_: steps.append(None))

    def pause() -> None:
        if steps:
            raise CancelledError

    with pytest.raises(CancelledError):
        Decoder(model, ()).start(PROBE, pause).write(100)
    assert len(steps) == 1


def test_an_urgent_job_runs_in_the_pause_of_another_and_ahead_of_those_queued() -> None:
    worker, order, may_go_on = Worker(), [], threading.Event()

    def prose(pause) -> None:
        may_go_on.wait()
        pause()
        order.append("prose")

    with (
        worker.running(prose, urgent=False),
        worker.running(prose, urgent=False) as last,
        worker.running(lambda _: order.append("plan"), urgent=True),
    ):
        may_go_on.set()
        last.result()
    assert order == ["plan", "prose", "prose"]


def test_the_context_size_bounds_prompt_and_output() -> None:
    decoder = Decoder(tiny_model("qwen3"), (), 1024)
    assert len(decoder.start([5] * 1022, NEVER).write(10).tokens) == 2
    with pytest.raises(PromptTooLong, match="1024 tokens"):
        decoder.start([5] * 1024, NEVER).write(10)


@pytest.mark.parametrize("architecture", SHAPES)
def test_writing_in_stretches_equals_starting_afresh(architecture: str) -> None:
    decoder = Decoder(tiny_model(architecture), ())
    own = decoder.start(PROBE, NEVER).write(1).tokens
    going = decoder.start([*PROBE, *own, 7, 8, 9, *PROBE], NEVER)  # Invites drafts.
    for length in (1, 3, 2):
        going.write(10, until=lambda written, length=length: len(written) == length)
        going.tokens += PROBE[:2]
    so_far, rest = [*going.tokens], going.write(10)
    assert rest == decoder.start(so_far, NEVER).write(10)


@pytest.mark.parametrize(
    ("gpus", "asked", "placed"),
    [
        (0, ("auto", "auto"), ("cpu", "int8")),
        (2, ("auto", "auto"), ("cuda", "bfloat16")),
        (2, ("auto", "int8"), ("cpu", "int8")),
        (2, ("cpu", "auto"), ("cpu", "int8")),
        (2, ("cuda:1", "float32"), ("cuda:1", "float32")),
    ],
)
def test_a_gpu_is_chosen_where_torch_reports_one(
    gpus: int, asked: tuple[str, str], placed: tuple[str, str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
    assert weights.placement(*asked) == placed
    with pytest.raises(ModelError, match="no device cuda:2"):
        weights.placement("cuda:2", "auto")
