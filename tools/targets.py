"""From the way a question names a pull request to the pull request."""

import asyncio
from dataclasses import dataclass

from tools.domain import PullRequest, Ref
from tools.errors import Ambiguous, NotFound, Unknown
from tools.filters import Order, in_order
from tools.names import spelled_as
from tools.queue import Queue
from tools.topics import on_topic
from tools.view import ForgeView
from tools.words import stems

MOST_MATCHES = 3


@dataclass(frozen=True)
class Target:
    """A number, or else a description: any of a topic, an author and a superlative."""

    number: int | None = None
    repo: str | None = None
    about: str | None = None
    author: str | None = None
    pick: Order | None = None
    among: tuple[Ref, ...] = ()
    """Where the thread has shown some, a description is tried on these first."""


async def find(queue: Queue, target: Target) -> list[PullRequest]:
    """The pull request meant, or the few that are equally likely."""
    if target.number is not None:
        return await _numbered(queue.view, target.number, target.repo)
    matches = await _described(queue, target)
    if target.pick:
        matches = in_order(matches, target.pick)[:1]
    if len(matches) > MOST_MATCHES:
        numbers = ", ".join(f"#{pr.ref.number}" for pr in matches[:10])
        raise Ambiguous(f"Which one do you mean? {len(matches)} fit, among them {numbers}.")
    return await asyncio.gather(*(queue.view.pull_request(pr.ref) for pr in matches))


async def _numbered(view: ForgeView, number: int, repo: str | None) -> list[PullRequest]:
    repos = spelled_as(repo, view.repositories) if repo else list(view.repositories)
    if not repos:
        raise Unknown(f"{repo}#{number} was not found: I do not read that repository here.")

    async def look_in(name: str) -> PullRequest | None:
        try:
            return await view.pull_request(Ref(name, number))
        except NotFound:
            return None

    found = [pr for pr in await asyncio.gather(*map(look_in, repos)) if pr]
    if not found:
        raise Unknown(f"Pull request #{number} was not found in {', '.join(repos)}.")
    found = [pr for pr in found if pr.state == "open"] or found
    if len(found) > MOST_MATCHES:
        raise Ambiguous(f"Which one do you mean: {', '.join(str(pr.ref) for pr in found)}?")
    return found


async def _described(queue: Queue, target: Target) -> list[PullRequest]:
    about = target.about if target.about and stems(target.about) else None
    pool = await (queue.view.known_pull_requests() if about else queue.view.open_pull_requests())
    if target.author:
        author = await queue.person(target.author)
        pool = [pr for pr in pool if pr.author == author]
    if about:
        pool = await on_topic(about, pool, queue.embeddings, best=True)
    elif not (target.author or target.pick):
        raise Ambiguous("Which pull request do you mean? Give me its number, link or topic.")
    if not pool:
        what = f"A pull request about “{about}”" if about else "An open pull request"
        raise Unknown(f"{what}{f' by {target.author}' if target.author else ''} was not found.")
    shown = [pr for pr in pool if pr.ref in target.among]
    return shown or [pr for pr in pool if pr.state == "open"] or pool
