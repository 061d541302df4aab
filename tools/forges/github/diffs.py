"""Changed files as REST spells them, and whose changes a comparison holds."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, RootModel

from tools.domain import Diff, FileChange, FileStatus

_COMPARISON_FILES = 300
"""GitHub lists no more, and does not say how many it left out."""

_STATUSES: dict[str, FileStatus] = {
    "added": "added",
    "copied": "added",
    "removed": "removed",
    "renamed": "renamed",
}


class _File(BaseModel):
    filename: str
    status: str
    additions: int
    deletions: int
    patch: str | None = None
    previous_filename: str | None = None

    def change(self) -> FileChange:
        return FileChange(
            path=self.filename,
            status=_STATUSES.get(self.status, "modified"),
            additions=self.additions,
            deletions=self.deletions,
            patch=self.patch or None,
            previous_path=self.previous_filename,
        )


class Files(RootModel[list[_File]]):
    def changes(self) -> list[FileChange]:
        return [file.change() for file in self.root]


class _Commit(BaseModel):
    parents: list[object]


class Comparison(BaseModel):
    status: str
    total_commits: int
    commits: list[_Commit]
    files: Files = Files([])

    @property
    def rewritten(self) -> bool:
        """The older commit is no ancestor of the newer."""
        return self.status not in ("ahead", "identical")

    @property
    def may_hold_merges(self) -> bool:
        merges = any(len(commit.parents) > 1 for commit in self.commits)
        return merges or self.total_commits > len(self.commits)

    @property
    def cut_short(self) -> bool:
        return len(self.files.root) >= _COMPARISON_FILES


def authors_share(since: Comparison, then: Sequence[FileChange], now: Sequence[FileChange]) -> Diff:
    """`since` without what came in from the base, given the pull request's diff at both ends."""
    before = {file.path: file for file in then}
    after = {file.path: file for file in now}
    reworked = {
        path for path in before.keys() | after.keys() if _differ(before.get(path), after.get(path))
    }
    files = since.files.changes()
    if since.may_hold_merges:
        files = [
            _own_hunks(file, before.get(file.previous_path or file.path), after.get(file.path))
            for file in files
            if reworked & {file.path, file.previous_path}
        ]
    listed = {path for file in files for path in (file.path, file.previous_path)}
    unlisted = len(reworked - listed) if since.cut_short else 0
    return Diff(tuple(files), total_files=len(files) + unlisted)


def _edits(patch: str | None) -> list[str]:
    return [line for line in (patch or "").split("\n") if line.startswith(("+", "-"))]


def _differ(before: FileChange | None, after: FileChange | None) -> bool:
    if not (before and before.patch and after and after.patch):
        return True
    return _edits(before.patch) != _edits(after.patch)


def _own_hunks(file: FileChange, before: FileChange | None, after: FileChange | None) -> FileChange:
    """Keeps the hunks that make one of the pull request's edits, or undo one that it had."""
    if not file.patch or any(end and not end.patch for end in (before, after)):
        return file
    made = _edits(after.patch) if after else []
    had = _edits(before.patch) if before else []
    undone = [("-" if line[0] == "+" else "+") + line[1:] for line in had]
    own = {*made, *undone}

    def is_own(hunk: str) -> bool:
        # Blank lines and lone brackets are in everybody's edits.
        telling = [line for line in _edits(hunk) if re.search(r"\w", line)]
        return not own.isdisjoint(telling or _edits(hunk))

    patch = "\n".join(filter(is_own, re.split(r"\n(?=@@)", file.patch))) or file.patch
    signs = [line[0] for line in _edits(patch)]
    return replace(file, patch=patch, additions=signs.count("+"), deletions=signs.count("-"))
