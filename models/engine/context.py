"""The tokens that a model has read, held as its cache, and ways to take some of them back."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel
from transformers.cache_utils import DynamicLayer

from models.engine.worker import Pause

_TOKENS_PER_STEP = 192  # Bounds the wait of an urgent job, and for a cancellation.
_SPARE_TOKENS = 128


class _BufferedLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """Appends in place. The stock layer copies all of its keys and values for every token."""

    _buffers: list[Tensor]

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
            self._buffers = [key_states[..., :0, :], value_states[..., :0, :]]
        start = self.get_seq_length()
        end = start + key_states.shape[-2]
        if end > self._buffers[0].shape[-2]:
            self._buffers = [_grow(each, start, end + _SPARE_TOKENS) for each in self._buffers]
        keys, values = (buffer[..., :end, :] for buffer in self._buffers)
        keys[..., start:, :] = key_states
        values[..., start:, :] = value_states
        self.keys, self.values = keys, values
        return keys, values

    def truncate(self, length: int) -> None:
        self.crop(min(length - self.get_seq_length(), 0))


def _grow(buffer: Tensor, used: int, capacity: int) -> Tensor:
    grown = buffer.new_empty(*buffer.shape[:-2], capacity, buffer.shape[-1])
    grown[..., :used, :] = buffer[..., :used, :]
    return grown


class Context:
    """One sequence being read and continued."""

    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._cache = DynamicCache(config=model.config)
        self._cache.layers = [
            _BufferedLayer() if type(layer) is DynamicLayer else layer  # type: ignore[no-untyped-call]
            for layer in self._cache.layers
        ]
        self.length = 0
        self.mark()

    @property
    def can_truncate(self) -> bool:
        """Convolutions, recurrences and sliding windows forget what they would have to restore."""
        return all(isinstance(layer, _BufferedLayer) for layer in self._cache.layers)

    def read(self, tokens: Sequence[int], pause: Pause, *, keep: int = 1) -> Tensor:
        """Append tokens, and return the logits that follow each of the last `keep`."""
        steps = -(-len(tokens) // _TOKENS_PER_STEP)
        for chunk in torch.tensor([tokens], device=self._model.device).tensor_split(steps, dim=1):
            pause()
            output = self._model(chunk, cache=self._cache, use_cache=True, logits_to_keep=keep)
            self.length += chunk.shape[1]
        logits: Tensor = output.logits[0].to("cpu", torch.float32)
        return logits

    def truncate(self, length: int) -> None:
        """Keep the first `length` tokens. On its own this is right only if `can_truncate`."""
        for layer in self._cache.layers:
            if isinstance(layer, _BufferedLayer):
                layer.truncate(length)
        self.length = length

    def mark(self) -> None:
        """Set the point that `rewind` returns to. Only layers that cannot truncate are copied."""
        self._marked_length = self.length
        self._marked_layers = {
            index: copy.deepcopy(layer)
            for index, layer in enumerate(self._cache.layers)
            if not isinstance(layer, _BufferedLayer)
        }

    def rewind(self) -> None:
        self.truncate(self._marked_length)
        for index, layer in self._marked_layers.items():
            self._cache.layers[index] = copy.deepcopy(layer)
