"""A snapshot's contents in GitHub's shapes.

Some keys beyond the snapshot format say what only GitHub can:

- pull request: `merge_state`, `review_decision`, `changed_files`, `merge_tried_after` (reads),
  `ready_at` (when it ceased to be a draft)
- review: `comments`, as `{path, body}`
- check: `workflow`, `event`, `run` (which run of the workflow), `conclusion`, `started_at`,
  `app` (a check run from outside Actions), `status` (true for a commit status)
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from tests.fakes.github_graphql import REFUSED, FieldError, Json, connection

_CONCLUSIONS = {
    "passed": "SUCCESS",
    "failed": "FAILURE",
    "cancelled": "CANCELLED",
    "skipped": "SKIPPED",
}
_UNFINISHED = {"running": "IN_PROGRESS", "queued": "QUEUED"}
_STATUSES = {"passed": "SUCCESS", "failed": "FAILURE", "running": "PENDING", "queued": "EXPECTED"}
_START, _END = "2026-03-01T10:00:00Z", "2026-03-01T10:05:00Z"


def head_sha(pull: Json) -> str:
    return str(pull.get("head_sha", f"{pull['number']:040x}"))


def rest_file(file: Json) -> Json:
    signs = Counter(line[:1] for line in (file.get("patch") or "").split("\n"))
    optional = {"patch": file.get("patch"), "previous_filename": file.get("previous_path")}
    return {
        "filename": file["path"],
        "status": file.get("status", "modified"),
        "additions": file.get("additions", signs["+"]),
        "deletions": file.get("deletions", signs["-"]),
    } | {key: value for key, value in optional.items() if value}


def _actor(login: str | None) -> Json | None:
    if login is None:
        return None
    if "/" in login:
        return {"__typename": "Team", "combinedSlug": login}
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}


def _counts(states: list[str]) -> list[Json]:
    return [{"state": state, "count": count} for state, count in Counter(states).items()]


@dataclass(frozen=True)
class Job:
    """One of a snapshot's checks, with the ids that GitHub would give it."""

    id: int
    run_id: int
    workflow_id: int
    check: Json

    @property
    def on_actions(self) -> bool:
        return not self.check.get("status") and not self.check.get("app")

    @property
    def conclusion(self) -> str | None:
        return self.check.get("conclusion") or _CONCLUSIONS.get(self.check["state"])

    @property
    def status(self) -> str:
        return _UNFINISHED.get(self.check["state"], "COMPLETED")

    def rest_run(self) -> Json:
        return {
            "id": self.run_id,
            "workflow_id": self.workflow_id,
            "name": self.check.get("workflow", "CI"),
            "event": self.check.get("event", "pull_request"),
        }

    def rest_job(self) -> Json:
        return {
            "id": self.id,
            "name": self.check["name"],
            "status": self.status.lower(),
            "conclusion": self.conclusion and self.conclusion.lower(),
            "started_at": None if self.status == "QUEUED" else self.check.get("started_at", _START),
            "completed_at": _END if self.conclusion else None,
            "html_url": self.check.get("url"),
        }

    def rest_status(self) -> Json:
        return {
            "context": self.check["name"],
            "state": _STATUSES[self.check["state"]].lower(),
            "created_at": self.check.get("started_at", _START),
            "description": self.check.get("summary"),
            "target_url": self.check.get("url"),
        }

    def attempts(self) -> list[Json]:
        earlier = [("failed_before", "FAILURE", 2), ("passed_before", "SUCCESS", 1)]
        ends = [(end, age) for key, end, age in earlier if self.check.get(key)]
        return [
            {"databaseId": self.id - age, "name": self.check["name"], "conclusion": end}
            for end, age in [*ends, (self.conclusion, 0)]
        ]

    def node(self, hidden: set[str]) -> Json | FieldError:
        required = {"isRequired": lambda **_: bool(self.check.get("required"))}
        if self.check.get("status"):
            status = self.rest_status()
            node = {
                "__typename": "StatusContext",
                "context": status["context"],
                "state": status["state"].upper(),
                "createdAt": status["created_at"],
                "description": status["description"],
                "targetUrl": status["target_url"],
            }
            return REFUSED if "statuses" in hidden else node | required
        job, run = self.rest_job(), self.rest_run()
        workflow = {"databaseId": self.workflow_id, "name": run["name"]}
        workflow_run = {"event": run["event"], "workflow": workflow} if self.on_actions else None
        node = {
            "__typename": "CheckRun",
            "databaseId": self.id,
            "name": job["name"],
            "status": self.status,
            "conclusion": self.conclusion,
            "startedAt": job["started_at"],
            "completedAt": job["completed_at"],
            "detailsUrl": job["html_url"],
            "title": None,
            "summary": self.check.get("summary"),
            "checkSuite": {
                "id": f"CS_{self.run_id}",
                "app": {"name": self.check.get("app", "GitHub Actions")},
                "workflowRun": REFUSED if "actions" in hidden else workflow_run,
            },
        }
        return REFUSED if "check_runs" in hidden else node | required


