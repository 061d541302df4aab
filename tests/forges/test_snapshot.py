import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.forges.builders import FIRST, REPO, check, pull, review, snapshot
from tools.domain import Ref
from tools.errors import ForgeError, NotFound, Unreadable
from tools.forges.snapshot import SnapshotForge


async def test_omitted_fields_get_their_obvious_values() -> None:
    files = [{"path": "a.sql", "patch": "--- a\n+++ b\n@@ -1 +1,2 @@\n--- old\n+new\n+newer"}]
    forge = SnapshotForge.parse(snapshot(pull(author="renovate[bot]", files=files, colour="red")))

    found = await forge.pull_request(Ref("ACME/Shop", 1))

    assert (found.ref, found.url) == (FIRST, "https://github.com/acme/shop/pull/1")
    assert (found.state, found.by_bot, found.ci, found.conflicts) == ("open", True, "none", False)
    assert (found.additions, found.deletions, found.updated_at) == (2, 1, found.created_at)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_file_saved_on_windows_reads_the_same(tmp_path: Path, encoding: str) -> None:
    entry = pull(title="Café", state="OPEN", reviews=[review("bo", "Changes requested")])
    data = snapshot(entry) | {"now": "2026-03-12 15:00"}
    path = tmp_path / "queue.json"
    path.write_text(json.dumps(data, indent=1, ensure_ascii=False), encoding, newline="\r\n")

    forge = SnapshotForge.load(path)

    [found] = await forge.open_pull_requests(REPO)
    assert (found.title, found.objectors) == ("Café", ["bo"])
    assert forge.now() == datetime(2026, 3, 12, 15, tzinfo=UTC)


async def test_what_the_snapshot_lacks_is_not_made_up() -> None:
    forge = SnapshotForge.parse(snapshot(pull(checks=None, conflicts=None)))
    found = await forge.pull_request(FIRST)

    assert (found.ci, found.conflicts) == ("unknown", None)
    assert await forge.diff_since(found, "rewritten") is None
    for look_up in (forge.checks(found), forge.base_checks(found), anext(forge.log(REPO, "1"))):
        with pytest.raises(Unreadable):
            await look_up
    for missing in (Ref(REPO, 2), Ref("acme/other", 1)):
        with pytest.raises(NotFound):
            await forge.pull_request(missing)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ('{"repos": [\n}', "line 2 column 1"),
        ("[]", "at the top level: input should be an object"),
        ('{"now": "caf\xe9"}', "Save it as UTF-8"),
        ({"repos": [{"name": "shop", "pull_requests": []}]}, "should be owner/name (found 'shop')"),
        (snapshot({"number": 1}), "repos[0].pull_requests[0].title: this field is missing"),
        (snapshot(pull(checks=[check("lint", "green")])), "checks[0].state: input should be 'pa"),
        (snapshot(pull(created_at="01/02/2026")), "created_at: input should be a valid datetime"),
        (snapshot(pull(), pull()), "repos[0]: pull request 1 is listed 2 times"),
        ({"repos": snapshot()["repos"] * 2}, "repository acme/shop is listed 2 times"),
        (None, "No such file or directory. Set PULLEY_SNAPSHOT"),
    ],
)
def test_a_bad_file_is_explained_in_one_line(tmp_path: Path, content: object, told: str) -> None:
    path = tmp_path / "queue.json"
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps(content), "latin-1")

    with pytest.raises(ForgeError) as caught:
        SnapshotForge.load(path)

    [line] = str(caught.value).splitlines()
    assert str(path) in line
    assert told in line
