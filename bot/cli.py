"""The `pulley` command. Each imports only what it needs, so `--help` and `why` are quick."""

import logging
import os
import signal
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer

from bot.errors import SetupError

if TYPE_CHECKING:
    from bot.settings import Settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Thread = Annotated[str | None, typer.Option(metavar="NAME", help="Begin or resume this thread.")]
Login = Annotated[str | None, typer.Option("--user", metavar="LOGIN", help='Who "me" is.')]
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
def serve(
    role: Annotated[
        Literal["all", "intake", "worker"],
        typer.Option(case_sensitive=False, help="Only take questions in, or only answer them."),
    ] = "all",
) -> None:
    """Run the Slack bot."""
    settings = _settings()
    _log_to_stderr(timed=True)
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
    from bot.settings import SAMPLE_DIR

    folder, chosen = exam or SAMPLE_DIR, {"model": model} if model else {}
    settings = _settings(snapshot=folder / "queue.json", repos=[], shortcut=shortcut, **chosen)
    from bot.exam import sit

    _run(sit(settings, folder / "questions.jsonl", every))


@app.command()
def why(files: list[str], as_json: Json = False) -> None:
    """Quote the lines of CI logs that explain their failure. - is standard input."""
    from bot.why import why

    raise typer.Exit(why(files, as_json))


def main() -> None:
    # Questions and diffs go to no tracing service, whatever the environment asks of LangChain.
    os.environ.update(LANGSMITH_TRACING_V2="false", LANGCHAIN_TRACING_V2="false")
    os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING="false", LANGCHAIN_HANDLER="")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    _log_to_stderr(timed=False)
    try:
        app()
    except SetupError as error:
        _leave(_complain(error))


def _settings(**overrides: Any) -> "Settings":
    from bot.settings import load_settings

    settings = load_settings(**overrides)
    for package in ("bot", "graphs", "models", "tools"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
    return settings


def _log_to_stderr(*, timed: bool) -> None:
    start = "%(asctime)s %(levelname)s" if timed else "pulley:"
    logging.basicConfig(format=f"{start} %(message)s", level=logging.WARNING, force=True)


def _run(command: Coroutine[Any, Any, int]) -> NoReturn:
    import asyncio

    async def until_terminated() -> int:
        if task := asyncio.current_task():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await command

    try:
        _leave(asyncio.run(until_terminated()))
    except SetupError as error:
        _leave(_complain(error))
    except (KeyboardInterrupt, BrokenPipeError):
        _leave(128 + signal.SIGINT)
    except asyncio.CancelledError:
        _leave(128 + signal.SIGTERM)


def _complain(error: SetupError) -> int:
    printable = "".join(each if each.isprintable() else " " for each in str(error))
    print(f"pulley: {printable}", file=sys.stderr)
    return 2


def _leave(status: int) -> NoReturn:
    """All is closed by now. A thread may still be in torch, and would abort Python's exit."""
    try:
        sys.stdout.flush()
    finally:
        os._exit(status)
