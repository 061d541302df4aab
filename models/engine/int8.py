"""Linear layers with rotated int8 weights.

A few channels of a transformer's activations are far larger than the rest, and a plain int8 scale
rounds the rest to nothing. Multiplying weights and activations by the same orthogonal Hadamard
matrix leaves their product as it was, and spreads those outliers over a whole block.
"""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Protocol, cast

import torch
from torch import Tensor, nn

from models.engine.kept import Kept

_MAX_BLOCK = 128
_MOST_THREADS = 4
_ROWS_PER_PASS = 1024  # Quantising in slices avoids a float32 copy of a whole output layer.


class Kernel(Protocol):
    """An int8 matrix product, holding the weights in its own layout."""

    def __init__(self, weights: Tensor, channel_scales: Tensor) -> None: ...

    @staticmethod
    def encode(rows: Tensor, peaks: Tensor) -> Tensor:
        """Bring each row, whose largest magnitude is its peak, into the kernel's input range."""

    def multiply(self, encoded: Tensor) -> Tensor:
        """The product of the weights with `rows / peaks`."""


class VnniKernel:
    """oneDNN. It needs VNNI: without it, 8-bit sums saturate and single tokens are slow."""

    def __init__(self, weights: Tensor, channel_scales: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(weights, None)
        self._scales = channel_scales.clone()
        self._zero_points = torch.zeros(len(weights), dtype=torch.long)

    @staticmethod
    def encode(rows: Tensor, peaks: Tensor) -> Tensor:
        # The cast truncates, so the extra half rounds to nearest.
        return rows.mul_(127 / peaks).add_(128.5).to(torch.uint8)

    def multiply(self, encoded: Tensor) -> Tensor:
        inputs = (encoded, 1 / 127, 128)
        weights = (self._packed, self._scales, self._zero_points, None)
        output = (1.0, 0, torch.float32)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            *inputs, *weights, *output, "none", [], ""
        )
        return product


class DynamicKernel:
    """torch's dynamic int8, with 7-bit activations so that AVX2 sums cannot saturate."""

    def __init__(self, weights: Tensor, channel_scales: Tensor) -> None:
        zero_points = torch.zeros(len(weights), dtype=torch.long)
        quantised = torch._make_per_channel_quantized_tensor(
            weights, channel_scales.double(), zero_points, 0
        )
        self._packed = torch.ops.quantized.linear_prepack(quantised, None)

    @staticmethod
    def encode(rows: Tensor, peaks: Tensor) -> Tensor:
        # The kernel picks one scale for all rows. With equal peaks, that is a scale per token.
        return rows.div_(peaks)

    def multiply(self, encoded: Tensor) -> Tensor:
        product: Tensor = torch.ops.quantized.linear_dynamic(encoded, self._packed, True)
        return product


def best_kernel() -> type[Kernel]:
    return VnniKernel if torch.cpu.get_capabilities().get("avx512_vnni") else DynamicKernel


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)


def _rotate(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The rows rotated block by block, and the largest magnitude in each."""
    width = rows.shape[-1]
    block = math.gcd(width, _MAX_BLOCK)
    rotated = (rows.reshape(-1, block) @ _hadamard(block)).view(-1, width)
    peaks = torch.maximum(rotated.amax(-1, keepdim=True), -rotated.amin(-1, keepdim=True))
    return rotated, peaks.clamp_min_(1e-12)


class _ActivationEncoder:
    """Remembers its last input, since query, key and value (or gate and up) share theirs."""

    def __init__(self, kernel: type[Kernel]) -> None:
        self._kernel = kernel
        self._last: tuple[Tensor, Tensor, Tensor] | None = None

    def __call__(self, activations: Tensor) -> tuple[Tensor, Tensor]:
        if self._last is None or self._last[0] is not activations:
            rotated, peaks = _rotate(activations)
            self._last = activations, self._kernel.encode(rotated, peaks), peaks
        return self._last[1:]


class Int8Linear(nn.Module):
    """A linear layer with a scale per output channel and per token."""

    def __init__(self, kernel: Kernel, bias: Tensor | None, encode: _ActivationEncoder) -> None:
        super().__init__()
        self._kernel = kernel
        self._encode = encode
        self._bias = None if bias is None else bias.detach().float().clone()

    def forward(self, activations: Tensor) -> Tensor:
        encoded, peaks = self._encode(activations)
        output = self._kernel.multiply(encoded).mul_(peaks)
        if self._bias is not None:
            output.add_(self._bias)
        return output.view(*activations.shape[:-1], -1)


def quantise(model: nn.Module, kernel: type[Kernel], kept: Kept) -> None:
    """Turn every linear layer into int8. With kept weights, the originals are never read."""
    encode = _ActivationEncoder(kernel)

    def convert(name: str) -> None:
        linear = cast(nn.Linear, model.get_submodule(name))
        rounded = kept.tensors(name, lambda: _rounded(linear.weight.detach()))
        model.set_submodule(name, Int8Linear(kernel(**rounded), linear.bias, encode))

    names = [name for name, each in model.named_modules() if isinstance(each, nn.Linear)]
    # A kernel packs its weights on one core. The output layer is last, and by far the largest.
    with (
        warnings.catch_warnings(action="ignore"),  # Deprecated, which is why torch is pinned.
        ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_THREADS)) as threads,
    ):
        list(threads.map(convert, reversed(names)))


def _rounded(matrix: Tensor) -> dict[str, Tensor]:
    weights, scales = [], []
    for rows in torch.split(matrix, _ROWS_PER_PASS):
        rotated, peaks = _rotate(rows.float())
        weights.append(rotated.mul_(127 / peaks).round_().to(torch.int8))
        scales.append(peaks.flatten() / 127)
    return {"weights": torch.cat(weights), "channel_scales": torch.cat(scales)}
