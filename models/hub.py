"""Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import json
import logging
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import constants, model_info, snapshot_download
from huggingface_hub.errors import (
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
)
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars

from models.errors import ModelError, first_line

# Repositories often hold the same weights again as ONNX, GGUF or pickles.
_NEEDED_FILES = [
    "config.json",
    "generation_config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer*",
    "special_tokens_map.json",
    "chat_template.jinja",
    "vocab.*",
    "merges.txt",
]
_LOADING = threading.RLock()
"""transformers sets and restores torch's default type, which two loads at once would muddle."""
_BY_HAND = "copy it from another machine's Hugging Face cache"
_TOO_BIG = "Not enough free disk space"
_HUB_ID = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


def fetch_model(model_id: str, revision: str | None = None) -> Path:
    """The folder that holds the model. The network is used only if files are missing."""
    folder = Path(model_id).expanduser()
    if not folder.is_dir():
        if not _HUB_ID.fullmatch(model_id):
            raise ModelError(f"{model_id} is neither a folder nor a hub id: check the path.")
        folder = find_model(model_id, revision) or _download(model_id, revision)
    if not _is_complete(folder):
        raise ModelError(
            f"{model_id} lacks config.json, a tokenizer or safetensors weights: "
            "choose a model in the transformers format."
        )
    return folder


@contextmanager
def reading_model(model_id: str) -> Iterator[None]:
    """Load files quietly, and turn the many errors of a bad checkpoint into one line."""
    from transformers.utils import logging as transformers_logging  # Slow, and not always needed.

    shows_downloads = not are_progress_bars_disabled()
    transformers_logging.set_verbosity(logging.ERROR)
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    if shows_downloads:  # That switched off the download bars as well.
        enable_progress_bars()
    try:
        with _LOADING:
            yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(
            f"{model_id} cannot be loaded ({first_line(error)}): "
            "fetch its files again, or choose another model."
        ) from error


def find_model(model_id: str, revision: str | None = None) -> Path | None:
    """The model's folder, if all of it is on this machine. The network is not used."""
    with suppress(LocalEntryNotFoundError, HFValidationError):
        folder = Path(model_id).expanduser()
        if not folder.is_dir():
            folder = _snapshot(model_id, revision, offline=True)
        if _is_complete(folder):
            return folder
    return None


def _download(model_id: str, revision: str | None) -> Path:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    # The hub only warns, and then fills a disk that the database may be on.
    warnings.filterwarnings("error", _TOO_BIG)
    try:
        # The download's own first request has no time limit, and a firewall may never answer.
        model_info(model_id, revision=revision, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        return _snapshot(model_id, revision, offline=False)
    except Exception as error:  # The hub lets errors of its HTTP and storage back ends through.
        name = f"{model_id} at {revision}" if revision else model_id
        raise ModelError(f"{name} cannot be downloaded {_explain(error)}.") from error


def _snapshot(model_id: str, revision: str | None, *, offline: bool) -> Path:
    return Path(
        snapshot_download(
            model_id, revision=revision, allow_patterns=_NEEDED_FILES, local_files_only=offline
        )
    )


def _explain(error: Exception) -> str:
    cause = error if isinstance(error, HfHubHTTPError) else error.__cause__ or error
    if isinstance(cause, OfflineModeIsEnabled):
        return f"(HF_HUB_OFFLINE is set): unset it for one start, or {_BY_HAND}"
    if _TOO_BIG in str(cause) or "No space left" in str(cause):  # Xet's error has no errno.
        return f"(no room in {constants.HF_HUB_CACHE}): free some space, or set HF_HOME"
    if isinstance(cause, OSError) and cause.filename:
        return f"({first_line(cause)}): set HF_HOME to a folder that can be written"
    if not isinstance(cause, HfHubHTTPError):
        return f"({first_line(cause)}): check the network, or {_BY_HAND}"
    status = cause.response.status_code
    if status in (401, 403, 404):
        return f"(HTTP {status}): check the id, and set HF_TOKEN if the model is gated or private"
    return f"(HTTP {status}): try again later, or {_BY_HAND}"


def _is_complete(folder: Path) -> bool:
    """Whether all is there. An interrupted download leaves the small files without the weights."""
    weights = {"model.safetensors"}
    with suppress(OSError, ValueError, KeyError):
        index = json.loads((folder / "model.safetensors.index.json").read_bytes())
        weights = set(index["weight_map"].values())
    has_tokenizer = any(folder.glob("tokenizer*"))
    return has_tokenizer and all((folder / name).is_file() for name in {"config.json", *weights})
