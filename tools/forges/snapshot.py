"""A forge read from one JSON file. `docs/snapshots.md` describes the format."""

import hashlib
import json
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from tools.domain import (
    Check,
    CheckState,
    Diff,
    FileChange,
    FileStatus,
    PullRequest,
    Ref,
    Repository,
    Review,
    ReviewState,
    ci_state,
)
from tools.errors import ForgeError, NotFound, Unreadable

_REMEDY = "Correct the file; docs/snapshots.md describes the format."


def _as_keyword(value: object) -> object:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _refuse_repeats(what: str, keys: Iterable[object]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"{what} {key} is listed {count} times")


_AnyCase = BeforeValidator(_as_keyword)
_Time = Annotated[datetime, AfterValidator(_in_utc)]
_Name = Annotated[str, AfterValidator(str.strip)]


class _File(BaseModel):
    path: str
    status: Annotated[FileStatus, _AnyCase] = "modified"
    additions: NonNegativeInt | None = None
    deletions: NonNegativeInt | None = None
    patch: str | None = None
    previous_path: str | None = None

    def change(self) -> FileChange:
        _, _, hunks = (self.patch or "").partition("@@")
        signs = Counter(line[:1] for line in hunks.split("\n"))
        return FileChange(
            path=self.path,
            status=self.status,
            additions=signs["+"] if self.additions is None else self.additions,
            deletions=signs["-"] if self.deletions is None else self.deletions,
            patch=self.patch or None,
            previous_path=self.previous_path,
        )


class _Check(BaseModel):
    name: _Name
    state: Annotated[CheckState, _AnyCase]
    required: bool | None = None
    url: str | None = None
    summary: str | None = None
    log: str | None = None
    failed_before: bool = False
    passed_before: bool = False

    @property
    def log_bytes(self) -> bytes:
        return (self.log or "").encode(errors="replace")

    def check(self) -> Check:
        return Check(
            name=self.name,
            state=self.state,
            required=self.required,
            url=self.url,
            summary=self.summary or "",
            log_id=hashlib.sha256(self.log_bytes).hexdigest()[:16] if self.log else None,
            failed_before=self.failed_before,
            passed_before=self.passed_before,
        )


class _Review(BaseModel):
    author: _Name | None
    state: Annotated[ReviewState, _AnyCase]
    submitted_at: _Time
    body: str | None = None
    commit: str | None = None

    def review(self) -> Review:
        author = self.author or "ghost"
        return Review(author, self.state, self.submitted_at, self.body or "", self.commit)


class _PullRequest(BaseModel):
    number: PositiveInt
    title: str
    author: _Name | None
    created_at: _Time
    updated_at: _Time | None = None
    committed_at: _Time | None = None
    url: str | None = None
    body: str | None = None
    state: Annotated[Literal["open", "merged", "closed"], _AnyCase] = "open"
    draft: bool = False
    base: _Name = "main"
    head: _Name = ""
    head_sha: _Name = ""
    labels: list[_Name] = []
    requested_reviewers: list[_Name] = []
    requested_at: dict[_Name, _Time] = {}
    reviews: list[_Review] = []
    conflicts: bool | None = False
    files: list[_File] = []
    checks: list[_Check] | None = []
    changes_since: dict[str, list[_File]] = {}

    def pull_request(self, repository: Repository) -> PullRequest:
        files = _diff(self.files).files
        author = self.author or "ghost"
        reviews = sorted(self.reviews, key=lambda review: review.submitted_at)
        return PullRequest(
            ref=Ref(repository.name, self.number),
            url=self.url or f"{repository.url}/pull/{self.number}",
            title=self.title,
            body=self.body or "",
            author=author,
            by_bot=author.endswith("[bot]"),
            state=self.state,
            draft=self.draft,
            created_at=self.created_at,
            updated_at=self.updated_at or self.created_at,
            base=self.base,
            head=self.head,
            head_sha=self.head_sha,
            labels=tuple(self.labels),
            requested_reviewers=tuple(self.requested_reviewers),
            reviews=tuple(review.review() for review in reviews),
            conflicts=self.conflicts,
            additions=sum(file.additions for file in files),
            deletions=sum(file.deletions for file in files),
            changed_files=len(files),
            ci="unknown" if self.checks is None else ci_state(c.check() for c in self.checks),
            committed_at=self.committed_at or self.updated_at or self.created_at,
            requested_at=tuple(self.requested_at.items()),
        )


class _Repository(BaseModel):
    name: Annotated[_Name, Field(pattern=r"^[^/#]+(/[^/#]+)+$")]
    url: str | None = None
    private: bool = False
    pull_requests: list[_PullRequest]
    base_checks: dict[str, list[_Check]] = {}

    @model_validator(mode="after")
    def _numbers_are_distinct(self) -> Self:
        _refuse_repeats("pull request", (entry.number for entry in self.pull_requests))
        return self

    def repository(self) -> Repository:
        url = self.url or f"https://github.com/{self.name}"
        return Repository(self.name, url.rstrip("/"), self.private)


