"""The installed `pulley` command, in an empty folder and a clean environment."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

import pytest

PULLEY = Path(sys.executable).with_name("pulley")
OURS = ("PULLEY_", "SLACK_", "GITHUB_", "GOOGLE_", "OPENAI_", "OLLAMA_")


@dataclass
class Command:
    folder: Path
    environment: dict

    async def run(self, *arguments, stdin="", **variables):
        """The status, standard output and standard error."""
        async with self._started(arguments, variables, PIPE) as process:
            out, err = await asyncio.wait_for(process.communicate(stdin.encode()), 300)
        return process.returncode, out.decode(), err.decode()

    @asynccontextmanager
    async def serving(self, **variables):
        with (self.folder / "serve.log").open("a") as log:
            async with self._started(["serve"], variables, log) as process:
                yield process

    async def logged(self, text, times=1):
        async with asyncio.timeout(120):
            while (self.folder / "serve.log").read_text().count(text) < times:  # noqa: ASYNC110
                await asyncio.sleep(0.1)

    @asynccontextmanager
    async def _started(self, arguments, variables, output):
        process = await asyncio.create_subprocess_exec(
            PULLEY,
            *arguments,
            cwd=self.folder,
            env=self.environment | variables,
            stdin=PIPE,
            stdout=output,
            stderr=output,
        )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()


@pytest.fixture
def clean_folder(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(OURS)]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def pulley(clean_folder, database_url):
    ours = {"PULLEY_DATABASE_URL": database_url, "PULLEY_DATA_DIR": str(clean_folder / "data")}
    return Command(clean_folder, os.environ | ours)
