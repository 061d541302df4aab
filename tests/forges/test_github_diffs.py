import pytest

from tests.fakes.github import comparison
from tests.forges.builders import FIRST, Connect, Json, pull, snapshot
from tools.domain import FileChange
from tools.forges.github.client import ETags


def edit(path: str, *hunks: str) -> Json:
    return {"path": path, "patch": "\n".join(f"@@ -1 +1 @@\n{hunk}" for hunk in hunks)}


@pytest.mark.parametrize(("changed", "listed"), [(0, 0), (100, 100), (250, 250), (3400, 3000)])
async def test_files_are_paged_as_far_as_github_goes(
    connect: Connect, changed: int, listed: int
) -> None:
    files = [{"path": f"f{n}"} for n in range(changed)]
    _, forge = await connect(snapshot(pull(files=files)))

    diff = await forge.diff(await forge.pull_request(FIRST))

    assert [file.path for file in diff.files] == [f"f{n}" for n in range(listed)]
    assert diff.total_files == changed


async def test_a_diff_too_large_for_patches_keeps_names_and_sizes(connect: Connect) -> None:
    files = [
        {"path": "data.json", "additions": 25_000, "deletions": 3},
        {"path": "old.py", "status": "removed", "additions": 0, "deletions": 9_000},
    ]
    _, forge = await connect(snapshot(pull(files=files)))

    diff = await forge.diff(await forge.pull_request(FIRST))

    assert diff.files == (
        FileChange("data.json", "modified", 25_000, 3, patch=None),
        FileChange("old.py", "removed", 0, 9_000, patch=None),
    )


async def test_a_kept_response_is_revalidated_every_time(connect: Connect) -> None:
    files = [edit("a.py", "+one")]
    github, forge = await connect(snapshot(pull(files=files)))
    found = await forge.pull_request(FIRST)

    first, again = await forge.diff(found), await forge.diff(found)
    files.append(edit("b.py", "+two"))
    changed = await forge.diff(found)

    assert first == again
    assert len(changed.files) == 2
    assert [call.status for call in github.calls if call.method == "GET"] == [200, 304, 200]


def test_kept_responses_are_bounded_and_the_oldest_goes_first() -> None:
    etags = ETags(capacity=25)
    for url in "abac":
        etags.put(url, "tag", bytes(10))

    assert [url for url in "abc" if etags.get(url)] == ["a", "c"]
    etags.put("d", "tag", bytes(30))
    assert etags.get("d") is None


@pytest.mark.parametrize("status", ["diverged", "behind", None])
async def test_a_force_push_gives_no_diff_since(connect: Connect, status: str | None) -> None:
    github, forge = await connect(snapshot(pull()))
    if status:
        github.comparisons["old...head1"] = comparison([edit("a.py", "+x")], status)

    assert await forge.diff_since(await forge.pull_request(FIRST), "old") is None


async def test_what_was_merged_from_the_base_is_not_the_authors(connect: Connect) -> None:
    then = [edit("kept.py", "+mine"), edit("both.py", "+draft"), edit("undone.py", "+oops")]
    now = [edit("kept.py", "+mine"), edit("both.py", "+final\n+}"), edit("new.py", "+fresh")]
    since = [
        edit("base_only.py", "+theirs"),
        edit("kept.py", "+theirs"),
        edit("both.py", "+theirs\n+}", "-draft\n+final\n+}"),
        edit("undone.py", "-oops"),
        edit("new.py", "+fresh"),
    ]
    github, forge = await connect(snapshot(pull(files=now, base="release/1")))
    github.comparisons["old...head1"] = comparison(since, merged=True)
    github.comparisons["release/1...old"] = comparison(then, "diverged")

    diff = await forge.diff_since(await forge.pull_request(FIRST), "old")

    assert diff
    assert [file.path for file in diff.files] == ["both.py", "undone.py", "new.py"]
    assert diff.files[0] == FileChange(
        "both.py", "modified", 2, 1, "@@ -1 +1 @@\n-draft\n+final\n+}"
    )
    assert diff.total_files == 3


async def test_files_crowded_out_by_a_large_merge_are_still_counted(connect: Connect) -> None:
    github, forge = await connect(snapshot(pull(files=[edit("z.py", "+final")])))
    since = [*(edit(f"base{n}.py", "+theirs") for n in range(300)), edit("z.py", "-draft\n+final")]
    github.comparisons["old...head1"] = comparison(since, merged=True)
    github.comparisons["main...old"] = comparison([edit("z.py", "+draft")])

    diff = await forge.diff_since(await forge.pull_request(FIRST), "old")

    assert diff
    assert (diff.files, diff.total_files) == ((), 1)
