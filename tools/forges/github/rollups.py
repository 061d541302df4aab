"""A commit's check runs and statuses, as GraphQL and REST spell them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pydantic import AwareDatetime, BaseModel

from tools.domain import CheckState
from tools.forges.github.responses import Dispensable, Node, Nodes, PageInfo, Withheld
from tools.forges.github.runs import Run, Tally, run_state, status_state

_SUMMARY_CHARACTERS = 2000


class _Count(Node):
    state: str
    count: int


class Counts(Node):
    total_count: int
    check_run_counts_by_state: Dispensable[list[_Count]]
    status_context_counts_by_state: Dispensable[list[_Count]]

    def tally(self) -> Tally | None:
        """None unless every run is accounted for."""
        tally: Tally = Counter()
        for entry in self.check_run_counts_by_state or ():
            tally[run_state(entry.state)] += entry.count
        for entry in self.status_context_counts_by_state or ():
            tally[status_state(entry.state)] += entry.count
        return +tally if tally.total() >= self.total_count else None


class _App(Node):
    name: str


class _Workflow(Node):
    database_id: int
    name: str


class _WorkflowRun(Node):
    event: str
    workflow: _Workflow


class _Suite(Node):
    id: str
    app: Dispensable[_App]
    workflow_run: Dispensable[_WorkflowRun]


class _Attempt(Node):
    database_id: int
    name: str
    conclusion: str | None


class _SuiteAttempts(Node):
    id: str
    check_runs: Dispensable[Nodes[Dispensable[_Attempt]]]


class _CheckRun(_Attempt):
    status: str
    started_at: AwareDatetime | None
    completed_at: AwareDatetime | None
    check_suite: _Suite
    is_required: Dispensable[bool] = None
    title: Dispensable[str] = None
    summary: Dispensable[str] = None
    details_url: Dispensable[str] = None

    def run(self, earlier_attempts: frozenset[CheckState]) -> Run:
        suite, actions = self.check_suite, self.check_suite.workflow_run
        finished = self.status == "COMPLETED"
        app = suite.app.name if suite.app else "check"
        return Run(
            name=self.name,
            state=run_state((finished and self.conclusion) or self.status),
            order=self.database_id,
            series=f"{actions.workflow.database_id} {actions.event}" if actions else suite.id,
            source=actions.workflow.name if actions else app,
            event=actions.event if actions else "",
            suite=suite.id if actions else None,
            started_at=self.started_at,
            completed_at=self.completed_at,
            required=self.is_required,
            url=self.details_url,
            summary="\n".join(filter(None, [self.title, self.summary]))[:_SUMMARY_CHARACTERS],
            # An Actions job has the id of its check run, and a log once it has ended.
            log_id=str(self.database_id) if actions and finished else None,
            earlier_attempts=earlier_attempts,
        )


class Status(Node, validate_by_name=True):
    """A commit status. REST has the same fields in snake case."""

    context: str
    state: str
    created_at: AwareDatetime
    description: Dispensable[str] = None
    target_url: Dispensable[str] = None
    is_required: Dispensable[bool] = None

    def run(self) -> Run:
        return Run(
            name=self.context,
            state=status_state(self.state),
            order=int(self.created_at.timestamp()),
            required=self.is_required,
            url=self.target_url,
            summary=self.description or "",
        )


class Contexts(Counts):
    page_info: PageInfo
    nodes: Dispensable[list[Dispensable[_CheckRun | Status]]]


class _Rollup(Node):
    contexts: Contexts


class Commit(Node):
    """One page of a commit's checks."""

    oid: str
    status_check_rollup: _Rollup | Withheld | None
    check_suites: Dispensable[Nodes[Dispensable[_SuiteAttempts]]] = None

    @property
    def contexts(self) -> Contexts | None:
        rollup = self.status_check_rollup
        return rollup.contexts if isinstance(rollup, _Rollup) else None


def visible_runs(pages: Sequence[Commit]) -> list[Run]:
    nodes = [node for page in pages if page.contexts for node in page.contexts.nodes or () if node]
    listed = {node.database_id for node in nodes if isinstance(node, _CheckRun)}
    # The rollup can leave out the attempts that "Re-run jobs" replaced. The suites keep them.
    unlisted: defaultdict[tuple[str, str], list[_Attempt]] = defaultdict(list)
    for suite in filter(None, pages[0].check_suites.nodes if pages[0].check_suites else ()):
        for attempt in filter(None, suite.check_runs.nodes if suite.check_runs else ()):
            if attempt.database_id not in listed:
                unlisted[suite.id, attempt.name].append(attempt)

    def earlier(node: _CheckRun) -> frozenset[CheckState]:
        attempts = unlisted[node.check_suite.id, node.name]
        return frozenset(run_state(each.conclusion) for each in attempts if each.conclusion)

    return [node.run() if isinstance(node, Status) else node.run(earlier(node)) for node in nodes]


def shows_everything(pages: Sequence[Commit]) -> bool:
    if any(isinstance(page.status_check_rollup, Withheld) for page in pages):
        return False
    contexts = pages[-1].contexts
    return contexts is None or len(visible_runs(pages)) >= contexts.total_count


class CombinedStatus(BaseModel):
    statuses: list[Status]


class ActionsRun(BaseModel):
    id: int
    workflow_id: int
    name: str | None
    event: str


class ActionsRuns(BaseModel):
    workflow_runs: list[ActionsRun]


class _Job(BaseModel):
    id: int
    name: str
    status: str
    conclusion: str | None
    started_at: AwareDatetime | None
    completed_at: AwareDatetime | None
    html_url: str | None

    def run(self, parent: ActionsRun) -> Run:
        finished = self.status == "completed"
        return Run(
            name=self.name,
            state=run_state((finished and self.conclusion) or self.status),
            order=self.id,
            series=f"{parent.workflow_id} {parent.event}",
            source=parent.name or "workflow",
            event=parent.event,
            suite=str(parent.id),
            started_at=self.started_at,
            completed_at=self.completed_at,
            url=self.html_url,
            log_id=str(self.id) if finished else None,
        )


class Jobs(BaseModel):
    jobs: list[_Job]
