"""The queue agent: lists, and where one pull request stands."""

import asyncio
from contextlib import suppress

from langchain_core.tools import tool

from graphs.answers import Notice, Recall, Refusal
from graphs.specialists.subgraph import Found, Specialist, brief, current_turn
from tools.domain import PullRequest
from tools.errors import ForgeError, Mistake
from tools.queue import QueueQuery
from tools.readiness import overview
from tools.targets import Target, find

RECALLED_QUESTIONS = 4


@tool(response_format="content_and_artifact")
async def list_pull_requests(query: QueueQuery) -> Found:
    """List or count pull requests, with their CI and review state."""
    listing = await current_turn().queue.listing(query)
    rows = (brief(row.pull_request) for row in listing.rows)
    return "\n".join([f"{listing.total} match.", *rows]), [listing]


@tool(response_format="content_and_artifact")
async def read_pull_request(target: Target) -> Found:
    """One pull request: its reviews, and what blocks its merge."""
    queue = current_turn().queue
    found = await find(queue, target)
    overviews = await asyncio.gather(*(overview(queue.view, pr) for pr in found))
    return "\n".join(map(brief, found)), overviews


@tool(response_format="content_and_artifact")
async def decline(targets: list[Target]) -> Found:
    """Where a person can carry out an order that the bot will not."""
    queue = current_turn().queue
    found: list[PullRequest] = []
    for target in targets:
        with suppress(Mistake, ForgeError):
            found += await find(queue, target)
    known = (repo for repo in queue.view.repositories.values() if repo.url)
    return "Declined.", [Refusal(tuple(found), tuple(known))]


@tool(response_format="content_and_artifact")
async def recall() -> Found:
    """The thread's earlier questions, and the pull requests that it was last on."""
    memory, view = current_turn().memory, current_turn().queue.view
    if not memory.first_question:
        return "Told.", [Notice("answered", "This is the first question in this thread.")]
    refs = [ref for ref in memory.focus if ref.repo in view.repositories]
    focus = await asyncio.gather(*map(view.pull_request, refs if len(refs) <= 3 else ()))
    latest = memory.later_questions[-RECALLED_QUESTIONS:]
    return "Told.", [Recall(memory.first_question, latest, tuple(focus))]


queue_agent = Specialist([list_pull_requests, read_pull_request, decline, recall])
