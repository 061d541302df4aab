"""What quantising a checkpoint leaves on disk. Losing it costs only the next start's time."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from models.errors import first_line

SPARE_BYTES = 500_000_000
"""What weights leave free on the disk, since the database may be on it."""


class Kept:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failure: str | None = None
        """Why something could not be kept."""

    def tensors(self, name: str, make: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        with suppress(OSError, SafetensorError):
            return load_file(self.folder / f"{name}.safetensors")
        made = make()
        room = SPARE_BYTES + sum(each.nbytes for each in made.values())
        self._write(f"{name}.safetensors", lambda path: save_file(made, path), room)
        return made

    def read_text(self, name: str) -> str:
        with suppress(OSError, ValueError):
            return (self.folder / name).read_text()
        return ""

    def write_text(self, name: str, text: str) -> None:
        self._write(name, lambda path: path.write_text(text))

    def _write(self, name: str, write: Callable[[Path], object], room: int = 0) -> None:
        unfinished = self.folder / f"{name}.{os.getpid()}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self.folder).free < room:
                raise OSError("the disk is nearly full")
            write(unfinished)
            unfinished.replace(self.folder / name)
        except (OSError, SafetensorError) as error:
            self.failure = first_line(error)
            with suppress(OSError):
                unfinished.unlink()
