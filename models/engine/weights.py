"""Loading a checkpoint onto its device, as int8 only where a probe shows that it does no harm."""

import hashlib
import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from pydantic import BaseModel, ValidationError
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, PreTrainedModel

from models.engine.int8 import Kernel, best_kernel, quantise
from models.engine.kept import Kept
from models.errors import ModelError, first_line
from models.profiles import Precision

logger = logging.getLogger(__name__)

MAX_DIVERGENCE = 0.1
"""Mean KL divergence per token, in nats. Weights further off than this are not used."""

PROBE_TEXT = """\
The team moved the nightly export to a queue last spring. Since then a failed job is retried three \
times, with a growing pause, before anyone is told. Here is the change that did it:

-    for row in rows:
-        send(row)
+    for attempt in range(MAX_ATTEMPTS):
+        try:
+            return send_batch(rows, timeout=30)
+        except TimeoutError:
+            time.sleep(2 ** attempt)

Q: How often is a job tried again, and which error is caught?
A: Three times, and only a timeout is caught. Any other error stops the export at once.
"""


class Verdict(BaseModel):
    """What the probe found, for one checkpoint on one kernel."""

    divergence: float | None = None
    failure: str | None = None

    @property
    def allows_int8(self) -> bool:
        return self.divergence is not None and self.divergence <= MAX_DIVERGENCE


@dataclass(frozen=True)
class Weights:
    model: PreTrainedModel
    is_int8: bool
    verdict: Verdict | None = None


def placement(device: str, precision: Precision) -> tuple[str, Precision]:
    """The device and the precision, with each `auto` decided."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = [*(["cuda"] if gpus else []), *gpus, *(["mps"] * torch.mps.is_available()), "cpu"]
    if device == "auto":
        device = "cpu" if precision == "int8" else present[0]
    if device not in present:
        raise ModelError(f"torch finds no device {device}: choose from auto, {', '.join(present)}.")
    if precision != "auto":
        return device, precision
    if device == "cpu":
        return device, "int8"
    has_bfloat16 = device != "mps" and torch.cuda.is_bf16_supported(including_emulation=False)
    return device, "bfloat16" if has_bfloat16 else "float16"


def load_float(folder: Path, precision: Precision = "float32", device: str = "cpu") -> Weights:
    model = _read(folder, getattr(torch, precision))
    return Weights(model.to(device), is_int8=False)


def load_int8_if_faithful(folder: Path, probe: list[int], cache_dir: Path) -> Weights:
    """The first load compares int8 with float32 on `probe`; later loads go by its verdict."""
    kernel = best_kernel()
    kept = Kept(cache_dir / "int8" / _fingerprint(folder))
    machine = f"{kernel.__name__}-{torch.__version__}-{torch.backends.cpu.get_cpu_capability()}"
    verdict = _parse_verdict(kept.read_text(f"{machine}.json"))
    if verdict is None or verdict.allows_int8:
        model = _read_narrow(folder)
        if verdict is None:
            verdict = _quantise_and_compare(model, kernel, probe, kept)
            kept.write_text(f"{machine}.json", verdict.model_dump_json())
        else:
            quantise(model, kernel, kept)
        if kept.failure:
            logger.warning(
                "The int8 weights cannot be kept (%s), so the next start will be slow too: "
                "check the free space and permissions of %s.",
                kept.failure,
                cache_dir,
            )
        if verdict.allows_int8:
            return Weights(model, is_int8=True, verdict=verdict)
        del model
    reason = verdict.failure or f"it is {verdict.divergence:.2f} nats off on the probe"
    logger.warning("Using full precision, which is slower, since int8 is unfit here: %s.", reason)
    return Weights(_read(folder, torch.float32), is_int8=False, verdict=verdict)


def _read(folder: Path, dtype: torch.dtype | str) -> PreTrainedModel:
    model: PreTrainedModel
    report: dict[str, list[str]]
    model, report = AutoModelForCausalLM.from_pretrained(  # type: ignore[misc]
        folder,
        dtype=dtype,
        local_files_only=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if missing := report["missing_keys"]:  # transformers would fill them with random numbers.
        raise ModelError(f"{folder} lacks weights such as {min(missing)}: choose a chat model.")
    return model.requires_grad_(False)


def _read_narrow(folder: Path) -> PreTrainedModel:
    """A model that computes in float32, while its large matrices stay as they were saved."""
    model = _read(folder, "auto")
    # Whatever outlives quantising is copied out, or it would keep the whole file mapped.
    for module in model.modules():
        if isinstance(module, nn.Linear):
            module.forward = partial(_widening_linear, module.weight, module.bias)  # type: ignore[method-assign]
        elif isinstance(module, nn.Embedding):
            module.weight.data = module.weight.data.clone()
            module.register_forward_hook(lambda _module, _ids, vectors: vectors.float())
        else:
            for parameter in module.parameters(recurse=False):
                parameter.data = parameter.data.to(torch.float32, copy=True)
    return model


def _widening_linear(weight: Tensor, bias: Tensor | None, activations: Tensor) -> Tensor:
    output = torch.cat([activations @ rows.float().T for rows in torch.split(weight, 4096)], dim=-1)
    return output if bias is None else output + bias


def _quantise_and_compare(
    model: PreTrainedModel, kernel: type[Kernel], probe: list[int], kept: Kept
) -> Verdict:
    try:
        expected = _log_probabilities(model, probe)
        quantise(model, kernel, kept)
        actual = _log_probabilities(model, probe)
    except (AttributeError, RuntimeError) as error:  # No kernel, or a model that reads `.weight`.
        return Verdict(failure=first_line(error))
    divergence = (expected.exp() * (expected - actual)).sum(-1).mean()
    if not divergence.isfinite():
        return Verdict(failure="its output is not finite")
    return Verdict(divergence=divergence.item())


@torch.inference_mode()
def _log_probabilities(model: PreTrainedModel, tokens: list[int]) -> Tensor:
    logits: Tensor = model(torch.tensor([tokens]), use_cache=False).logits[0]
    return logits.log_softmax(-1)


def _fingerprint(folder: Path) -> str:
    files = [
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns)
        for file in sorted(folder.glob("*.safetensors"))
    ]
    return hashlib.sha256(repr((files, PROBE_TEXT)).encode()).hexdigest()[:24]


def _parse_verdict(text: str) -> Verdict | None:
    try:
        verdict = Verdict.model_validate_json(text)
    except ValidationError:
        return None
    return verdict if verdict.failure or verdict.divergence is not None else None