class _Snapshot(BaseModel):
    now: _Time | None = None
    repos: Annotated[list[_Repository], Field(min_length=1)]

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        _refuse_repeats("repository", (repo.name.lower() for repo in self.repos))
        return self


def _diff(files: Sequence[_File]) -> Diff:
    return Diff(tuple(file.change() for file in files), total_files=len(files))


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    place = "".join(steps).lstrip(".") or "the top level"
    found = problem["input"]
    cause = {
        "missing": "this field is missing",
        "model_type": "input should be an object",
        "string_pattern_mismatch": "input should be owner/name",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    shown = "" if isinstance(found, dict | list) else f" (found {found!r:.60})"
    return f"at {place}: {cause[0].lower()}{cause[1:]}{shown}"


class SnapshotForge:
    def __init__(self, snapshot: _Snapshot) -> None:
        self._snapshot = snapshot

    @classmethod
    def load(cls, path: Path) -> Self:
        source = f"The snapshot {path}"
        try:
            data = json.loads(path.read_bytes())
        except OSError as error:
            remedy = "Set PULLEY_SNAPSHOT to a readable JSON file."
            raise ForgeError(f"{source} cannot be read: {error.strerror}. {remedy}") from error
        except UnicodeDecodeError as error:
            cause = f"is not UTF-8 at byte {error.start}"
            raise ForgeError(f"{source} {cause}. Save it as UTF-8.") from error
        except (ValueError, RecursionError) as error:
            raise ForgeError(f"{source} is not valid JSON: {error}. {_REMEDY}") from error
        return cls.parse(data, source)

    @classmethod
    def parse(cls, data: dict[str, Any], source: str = "The snapshot") -> Self:
        try:
            return cls(_Snapshot.model_validate(data))
        except ValidationError as error:
            raise ForgeError(f"{source} is wrong {_first_problem(error)}. {_REMEDY}") from error

    def now(self) -> datetime:
        return self._snapshot.now or datetime.now(UTC)

    async def repositories(self) -> Sequence[Repository]:
        return [repo.repository() for repo in self._snapshot.repos]

    async def open_pull_requests(self, repo: str) -> Sequence[PullRequest]:
        return [each for each in self._pull_requests(repo) if each.state == "open"]

    async def ended_pull_requests(self, repo: str) -> Sequence[PullRequest]:
        ended = [each for each in self._pull_requests(repo) if each.state != "open"]
        return sorted(ended, key=lambda each: each.updated_at, reverse=True)

    async def pull_request(self, ref: Ref) -> PullRequest:
        return self._entry(ref).pull_request(self._repo(ref.repo).repository())

    async def checks(self, pull_request: PullRequest) -> Sequence[Check]:
        checks = self._entry(pull_request.ref).checks
        if checks is None:
            raise Unreadable(f"The snapshot does not hold the checks of {pull_request.ref}.")
        return [entry.check() for entry in checks]

    async def base_checks(self, pull_request: PullRequest) -> Sequence[Check]:
        checks = self._repo(pull_request.ref.repo).base_checks.get(pull_request.base)
        if checks is None:
            raise Unreadable(f"The snapshot does not hold the checks of {pull_request.base}.")
        return [entry.check() for entry in checks]

    async def log(self, repo: str, log_id: str) -> AsyncIterator[bytes]:
        held = self._repo(repo)
        for checks in [*(each.checks for each in held.pull_requests), *held.base_checks.values()]:
            for entry in checks or ():
                if entry.check().log_id == log_id:
                    yield entry.log_bytes
                    return
        raise Unreadable("The snapshot does not hold this log.")

    async def diff(self, pull_request: PullRequest) -> Diff:
        return _diff(self._entry(pull_request.ref).files)

    async def diff_since(self, pull_request: PullRequest, commit: str) -> Diff | None:
        if commit == pull_request.head_sha:
            return _diff([])
        files = self._entry(pull_request.ref).changes_since.get(commit)
        return None if files is None else _diff(files)

    async def aclose(self) -> None:
        """Nothing is held open."""

    def _repo(self, name: str) -> _Repository:
        for repo in self._snapshot.repos:
            if repo.name.lower() == name.lower():
                return repo
        raise NotFound(f"The snapshot has no repository {name}.")

    def _entry(self, ref: Ref) -> _PullRequest:
        for entry in self._repo(ref.repo).pull_requests:
            if entry.number == ref.number:
                return entry
        raise NotFound(f"There is no pull request {ref}.")

    def _pull_requests(self, repo: str) -> list[PullRequest]:
        held = self._repo(repo)
        return [entry.pull_request(held.repository()) for entry in held.pull_requests]
