"""The sentence encoder with low-rank adapters, and a decoder that picks symbols or words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from models.embedder import load_encoder

MOST_PIECES = 256
_PIECES_PER_WORD = 8
_MARKS = 4
_RANK = 16
_WIDTH = 192
_DROPOUT = 0.1

Step = str | int
"""A symbol, or the index of a word."""


@dataclass(frozen=True)
class Sentence:
    words: tuple[str, ...]
    marks: tuple[int, ...]
    """What the caller knows of each word that its spelling does not show. 0 is nothing."""
    start: str
    """The symbol that the decoder starts from."""


@dataclass(frozen=True)
class Reading:
    """A batch of encoded sentences. The first word of each stands for the whole."""

    words: Tensor
    padding: Tensor


class PointerNetwork(nn.Module):
    """Only the adapters, norms and decoder learn, so the weights to keep are a few megabytes."""

    def __init__(self, symbols: Sequence[str]) -> None:
        super().__init__()
        self.symbols = list(symbols)
        self._ids = {symbol: index for index, symbol in enumerate(symbols)}
        self.encoder, self._tokenizer = load_encoder(attention_probs_dropout_prob=0.0)
        self._pieces = lru_cache(maxsize=50_000)(self._split)
        self.encoder.requires_grad_(False)
        for name, module in list(self.encoder.get_submodule("encoder").named_modules()):
            if isinstance(module, nn.Linear):
                self.encoder.set_submodule(f"encoder.{name}", _Adapted(module))
            elif isinstance(module, nn.LayerNorm):
                module.requires_grad_(True)
        hidden = self.encoder.config.hidden_size
        self.marks = nn.Embedding(_MARKS, hidden, padding_idx=0)
        nn.init.zeros_(self.marks.weight)
        self.to_word = nn.Sequential(nn.Linear(hidden, _WIDTH), nn.LayerNorm(_WIDTH))
        self.symbol_inputs = nn.Embedding(len(symbols) + 1, _WIDTH)
        self.blocks = nn.ModuleList(_Block() for _ in range(2))
        self.to_symbol = nn.Linear(_WIDTH, len(symbols))
        self.to_pointer = nn.Linear(_WIDTH, _WIDTH)
        self.float().eval()

    def read(self, sentences: Sequence[Sentence]) -> Reading:
        rows = [torch.tensor(self._row(sentence)) for sentence in sentences]
        pieces, marks, owners = pad_sequence(rows, batch_first=True, padding_value=-1).unbind(-1)
        inputs = self.encoder.get_input_embeddings()(pieces.relu()) + self.marks(marks.relu())
        states = self.encoder(inputs_embeds=inputs, attention_mask=pieces >= 0).last_hidden_state
        members = (owners[:, None, :] == torch.arange(int(owners.max()) + 1)[:, None]).float()
        sizes = members.sum(-1, keepdim=True)
        return Reading(self.to_word(members @ states / sizes.clamp(min=1)), sizes[..., 0] == 0)

    def predict(self, reading: Reading, steps: Tensor) -> Tensor:
        """The log-probability of every choice after each of `steps`, numbered as by `number`."""
        count = len(self.symbols)
        # A symbol is read along with the whole sentence, a pointer along with its word.
        places = (steps - count).relu()[..., None].expand(-1, -1, _WIDTH)
        state = self.symbol_inputs(steps.clamp(max=count)) + reading.words.gather(1, places)
        for block in self.blocks:
            state = block(state, reading)
        pointers = self.to_pointer(state) @ reading.words.mT / _WIDTH**0.5
        pointers = pointers.masked_fill(reading.padding[:, None], -1e4)
        return torch.cat((self.to_symbol(state), pointers), dim=-1).log_softmax(-1)

    def number(self, step: Step) -> int:
        return self._ids[step] if isinstance(step, str) else len(self.symbols) + 1 + step

    def step(self, number: int) -> Step:
        count = len(self.symbols)
        return self.symbols[number] if number < count else number - count - 1

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: each for name, each in self.named_parameters() if each.requires_grad}

    def save(self, path: Path, metadata: dict[str, str]) -> None:
        weights = {name: each.detach().half() for name, each in self.learned().items()}
        path.write_bytes(save(weights, metadata))

    def load(self, path: Path) -> None:
        self.load_state_dict(self.state_dict() | load_file(path))

    def _row(self, sentence: Sentence) -> list[tuple[int, int, int]]:
        """Each word piece, with its word's mark and place."""
        row = [
            (piece, mark, place)
            for place, (word, mark) in enumerate(
                zip(sentence.words, sentence.marks, strict=True), 1
            )
            for piece in self._pieces(word)
        ]
        first, last = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        return [(first, 0, 0), *row[:MOST_PIECES], (last, 0, 0)]

    def _split(self, word: str) -> list[int]:
        pieces: list[int] = self._tokenizer.encode(word, add_special_tokens=False)
        if len(pieces) > _PIECES_PER_WORD:  # A long path is told by its two ends.
            del pieces[_PIECES_PER_WORD // 2 : -_PIECES_PER_WORD // 2]
        return pieces or [self._tokenizer.unk_token_id]


class _Adapted(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, _RANK, bias=False)
        self.up = nn.Linear(_RANK, base.out_features)
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs) + self.up(2 * self.down(inputs))
        return outputs


class _Block(nn.Module):
    """Recalls the steps so far, then looks at the words."""

    def __init__(self) -> None:
        super().__init__()
        self.recall = nn.GRU(_WIDTH, _WIDTH, batch_first=True)
        self.look = nn.MultiheadAttention(_WIDTH, num_heads=6, batch_first=True)
        self.think = nn.Sequential(
            nn.Linear(_WIDTH, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in range(3))
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, state: Tensor, reading: Reading) -> Tensor:
        state = self.norms[0](state + self.dropout(self.recall(state)[0]))
        seen, _ = self.look(
            state, reading.words, reading.words, reading.padding, need_weights=False
        )
        state = self.norms[1](state + self.dropout(seen))
        thought: Tensor = self.norms[2](state + self.dropout(self.think(state)))
        return thought
