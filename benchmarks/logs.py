"""CPU time and extra memory of the log reader on large logs: `python -m benchmarks.logs`."""

import argparse
import asyncio
import resource
import sys
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ProcessPoolExecutor

from tools.logs import read_failure

MEGABYTE = 1 << 20
STAMP = "2026-01-01T00:00:00.0000000Z "
ENDING = b"\nFAILED test_a.py::test_a\n##[error]Process completed with exit code 1.\n"

SHAPES: dict[str, Callable[[int], str]] = {
    "passing tests": lambda n: f"{STAMP}tests/test_{n}.py::test_case \x1b[32mPASSED\x1b[0m\n",
    "build output": lambda n: f"gcc -O2 -Wall -I include -c src/module_{n}.c -o build/{n}.o\n",
    "every line says error": lambda n: f"{STAMP}worker {n} saw an error: the request failed\n",
    "compiler errors": lambda n: f"src/file_{n}.c:{n}:1: error: unknown type name 'T{n}'\n",
    "short lines": lambda n: f"error {n}\n",
    "100 KB lines": lambda n: f"error {n} " + "var a=b.c(d);" * 8000 + "\n",
    "one line": lambda n: f"error {n} " * 10,
    "progress bar": lambda n: f"\rReceiving objects: {n}",
}


async def stream(shape: str, megabytes: int, spent: list[float]) -> AsyncIterator[bytes]:
    """Yield lines that all differ, and note in `spent` the time that making them took."""
    count = size = 0
    while size < megabytes * MEGABYTE:
        started = time.process_time()
        batch = MEGABYTE // len(SHAPES[shape](count))
        chunk = "".join(map(SHAPES[shape], range(count, count + batch))).encode()
        count, size = count + batch, size + len(chunk)
        spent.append(time.process_time() - started)
        yield chunk
    yield ENDING


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (MEGABYTE if sys.platform == "darwin" else 1024)


def measure(shape: str, megabytes: int) -> str:
    making: list[float] = []
    memory, started = peak_megabytes(), time.process_time()
    failure = asyncio.run(read_failure(stream(shape, megabytes, making)))
    seconds = time.process_time() - started - sum(making)
    if "test_a" not in failure.headline:
        raise RuntimeError(f"missed the failure after {megabytes} MB of {shape}")
    return f"{seconds:.1f} s, {peak_megabytes() - memory:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="*", default=[10, 50, 100])
    sizes = parser.parse_args().megabytes
    print("| Log |", " | ".join(f"{size} MB" for size in sizes), "|")
    print("| --- " * (len(sizes) + 1) + "|")
    # A fresh process for each run, because a process's peak memory never goes down.
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
        for shape in SHAPES:
            cells = (pool.submit(measure, shape, size).result() for size in sizes)
            print(f"| {shape} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
