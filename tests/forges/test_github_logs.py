import pytest

from tests.fakes.github import Fault
from tests.forges.builders import FIRST, REPO, Connect, check, pull, snapshot
from tools.errors import ForgeError, Outage, Unreadable
from tools.forges.github import GitHubForge

FAILING = snapshot(pull(checks=[check("test (ubuntu:20.04) / a", "failed", log="boom\n")]))


async def read_log(forge: GitHubForge) -> list[bytes]:
    [job] = await forge.checks(await forge.pull_request(FIRST))
    assert job.log_id
    return [chunk async for chunk in forge.log(REPO, job.log_id)]


async def test_a_log_is_found_by_job_id_and_its_host_never_sees_the_token(connect: Connect) -> None:
    github, forge = await connect(FAILING)

    assert await read_log(forge) == [b"boom\n"]
    assert [call.token for call in github.log_host_calls] == [None]


async def test_a_long_log_with_a_long_line_is_streamed(connect: Connect) -> None:
    log = "x" * 3_000_000 + "\nboom\n"
    _, forge = await connect(snapshot(pull(checks=[check("test", "failed", log=log)])))

    chunks = await read_log(forge)

    assert b"".join(chunks) == log.encode()
    assert max(map(len, chunks)) < 1_000_000


async def test_only_a_finished_actions_job_has_a_log(connect: Connect) -> None:
    checks = [
        check("running", "running"),
        check("scan", "failed", app="Sonar", summary="2 new bugs"),
        check("jenkins", "failed", status=True, summary="Build 7 failed"),
    ]
    _, forge = await connect(snapshot(pull(checks=checks)))

    found = await forge.checks(await forge.pull_request(FIRST))

    assert [each.log_id for each in found] == [None] * 3
    assert [each.summary for each in found] == ["", "2 new bugs", "Build 7 failed"]


@pytest.mark.parametrize(
    ("status", "headers", "told"),
    [
        (410, {}, "has expired"),
        (404, {}, "has no log"),
        (403, {"X-Accepted-GitHub-Permissions": "actions=read"}, "Give the token actions=read"),
    ],
)
async def test_a_log_that_cannot_be_had_is_unreadable(
    connect: Connect, status: int, headers: dict[str, str], told: str
) -> None:
    github, forge = await connect(FAILING)
    github.faults.append(Fault(status, {"message": "Server Error"}, headers, on="/logs"))

    with pytest.raises(Unreadable, match=told):
        await read_log(forge)


async def test_an_outage_while_reading_a_log_is_told_apart(connect: Connect) -> None:
    github, forge = await connect(FAILING)
    github.faults.append(Fault(500, on="/logs"))

    with pytest.raises(Outage, match="HTTP 500"):
        await read_log(forge)


async def test_half_a_log_does_not_pass_for_the_whole(connect: Connect) -> None:
    github, forge = await connect(FAILING)
    github.logs_break_off = True

    with pytest.raises(Unreadable, match="broke off"):
        await read_log(forge)


async def test_a_rate_limit_on_a_log_is_told_as_such(connect: Connect) -> None:
    github, forge = await connect(FAILING)
    github.faults.append(Fault(429, on="/logs"))

    with pytest.raises(ForgeError, match=r"^GitHub's rate limit"):
        await read_log(forge)
