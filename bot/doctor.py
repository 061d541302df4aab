"""`pulley doctor`: tries each thing that Pulley depends on, and says how to mend what fails."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing

from bot import slack
from bot.errors import SetupError, one_line
from bot.settings import Settings
from bot.slack.tokens import UPDATE_REMEDY
from bot.sources import open_forge
from bot.staff import Staff, loader
from bot.store import open_store
from graphs.planner.bank import BankError, checked_examples
from models.errors import ModelError
from tools.domain import PullRequest
from tools.errors import ForgeError
from tools.forges import Forge


async def examine(settings: Settings) -> int:
    checks: dict[str, Callable[[Settings], Awaitable[str]]] = {
        "settings": _settings,
        "database": _database,
        "forge": _forge,
        "slack": _slack,
        "model": _model,
    }
    failures = 0
    for name, check in checks.items():
        try:
            verdict, said = "ok", await check(settings)
        except (SetupError, BankError, ForgeError, ModelError) as error:
            verdict, said = "FAIL", str(error)
            failures += 1
        print(f"{verdict:<5}{name:<10}{one_line(said)}", flush=True)
    return int(failures > 0)


async def _settings(settings: Settings) -> str:
    own = checked_examples(settings.examples) if settings.examples else []
    return "valid" + f", with {len(own)} examples of your own" * bool(own)


async def _database(settings: Settings) -> str:
    async with open_store(settings.database_url, settings.data_dir):
        return "migrated, " + ("your own" if settings.database_url else f"in {settings.data_dir}")


async def _forge(settings: Settings) -> str:
    async with aclosing(open_forge(settings)) as forge:
        repositories = await forge.repositories()
        for repository in repositories:
            if repository.unreadable:
                raise SetupError(f"Cannot read {repository.name}. {repository.unreadable}")
        settings.check_defaults(repositories)
        if settings.slack_bot_token:
            settings.check_audience(repositories)
        said = []
        for repository in repositories:
            pull_requests = await forge.open_pull_requests(repository.name)
            if settings.repos and pull_requests:
                await _try_reading(forge, pull_requests[-1])
            said.append(f"{repository.name} has {len(pull_requests)} open pull requests")
    return "; ".join(said) + " (the bundled sample: set PULLEY_REPOS)" * settings.uses_sample


async def _try_reading(forge: Forge, pull_request: PullRequest) -> None:
    await forge.diff(pull_request)
    await forge.checks(pull_request)
    if pull_request.ci == "unknown":
        raise SetupError(
            f"Some checks of {pull_request.ref} are hidden, so CI will show as unknown: "
            "give the token the permissions in docs/github.md."
        )


async def _slack(settings: Settings) -> str:
    if not (settings.slack_bot_token or settings.slack_app_token):
        return "not set up: the terminal commands work without it (`pulley init` has the link)"
    if lacks := (await slack.check_settings(settings)).lacks:
        return f"the tokens are good. For {', '.join(lacks)} too, {UPDATE_REMEDY}"
    return "the tokens are good, and have every scope"


async def _model(settings: Settings) -> str:
    answered = await Staff(settings, loader(settings)).greet()
    return "; ".join(
        f"{name} answers" + f" in place of {wanted}" * (name != wanted)
        for wanted, name in answered.items()
    )