class World:
    """Reads the snapshot afresh for each request, so a test may change it as it goes."""

    def __init__(self, snapshot: Json, hidden: set[str]) -> None:
        self._snapshot = snapshot
        self._hidden = hidden
        self._numbers: dict[object, int] = {}
        self._reads: Counter[str] = Counter()

    def repo(self, name: str) -> Json | None:
        repos = self._snapshot["repos"]
        return next((repo for repo in repos if repo["name"].lower() == name.lower()), None)

    def commits(self, repo: Json) -> dict[str, list[Json] | None]:
        """Each commit's checks, None where they cannot be read."""
        tips = {f"tip-of-{name}": checks for name, checks in repo.get("base_checks", {}).items()}
        return tips | {head_sha(pull): pull.get("checks", []) for pull in repo["pull_requests"]}

    def jobs(self, sha: str, checks: list[Json] | None) -> list[Job]:
        def job(position: int, check: Json) -> Job:
            workflow = check.get("app") or check.get("workflow", "CI")
            run = (sha, workflow, check.get("event"), check.get("run"))
            # Real ids have outgrown 32 bits.
            job_id = self._number(sha) * 10**10 + position * 10
            return Job(job_id, self._number(run), self._number(workflow), check)

        return [job(position, check) for position, check in enumerate(checks or (), 1)]

    def root(self) -> Json:
        return {"repository": self._repository, "nodes": lambda ids: [*map(self._node, ids)]}

    def _number(self, key: object) -> int:
        return self._numbers.setdefault(key, len(self._numbers) + 1)

    def _node(self, node_id: str) -> Json | FieldError:
        kind, name, key = node_id.split(":")
        repo = self.repo(name)
        assert repo
        return self._pull(repo, int(key)) if kind == "PR" else self._commit(repo, key)

    def _repository(self, owner: str, name: str) -> Json | FieldError:
        repo = self.repo(f"{owner}/{name}")
        if repo is None:
            return FieldError("NOT_FOUND", f"Could not resolve to a Repository '{owner}/{name}'.")

        def index(states: list[str], orderBy: Json, **page: Any) -> Json:  # noqa: N803
            key = orderBy["field"].lower()
            pulls = [p for p in repo["pull_requests"] if p.get("state", "open").upper() in states]
            pulls.sort(key=lambda pull: pull.get(key, pull["created_at"]), reverse=True)
            return connection([{"id": f"PR:{repo['name']}:{p['number']}"} for p in pulls], **page)

        def revision(expression: str) -> Json | None:
            sha = expression.replace("refs/heads/", "tip-of-")
            return self._commit(repo, sha) if sha in self.commits(repo) else None

        return {
            "nameWithOwner": repo["name"],
            "url": _url(repo),
            "isPrivate": repo.get("private", False),
            "pullRequests": index,
            "pullRequest": partial(self._pull, repo),
            "object": revision,
        }

    def _commit(self, repo: Json, sha: str) -> Json:
        checks = self.commits(repo)[sha]
        jobs = self.jobs(sha, checks)
        runs = [job for job in jobs if not job.check.get("status")]
        statuses = [job.rest_status()["state"].upper() for job in jobs if job.check.get("status")]
        counts = {
            "checkRunCountsByState": _counts([job.conclusion or job.status for job in runs]),
            "statusContextCountsByState": _counts(statuses),
        }
        nodes = [job.node(self._hidden) for job in jobs]
        rollup = {"contexts": lambda **page: connection(nodes, **page) | counts} if jobs else None
        attempts: dict[str, list[Json]] = {}
        for job in runs:
            attempts.setdefault(f"CS_{job.run_id}", []).extend(job.attempts())
        suites = [{"id": id_, "checkRuns": partial(connection, of)} for id_, of in attempts.items()]
        return {
            "id": f"C:{repo['name']}:{sha}",
            "oid": sha,
            "statusCheckRollup": REFUSED if checks is None or "rollup" in self._hidden else rollup,
            "checkSuites": REFUSED if "check_runs" in self._hidden else partial(connection, suites),
        }

    def _pull(self, repo: Json, number: int) -> Json | FieldError:
        assert number < 2**31, "GraphQL's Int has 32 bits"
        pull = next((pull for pull in repo["pull_requests"] if pull["number"] == number), None)
        if pull is None:
            return FieldError("NOT_FOUND", f"Could not resolve to a PullRequest {number}.")
        node_id = f"PR:{repo['name']}:{number}"
        self._reads[node_id] += 1
        tried = self._reads[node_id] > pull.get("merge_tried_after", 0)
        mergeable, merge_state = {
            True: ("CONFLICTING", "DIRTY"),
            False: ("MERGEABLE", "CLEAN"),
            None: ("UNKNOWN", "UNKNOWN"),
        }[pull.get("conflicts", False) if tried else None]
        files = [rest_file(file) for file in pull.get("files", [])]
        labels = [{"name": label} for label in pull.get("labels", [])]
        requests = [
            {
                "requestedReviewer": REFUSED
                if "/" in who and "teams" in self._hidden
                else _actor(who)
            }
            for who in pull.get("requested_reviewers", [])
        ]
        reviews = [_review(index, review) for index, review in enumerate(pull.get("reviews", []))]
        opinions = [r for r in reviews if r["state"] not in ("COMMENTED", "PENDING")]
        verdicts = {str(review["author"]): review for review in opinions}
        updated_at = pull.get("updated_at", pull["created_at"])
        head = self._commit(repo, head_sha(pull))
        head["committedDate"] = pull.get("committed_at", updated_at)
        events = [
            {
                "__typename": "ReviewRequestedEvent",
                "createdAt": at,
                "requestedReviewer": _actor(who),
            }
            for who, at in pull.get("requested_at", {}).items()
        ]
        if "ready_at" in pull:
            events.append({"__typename": "ReadyForReviewEvent", "createdAt": pull["ready_at"]})
        return {
            "id": node_id,
            "number": number,
            "repository": {"nameWithOwner": repo["name"]},
            "url": pull.get("url", f"{_url(repo)}/pull/{number}"),
            "title": pull["title"],
            "body": pull.get("body") or "",
            "state": pull.get("state", "open").upper(),
            "isDraft": pull.get("draft", False),
            "createdAt": pull["created_at"],
            "updatedAt": updated_at,
            "baseRefName": pull.get("base", "main"),
            "headRefName": pull.get("head", ""),
            "headRefOid": head_sha(pull),
            "additions": sum(file["additions"] for file in files),
            "deletions": sum(file["deletions"] for file in files),
            "changedFiles": pull.get("changed_files", len(files)),
            "reviewDecision": pull.get("review_decision"),
            "mergeable": mergeable,
            "mergeStateStatus": pull.get("merge_state", merge_state),
            "author": _actor(pull["author"]),
            "labels": partial(connection, labels),
            "reviewRequests": partial(connection, requests),
            "timelineItems": partial(connection, events),
            "reviews": REFUSED if "reviews" in self._hidden else partial(connection, reviews),
            "latestOpinionatedReviews": partial(connection, list(verdicts.values())),
            "commits": partial(connection, [{"commit": head}]),
        }


def _url(repo: Json) -> str:
    return str(repo.get("url", f"https://github.com/{repo['name']}"))


def _review(index: int, review: Json) -> Json:
    return {
        "id": f"R_{index}",
        "state": review["state"].upper(),
        "submittedAt": review["submitted_at"],
        "body": review.get("body") or "",
        "author": _actor(review["author"]),
        "commit": {"oid": review["commit"]} if review.get("commit") else None,
        "comments": partial(connection, review.get("comments", [])),
    }
