"""Both forges give the same domain values for one snapshot."""

from collections.abc import Sequence
from dataclasses import replace

import pytest

from tests.forges.builders import Connect, check, pull, review
from tools.domain import Check, PullRequest
from tools.errors import Unreadable
from tools.forges import Forge
from tools.forges.snapshot import SnapshotForge

EDIT = {"path": "cart.py", "patch": "@@ -1 +1 @@\n-total = 0\n+total = 1"}
LINT = check("lint", "passed", required=True, url="https://ci.example/1", failed_before=True)
TESTS = check("tests", "failed", required=False, log="FAILED test_café", passed_before=True)
SHOP = [
    pull(
        1,
        body="Rounds **totals**.",
        head="ana/totals",
        labels=["bug", "needs review"],
        requested_reviewers=["bo", "acme/payments", "copilot[bot]"],
        requested_at={"bo": "2026-03-03T10:00:00Z", "acme/payments": "2026-03-02T10:00:00Z"},
        committed_at="2026-03-02T08:00:00Z",
        reviews=[
            review("bo", "changes_requested", body="Use cents.", commit="old"),
            review(None, "commented", body="Hm.", submitted_at="2026-03-02T09:00:00Z"),
            review("cy", "dismissed", submitted_at="2026-03-03T09:00:00Z"),
        ],
        files=[
            EDIT,
            {"path": "new.py", "status": "renamed", "previous_path": "old.py"},
            {"path": "logo.png", "status": "added"},
            {"path": "gone.py", "status": "removed", "patch": "@@ -1 +0,0 @@\n-x = 1"},
        ],
        checks=[LINT, TESTS, check("scan", "skipped", required=False, summary="No changes.")],
        changes_since={"old": [EDIT]},
    ),
    pull(2, author="dependabot[bot]", draft=True, conflicts=True, checks=[LINT]),
    pull(3, author=None, conflicts=None, checks=None, base="release"),
    pull(4, checks=[check("e2e", "queued", required=True)]),
    pull(5, checks=[check("e2e", "cancelled", required=True)]),
    pull(6, state="merged", updated_at="2026-03-04T09:00:00Z"),
    pull(7, state="closed", updated_at="2026-03-05T09:00:00Z"),
]
DATA = {
    "repos": [
        {
            "name": "acme/shop",
            "pull_requests": SHOP,
            "base_checks": {"main": [check("tests", "failed", log="FAILED on main")]},
        },
        {"name": "beta/Site", "url": "https://x.example/s", "private": True, "pull_requests": []},
    ]
}


async def with_logs(forge: Forge, pull_request: PullRequest, base: bool) -> object:
    """Each forge numbers logs in its own way, so a log is compared by its content."""
    try:
        checks: Sequence[Check] = await (forge.base_checks if base else forge.checks)(pull_request)
    except Unreadable:
        return "unreadable"
    logs = [
        b"".join([chunk async for chunk in forge.log(pull_request.ref.repo, each.log_id)])
        for each in checks
        if each.state == "failed" and each.log_id
    ]
    return [replace(each, log_id=None) for each in checks], logs


async def everything(forge: Forge) -> list[object]:
    seen: list[object] = []
    for repo in await forge.repositories():
        seen.append(repo)
        still_open = sorted(await forge.open_pull_requests(repo.name), key=lambda each: each.ref)
        for each in [*still_open, *await forge.ended_pull_requests(repo.name)]:
            seen += [each, await forge.pull_request(each.ref), await forge.diff(each)]
            seen += [await with_logs(forge, each, base) for base in (False, True)]
            seen += [await forge.diff_since(each, sha) for sha in ("old", "lost", each.head_sha)]
    return seen


@pytest.mark.parametrize("enterprise", [False, True])
async def test_github_and_a_snapshot_agree(connect: Connect, enterprise: bool) -> None:
    _, forge = await connect(DATA, enterprise=enterprise)

    assert await everything(forge) == await everything(SnapshotForge.parse(DATA))
