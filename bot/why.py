"""`pulley why`: the lines of a CI log that explain its failure."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from tools.logs import Failure, Kind, read_failure

_CHUNK_BYTES = 1 << 20
_VERDICTS: dict[Kind, str] = {
    "test": "a test failed",
    "compile": "the code does not compile or type-check",
    "lint": "a lint or format check failed",
    "dependency": "a dependency is missing or in conflict",
    "timeout": "the job timed out",
    "memory": "the job ran out of memory",
    "runner": "the runner or the network failed",
    "unknown": "a failure of unknown kind",
}


def why(files: list[str], as_json: bool) -> int:
    """Explain each log, `-` being standard input. The status is 1 if any could not be read."""
    status = 0
    for file in files:
        try:
            with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as log:
                failure = asyncio.run(read_failure(_chunks(log)))
        except OSError as error:
            print(f"pulley: cannot read {_printable(file)}: {error.strerror}", file=sys.stderr)
            status = 1
            continue
        name = "standard input" if file == "-" else _printable(file)
        if failure.partial:
            print(f"pulley: read only {failure.partial} of {name}", file=sys.stderr)
        if as_json:
            print(json.dumps({"file": file, "lines": [line.number for line in failure.lines]}))
        else:
            print(_describe(name, failure))
    return status


async def _chunks(log: BinaryIO) -> AsyncIterator[bytes]:
    while chunk := log.read(_CHUNK_BYTES):
        yield chunk


def _describe(name: str, failure: Failure) -> str:
    if not failure.lines:
        return f"{name}: no failure found"
    width = len(str(failure.lines[-1].number))
    quoted = (f"  {line.number:>{width}}  {line.text}" for line in failure.lines)
    return "\n".join((f"{name}: {_VERDICTS[failure.kind]}", *quoted))


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)
