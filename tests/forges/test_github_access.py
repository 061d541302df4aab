"""Signing in, and what a user is told when GitHub cannot be read."""

import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fakes.github import Fault
from tests.forges.builders import FIRST, REPO, Connect, pull, snapshot
from tools.errors import ForgeError
from tools.forges import directory
from tools.forges.github import AppCredentials, GitHubForge
from tools.forges.github.client import CONCURRENT_REQUESTS
from tools.forges.github.failures import rate_limited
from tools.forges.github.transport import Endpoints

SPENT = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1773328500"}


async def complaint(forge: GitHubForge) -> str:
    with pytest.raises(ForgeError) as caught:
        await forge.repositories()
    [line] = str(caught.value).splitlines()
    assert "ghp_" not in line
    return line


@pytest.mark.parametrize(
    ("api_url", "graphql"),
    [
        ("https://api.github.com", "https://api.github.com/graphql"),
        ("https://git.example/api/v3/", "https://git.example/api/graphql"),
        ("https://api.acme.ghe.com/", "https://api.acme.ghe.com/graphql"),
    ],
)
def test_graphql_is_found_beside_rest(api_url: str, graphql: str) -> None:
    assert Endpoints.parse(api_url) == Endpoints(api_url.rstrip("/"), graphql)


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"token": None}, "Set GITHUB_TOKEN"),
        ({"token": "ghp_se\ncret"}, "GITHUB_TOKEN holds"),
        ({"token": "“ghp_secret”"}, "GITHUB_TOKEN holds"),
        ({"repos": ["shop"]}, "Write owner/name"),
        ({"repos": ["https://git.example/acme/shop"]}, "Write owner/name"),
        ({"api_url": "git.example"}, "GITHUB_API_URL"),
        ({"api_url": "https://git.example:port"}, "GITHUB_API_URL"),
        ({"api_url": "https://me:secret@git.example"}, "GITHUB_API_URL"),
        ({"app": AppCredentials(1, "secret.pem")}, "GITHUB_APP_PRIVATE_KEY"),
        ({"app": AppCredentials(1, "-----BEGIN secret")}, "GITHUB_APP_PRIVATE_KEY"),
    ],
)
def test_a_malformed_setting_is_refused_at_once(settings: dict[str, Any], told: str) -> None:
    sound: dict[str, Any] = {"repos": [REPO], "token": "ghp_secret"}

    with pytest.raises(ForgeError, match=told) as caught:
        GitHubForge(**sound | settings)

    assert "secret" not in str(caught.value)


async def test_repositories_are_spelled_as_github_spells_them_and_kept(connect: Connect) -> None:
    github, forge = await connect(snapshot(private=True), repos=["ACME/Shop", REPO])

    [first], [again] = await forge.repositories(), await forge.repositories()

    assert (first.name, first.private, again) == (REPO, True, first)
    assert github.count("Repository") == 2


async def test_requests_overlap_up_to_a_bound(connect: Connect) -> None:
    data = {"repos": [{"name": f"acme/r{n}", "pull_requests": []} for n in range(30)]}
    github, forge = await connect(data)
    github.latency = 0.05

    assert len(await forge.repositories()) == 30
    assert 1 < github.most_at_once <= CONCURRENT_REQUESTS


async def test_a_wrong_token(connect: Connect) -> None:
    _, forge = await connect(snapshot(), token="ghp_wrong")

    assert "rejected the token as wrong or expired. Set GITHUB_TOKEN" in await complaint(forge)


async def test_a_wrong_repository(connect: Connect) -> None:
    _, forge = await connect(snapshot(), repos=[REPO, "acme/timeout"])

    sound, wrong = await forge.repositories()

    assert (sound.unreadable, wrong.private) == ("", None)
    assert "no repository acme/timeout, or hides it" in wrong.unreadable


async def test_a_repository_stays_known_through_an_outage(connect: Connect, monkeypatch) -> None:
    monkeypatch.setattr(directory, "FRESH_SECONDS", 0)
    github, forge = await connect(snapshot())
    before = await forge.repositories()
    github.faults.append(Fault(503))

    assert await forge.repositories() == before
    assert github.count("Repository") == 2


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("You have exceeded a secondary rate limit.", "rate limit is reached"),
        ("Something went wrong while executing your query.", "gave up on a query"),
    ],
)
async def test_an_error_without_a_type_is_not_blamed_on_the_token(connect, message, told) -> None:
    github, forge = await connect(snapshot())
    github.faults.append(Fault(200, {"errors": [{"message": message}]}))

    assert told in await complaint(forge)


