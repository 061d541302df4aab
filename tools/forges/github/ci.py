"""Reads the checks on commits, by whichever way the token is allowed."""

from collections.abc import Awaitable, Sequence
from contextlib import suppress

from tools.domain import Check, CiState, Ref, ci_state
from tools.errors import NotFound, Unreadable
from tools.forges.github import queries
from tools.forges.github.client import PAGE_SIZE, SMALLEST_PAGE, Client, together
from tools.forges.github.failures import Forbidden, Overloaded
from tools.forges.github.pulls import Pull
from tools.forges.github.responses import Dispensable, InRepository, Node, Nodes
from tools.forges.github.rollups import (
    ActionsRun,
    ActionsRuns,
    CombinedStatus,
    Commit,
    Jobs,
    shows_everything,
    visible_runs,
)
from tools.forges.github.runs import Run, Tally, collapse, collapse_partial


class _Revision(Node):
    object: Dispensable[Commit]


class CiReader:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def states(self, repo: str, pulls: Sequence[Pull]) -> list[CiState]:
        """The CI state of each. Those that their counts leave in doubt share one request."""
        doubtful = [pull.head_commit.id for pull in pulls if pull.head_commit and not pull.plain_ci]
        commits: list[Commit | None] = []
        with suppress(Overloaded, Forbidden):
            commits = await self._client.nodes(
                repo, queries.ROLLUPS, Nodes[Dispensable[Commit]], doubtful
            )
        confirmed = {
            commit.oid: ci_state(collapse(visible_runs([commit])))
            for commit in commits
            if commit and shows_everything([commit])
        }

        async def state(pull: Pull) -> CiState:
            try:
                known = pull.plain_ci or confirmed.get(pull.head_ref_oid)
                return known or ci_state(await self.on_head(pull.ref, pull.head_ref_oid))
            except Unreadable:
                return "unknown"

        return await together(state(pull) for pull in pulls)

    async def on_head(self, ref: Ref, sha: str) -> list[Check]:
        pages = await self._pages(ref, sha, is_head=True)
        return await self._checks(ref.repo, sha, pages)

    async def on_base(self, ref: Ref, branch: str) -> list[Check]:
        pages = await self._pages(ref, f"refs/heads/{branch}", is_head=False)
        if not pages:
            raise Unreadable(f"The branch {branch} is gone, or the token cannot read Contents.")
        return await self._checks(ref.repo, pages[0].oid, pages)

    async def _pages(self, ref: Ref, revision: str, is_head: bool) -> list[Commit]:
        pages: list[Commit] = []
        size, cursor = PAGE_SIZE, None
        while True:
            try:
                answer = await self._client.query(
                    ref.repo,
                    queries.CHECKS,
                    InRepository[_Revision],
                    **queries.repository_variables(ref.repo),
                    # A branch may move between pages.
                    revision=pages[0].oid if pages else revision,
                    first=size,
                    after=cursor,
                    number=ref.number,
                    isHead=is_head,
                    withAttempts=not pages and size == PAGE_SIZE,
                )
            except Forbidden:
                return pages
            except Overloaded as error:
                if size <= SMALLEST_PAGE:
                    raise Unreadable(str(error)) from error
                size //= 2
                continue
            commit = answer.repository.object if isinstance(answer.repository, _Revision) else None
            if commit is None:
                return pages
            pages.append(commit)
            if not commit.contexts or not commit.contexts.page_info.has_next_page:
                return pages
            cursor = commit.contexts.page_info.end_cursor

    async def _checks(self, repo: str, sha: str, pages: list[Commit]) -> list[Check]:
        runs = visible_runs(pages) if pages else []
        if pages and shows_everything(pages):
            return collapse(runs)
        # A fine-grained token is refused check runs, but may read Actions jobs and statuses.
        sources = self._actions_jobs(repo, sha), self._statuses(repo, sha)
        jobs, statuses = await together(_if_allowed(source) for source in sources)
        seen = {(run.name, run.order) for run in runs}
        runs += [run for run in jobs + statuses if (run.name, run.order) not in seen]
        tally: Tally | None = pages[0].contexts.tally() if pages and pages[0].contexts else None
        checks = collapse_partial(runs, tally)
        if checks is None:
            raise Unreadable(
                "GitHub hides some checks from this token, and none of the others has failed. "
                "Use a GitHub App with read access to Checks, or a classic token."
            )
        return checks

    async def _actions_jobs(self, repo: str, sha: str) -> list[Run]:
        async def jobs(parent: ActionsRun) -> list[Run]:
            path = f"actions/runs/{parent.id}/jobs"
            found = await self._client.get_all(repo, path, Jobs, lambda page: page.jobs)
            return [job.run(parent) for job in found]

        parents = await self._client.get_all(
            repo, "actions/runs", ActionsRuns, lambda page: page.workflow_runs, head_sha=sha
        )
        # GitHub leaves these out of a commit's checks, and so out of the counts to compare with.
        checks = (run for run in parents if run.event not in ("workflow_dispatch", "workflow_run"))
        return [run for runs in await together(map(jobs, checks)) for run in runs]

    async def _statuses(self, repo: str, sha: str) -> list[Run]:
        path = f"commits/{sha}/status"
        found = await self._client.get_all(repo, path, CombinedStatus, lambda page: page.statuses)
        return [status.run() for status in found]


async def _if_allowed(source: Awaitable[list[Run]]) -> list[Run]:
    try:
        return await source
    except (Forbidden, NotFound, Overloaded):
        return []
