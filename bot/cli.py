"""The `pulley` command. Each imports only what it needs, so `--help` and `why` are quick."""

import os
import signal
import sys
from collections.abc import Coroutine
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn, cast

import typer

from bot.errors import SetupError, one_line

if TYPE_CHECKING:
    from bot.settings import Settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Thread = Annotated[str | None, typer.Option(metavar="NAME", help="Begin or resume this thread.")]
Login = Annotated[str | None, typer.Option("--user", metavar="LOGIN", help='Who "me" is.')]
StoredThread = Annotated[str, typer.Argument(help="A link to a Slack message, or a thread's name.")]
Json = Annotated[bool, typer.Option("--json", help="Speak JSON lines.")]


@app.callback(invoke_without_command=True)
def pulley(context: typer.Context) -> None:
    """Answers questions on pull requests, diffs and CI.

    With no command: serve where Slack tokens are set, else chat.
    """
    if context.invoked_subcommand is None:
        settings = _settings()
        (serve if settings.slack_bot_token or settings.slack_app_token else chat)()


@app.command()
def init() -> None:
    """Write pulley.toml and .env here, print the link that creates the Slack app, and check."""
    from bot.init import init

    init()
    print("Running `pulley doctor`. A local model is downloaded the first time.")
    doctor()


@app.command()
def serve(
    role: Annotated[
        Literal["all", "intake", "worker"],
        typer.Option(case_sensitive=False, help="Only take questions in, or only answer them."),
    ] = "all",
) -> None:
    """Run the Slack bot."""
    settings = _settings(timed_logs=True)
    from bot.serving import serve

    _run(serve(settings, role))


@app.command()
def chat(thread: Thread = None, user: Login = None, as_json: Json = False) -> None:
    """Hold a conversation in the terminal."""
    settings = _settings()
    from bot import terminal

    _run((terminal.chat_in_json if as_json else terminal.chat)(settings, thread, user))


@app.command()
def ask(text: list[str], thread: Thread = None, user: Login = None) -> None:
    """Answer one question."""
    settings = _settings()
    from bot import terminal

    _run(terminal.ask(settings, " ".join(text), thread, user))


@app.command("eval")
def evaluate(
    exam: Annotated[
        Path | None, typer.Argument(help="A folder with queue.json and questions.jsonl.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="In place of PULLEY_MODEL.")] = None,
    every: Annotated[int, typer.Option(min=1, help="Take every Nth conversation.")] = 1,
    shortcut: Annotated[bool, typer.Option(help="Let sure drafts skip the model.")] = False,
) -> None:
    """Score a model on an exam: the bundled one, or your own."""
    chosen: dict[str, Any] = {"model": model, "planner_model": None, "reader_model": None}
    settings = _settings(shortcut=shortcut, **(chosen if model else {}))
    from bot.exam import BUNDLED, sit

    _run(sit(settings, [exam] if exam else BUNDLED, every))


@app.command()
def why(files: list[str], as_json: Json = False) -> None:
    """Quote the lines of CI logs that explain their failure. - is standard input."""
    from bot.why import why

    raise typer.Exit(why(files, as_json))


@app.command()
def models() -> None:
    """List the presets and your profiles."""
    settings = _settings()
    from models.catalogue import catalogue

    for row in catalogue(settings.profiles):
        where = {True: "downloaded", False: "not downloaded", None: "on a server"}[row.downloaded]
        print(
            one_line(f"{row.name:<14}{row.model:<42}{row.size:<6}{where:<16}{row.licence}").rstrip()
        )


@app.command()
def doctor() -> None:
    """Check the settings, database, forge, Slack and model."""
    settings = _settings()
    from bot.doctor import examine

    _run(examine(settings))


@app.command()
def trace(thread: StoredThread) -> None:
    """Show the steps, calls, results and timings of a thread's last turn."""
    settings = _settings()
    from bot import stored

    _run(stored.trace(settings, thread))


@app.command()
def forget(thread: StoredThread) -> None:
    """Delete all that is stored of a thread."""
    settings = _settings()
    from bot import stored

    _run(stored.forget(settings, thread))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        cast(TextIOWrapper, stream).reconfigure(errors="replace")
    try:
        app()
    except SetupError as error:
        print(f"pulley: {one_line(str(error))}", file=sys.stderr)
        _leave(2)


def _settings(*, timed_logs: bool = False, **overrides: Any) -> "Settings":
    from bot import logs
    from bot.configuration import load_settings

    settings = load_settings(**overrides)
    logs.configure(settings, timed=timed_logs)
    # Questions and diffs go to a tracing service only if Pulley's own setting says so.
    os.environ["LANGSMITH_TRACING_V2"] = str(settings.tracing).lower()
    os.environ.update(LANGCHAIN_TRACING="false", LANGCHAIN_HANDLER="")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", str(int(not sys.stderr.isatty())))
    return settings


def _run(command: Coroutine[Any, Any, int]) -> NoReturn:
    import asyncio

    async def until_terminated() -> int:
        if task := asyncio.current_task():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await command

    try:
        _leave(asyncio.run(until_terminated()))
    except (KeyboardInterrupt, BrokenPipeError):
        _leave(128 + signal.SIGINT)
    except asyncio.CancelledError:
        _leave(128 + signal.SIGTERM)


def _leave(status: int) -> NoReturn:
    """All is closed by now. A thread may still be in torch, and would abort Python's exit."""
    try:
        sys.stdout.flush()
    finally:
        os._exit(status)
