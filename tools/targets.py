"""From the way a question names a pull request to the pull request."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from tools.domain import PullRequest, Ref
from tools.errors import Ambiguous, NotFound, Unknown
from tools.filters import Order, in_order
from tools.names import spelled_as
from tools.queue import Queue
from tools.topics import on_topic
from tools.words import stems

MOST_MATCHES = 3
MOST_CHOICES = 5
WHICH = "Which pull request do you mean? Give me its number, link or topic."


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
    likely_in: tuple[str, ...] = ()
    """The repositories that the thread is on, where a number is tried first."""


async def find(queue: Queue, target: Target) -> list[PullRequest]:
    """The pull request meant, or the few that fit a description equally well."""
    if target.repo:
        if not (repos := spelled_as(target.repo, queue.view.repositories)):
            named = f"{target.repo}#{target.number}" if target.number else f"“{target.repo}”"
            raise Unknown(f"{named} was not found: I do not read that repository here.")
        queue = queue.within(repos)
    if target.number is not None:
        return [await _numbered(queue, target.number, target.likely_in)]
    matches = await _described(queue, target)
    if target.pick:
        matches = in_order(matches, target.pick)[:1]
    if len(matches) > MOST_MATCHES:
        raise Ambiguous(f"Which one do you mean? {len(matches)} fit.", matches[:MOST_CHOICES])
    return await asyncio.gather(*(queue.view.pull_request(pr.ref) for pr in matches))


async def _numbered(queue: Queue, number: int, likely_in: Sequence[str]) -> PullRequest:
    view = queue.view

    async def look_in(repo: str) -> list[PullRequest]:
        try:
            return [await view.pull_request(Ref(repo, number))]
        except NotFound:
            return []

    for repos in (likely_in, queue.default_repos, view.repositories):
        match await view.within(repos).in_each(look_in):
            case [only]:
                return only
            case [_, *_] as several:
                choices = sorted(several, key=lambda pr: pr.state != "open")[:MOST_CHOICES]
                asking = f"Which one do you mean? {len(several)} repositories have a #{number}."
                raise Ambiguous(asking, choices)
    searched = (repo for repo in view.repositories if repo not in view.left_out)
    raise Unknown(f"Pull request #{number} was not found in {', '.join(searched)}.")


async def _described(queue: Queue, target: Target) -> list[PullRequest]:
    about = target.about if target.about and stems(target.about) else None
    pool = await (queue.view.known_pull_requests() if about else queue.view.open_pull_requests())
    if target.author:
        author = await queue.person(target.author)
        pool = [pr for pr in pool if pr.author == author]
    if about:
        pool = await on_topic(about, pool, queue.embeddings, best=True)
    elif not (target.author or target.pick):
        raise Ambiguous(WHICH)
    if not pool:
        what = f"A pull request about “{about}”" if about else "An open pull request"
        raise Unknown(f"{what}{f' by {target.author}' if target.author else ''} was not found.")
    shown = [pr for pr in pool if pr.ref in target.among]
    still_open = [pr for pr in pool if pr.state == "open"] or pool
    return shown or [pr for pr in still_open if pr.ref.repo in queue.default_repos] or still_open
