"""Evidence on whether a failure is the pull request's own fault."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from tools.domain import Check, Diff, PullRequest
from tools.errors import ForgeError
from tools.findings import Cause, Evidence
from tools.hunks import hunks_of, is_generated
from tools.logs import Failure
from tools.view import ForgeView
from tools.words import may_hold, stems

MOST_COMPARED = 15
"""Other failing pull requests whose logs are read, the most recently updated first."""

_IN_ANY_FAILURE = stems(
    """assert assertion error expected exception failed failure false file import line module name
    none null return self string test true type value"""
)


async def gather_evidence(view: ForgeView, pr: PullRequest, cause: Cause) -> Evidence:
    """Each source is optional: one that cannot be read leaves its part unknown."""
    on_base, same_on, in_diff = await asyncio.gather(
        _on_base(view, pr, cause), _same_on(view, pr, cause), _in_diff(view, pr, cause.failure)
    )
    return replace(
        in_diff,
        on_base=on_base.on_base,
        same_on=same_on,
        passed_on_this_commit=all(check.passed_before for check in cause.checks),
    )


async def _on_base(view: ForgeView, pr: PullRequest, cause: Cause) -> Evidence:
    try:
        twins = _namesakes(await view.base_checks(pr), cause)
    except ForgeError:
        return Evidence()
    failed = [check for check in twins if check.state == "failed"]
    if not failed:
        passes = twins and all(check.state == "passed" for check in twins)
        return Evidence("passes" if passes else "unknown")
    ours = cause.failure and cause.failure.signature
    theirs = await asyncio.gather(*(_signature(view, pr.ref.repo, check) for check in failed))
    if ours and ours in theirs:
        return Evidence("same")
    return Evidence("different" if ours and all(theirs) else "fails")


async def _same_on(view: ForgeView, pr: PullRequest, cause: Cause) -> tuple[PullRequest, ...]:
    if not (cause.failure and (ours := cause.failure.signature)):
        return ()

    async def fails_alike(other: PullRequest) -> bool:
        try:
            failed = [check for check in await view.checks(other) if check.state == "failed"]
        except ForgeError:
            return False
        likeliest = (_namesakes(failed, cause) or failed)[:2]
        return ours in [await _signature(view, other.ref.repo, check) for check in likeliest]

    try:
        others = [
            other
            for other in await view.within([pr.ref.repo]).open_pull_requests()
            if other.ci == "failed" and _independent(pr, other)
        ]
    except ForgeError:
        return ()
    others = sorted(others, key=lambda other: other.updated_at)[-MOST_COMPARED:]
    alike = await asyncio.gather(*map(fails_alike, others))
    return tuple(other for other, same in zip(others, alike, strict=True) if same)


def _independent(pr: PullRequest, other: PullRequest) -> bool:
    """One stacked on this pull request inherits its failures, and so clears it of nothing."""
    # From a fork's `main` into `main`, the head only shares its name with everyone's base.
    stacked = other.base == pr.head != pr.base
    same_commit = pr.head_sha and other.head_sha == pr.head_sha
    return not (other.ref == pr.ref or stacked or same_commit)


async def _in_diff(view: ForgeView, pr: PullRequest, failure: Failure | None) -> Evidence:
    if not (failure and failure.signature) or failure.kind == "runner":
        return Evidence()
    try:
        diff = await view.diff(pr)
    except ForgeError:
        return Evidence()
    return _named_file(diff, failure) or await asyncio.to_thread(_closest_change, diff, failure)


def _named_file(diff: Diff, failure: Failure) -> Evidence | None:
    for place, line_number in failure.places:
        named = [file for file in diff.files if _same_file(place, file.path)]
        if named:
            file = max(named, key=lambda file: (place.endswith(file.path), len(file.path)))
            distances = {hunk: hunk.distance_to(line_number or 0) for hunk in hunks_of(file)}
            nearest = min(distances, key=distances.__getitem__, default=None)
            return Evidence(changed_file=file.path, hunk=nearest)
    return None


def _same_file(printed: str, path: str) -> bool:
    """Logs print paths from the machine's root, or from a folder within the repository."""
    printed = printed.replace("\\", "/").removeprefix("./")
    if any(folder in printed for folder in ("site-packages/", "node_modules/")):
        return False
    if printed == path or f"/{path}".endswith(f"/{printed}"):
        return True
    # `src/index.js` is not the top-level `index.js`, though `/build/index.js` may be.
    return printed.endswith(f"/{path}") and ("/" in path or printed.startswith("/"))


def _closest_change(diff: Diff, failure: Failure) -> Evidence:
    long_words = " ".join(re.findall(r"[^\W\d_]{4,}", failure.headline))
    wanted = {stem for stem in stems(long_words) - _IN_ANY_FAILURE if len(stem) > 2}
    files = (file for file in diff.files if may_hold(file.patch or "", wanted))
    hunks = [hunk for file in files if not is_generated(file) for hunk in hunks_of(file)]
    shared = {hunk: len(wanted & stems("\n".join(hunk.changed))) for hunk in hunks}
    closest = max(shared, key=shared.__getitem__, default=None)
    return Evidence(hunk=closest if closest and shared[closest] else None)


def _namesakes(checks: Sequence[Check], cause: Cause) -> list[Check]:
    names = {check.name for check in cause.checks}
    return [check for check in checks if check.name in names]


async def _signature(view: ForgeView, repo: str, check: Check) -> str | None:
    try:
        return (await view.failure(repo, check)).signature
    except ForgeError:
        return None
