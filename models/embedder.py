"""Sentence embeddings, for finding what is near in meaning."""

import threading
from typing import Any

import torch
from langchain_core.embeddings import Embeddings
from torch import Tensor
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from models.hub import fetch_model, reading_model

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_MAX_TOKENS = 256  # What the model was trained to read.
_BATCH_SIZE = 64


class Embedder(Embeddings):
    """Mean-pooled vectors of length one, so that a dot product is a cosine."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._model = model
        self._tokenizer = tokenizer
        # The async methods run on a thread pool, and a tokenizer's settings are shared state.
        self._lock = threading.Lock()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if not texts:
            return []
        encodable = [text.encode(errors="replace").decode() for text in texts]
        with self._lock, torch.inference_mode():
            tokens = self._tokenizer(encodable, truncation=True, max_length=_MAX_TOKENS).input_ids
            # Batches of like length need almost no padding.
            by_length = torch.tensor([len(each) for each in tokens]).argsort()
            # Named, since loading a model changes torch's default type for every thread.
            vectors = torch.empty(len(texts), self._model.config.hidden_size, dtype=torch.float32)
            for batch in torch.split(by_length, _BATCH_SIZE):
                vectors[batch] = self._embed([tokens[index] for index in batch.tolist()])
        return vectors.tolist()

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]

    def _embed(self, tokens: list[list[int]]) -> Tensor:
        batch = self._tokenizer.pad({"input_ids": tokens}, return_tensors="pt")
        states = self._model(**batch).last_hidden_state
        summed = (states * batch["attention_mask"].unsqueeze(-1)).sum(dim=1)
        return torch.nn.functional.normalize(summed, dim=-1)


def load_embedder() -> Embedder:
    return Embedder(*load_encoder())


def load_encoder(**config: Any) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """Blocks while it downloads and loads. Raises `ModelError`."""
    folder = fetch_model(EMBEDDING_MODEL)
    with reading_model(EMBEDDING_MODEL):
        model = AutoModel.from_pretrained(
            folder, dtype=torch.float32, local_files_only=True, **config
        )
        return model, AutoTokenizer.from_pretrained(folder, local_files_only=True)