async def test_an_unreachable_host(connect: Connect) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        _, forge = await connect(snapshot(), api_url=f"http://{host}")

        assert (await complaint(forge)).startswith(f"Cannot reach {host}")


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (Fault(404, "<html>"), "no GitHub API at"),
        (Fault(200, "<html>Sign in</html>"), "not what GitHub's API sends. Set GITHUB_API_URL"),
        (Fault(302, headers={"Location": "/login"}), "HTTP 302"),
        (Fault(200, {}), "not what GitHub's API sends"),
        (Fault(200, {"data": {"repository": {"url": 5}}}), "not what GitHub's API sends"),
        (Fault(200, {"errors": [{"message": "Field 'x'\ndoesn't exist"}]}), "'x' doesn't exist"),
        (Fault(200, {"errors": [{"message": "May be the result of a timeout"}]}), "gave up"),
        (Fault(403, {"message": "SAML for ghp_fake_token_for_tests"}), "refused access: SAML"),
        (Fault(200, {"errors": [{"message": "Bad ghp_fake_token_for_tests"}]}), "Bad ***"),
        (Fault(503), "HTTP 503"),
        (Fault(403, {"message": "API rate limit exceeded"}, SPENT), "after 15:15:00 UTC"),
        (Fault(403, {"message": "You exceeded a secondary rate limit"}), "rate limit is reached"),
        (Fault(200, {"errors": [{"type": "RATE_LIMITED", "message": ""}]}, SPENT), "15:15:00 UTC"),
    ],
)
async def test_a_failure_is_one_line_with_its_cause(
    connect: Connect, fault: Fault, told: str
) -> None:
    github, forge = await connect(snapshot())
    github.faults.append(fault)

    assert told in await complaint(forge)


@pytest.mark.parametrize(
    ("headers", "reset"),
    [({"Retry-After": "90", **SPENT}, "15:01:30"), ({"Retry-After": "soon"}, "15:01:00")],
)
def test_a_secondary_limit_counts_from_now(headers: dict[str, str], reset: str) -> None:
    now = datetime(2026, 3, 12, 15, tzinfo=UTC)

    assert reset in str(rate_limited(httpx.Headers(headers), now))


@pytest.fixture(scope="module")
def keys() -> tuple[str, str]:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    return private.decode(), public.decode()


@pytest.mark.parametrize("given_as", ["text", "one line", "path"])
async def test_an_app_signs_in_once_for_each_owner(
    connect: Connect, keys: tuple[str, str], tmp_path: Path, given_as: str
) -> None:
    path = tmp_path / "app.pem"
    path.write_text(keys[0])
    key = {"text": keys[0], "one line": keys[0].replace("\n", "\\n"), "path": str(path)}[given_as]
    names = ["acme/shop", "acme/site", "beta/shop"]
    data = {"repos": [{"name": name, "pull_requests": []} for name in names]}
    github, forge = await connect(data, app=AppCredentials(7, key))
    github.app_public_key = keys[1]

    assert [repo.name for repo in await forge.repositories()] == names
    used = {call.token for call in github.calls if call.target == "Repository"}
    assert used == set(github.app_tokens)
    assert len(used) == 2


async def test_an_app_renews_a_token_that_is_about_to_expire_or_revoked(
    connect: Connect, keys: tuple[str, str]
) -> None:
    github, forge = await connect(snapshot(pull()), app=AppCredentials("Iv1.x", keys[0], 42))
    github.app_public_key = keys[1]

    async def exchanges_after_a_look_up() -> int:
        await forge.pull_request(FIRST)
        return github.count("/app/installations/42/access_tokens")

    github.app_token_lifetime = timedelta(minutes=2)
    assert await exchanges_after_a_look_up() == 1
    github.app_token_lifetime = timedelta(hours=1)
    assert await exchanges_after_a_look_up() == 2
    assert await exchanges_after_a_look_up() == 2
    github.app_tokens.clear()
    assert await exchanges_after_a_look_up() == 3


async def test_an_app_that_github_does_not_know_or_that_is_not_installed(
    connect: Connect, keys: tuple[str, str]
) -> None:
    app = AppCredentials(7, keys[0])
    github, forge = await connect(snapshot(), repos=["beta/shop"], app=app)

    assert "Check GITHUB_APP_ID" in await complaint(forge)
    github.app_public_key = keys[1]
    assert "no installation of the App for beta/shop" in await complaint(forge)
    assert "PRIVATE" not in repr(app)


def test_a_public_key_is_refused_at_once(keys: tuple[str, str]) -> None:
    with pytest.raises(ForgeError, match="GITHUB_APP_PRIVATE_KEY"):
        GitHubForge([REPO], app=AppCredentials(7, keys[1]))
