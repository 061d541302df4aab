"""The HTTP client cannot send a write, whatever the code above it asks."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import Any

import graphql
import httpx
import pytest

from tests.fakes.github import FakeGitHub, Fault
from tests.forges.builders import snapshot
from tools.forges.github import queries
from tools.forges.github.client import Client
from tools.forges.github.transport import WriteRefused

SCHEMA = Path(os.environ.get("GITHUB_SCHEMA", "github-schema.graphql"))
WRITE = 'mutation { closePullRequest(input: {pullRequestId: "1"}) { clientMutationId } }'
READ = "query Read { viewer { login } }"


@pytest.fixture
async def github() -> AsyncIterator[FakeGitHub]:
    async with FakeGitHub(snapshot()) as fake:
        yield fake


@pytest.fixture
async def http(github: FakeGitHub) -> AsyncIterator[httpx.AsyncClient]:
    async with aclosing(Client(github.url, github.token, None).http) as client:
        yield client


def body(document: str) -> str:
    return json.dumps({"query": document, "variables": {}})


ATTEMPTS: list[tuple[str, str, dict[str, Any]]] = [
    *((verb, "/repos/acme/shop/pulls/1/merge", {}) for verb in ("POST", "PUT", "PATCH", "DELETE")),
    ("PUT", "/graphql", {"content": body(READ)}),
    ("POST", "/repos/acme/shop/issues/1/comments", {"content": body(READ)}),
    ("POST", "/repos/acme/shop/dispatches/graphql", {"content": body(READ)}),
    ("POST", "/repos/acme/shop/app/installations/1/access_tokens", {}),
    ("POST", "/app/installations/1/access_tokens/../suspended", {}),
    ("POST", "/app/installations/1/access_tokens?_method=DELETE", {}),
    ("DELETE", "/app/installations/1/access_tokens", {}),
    ("GET", "/repos/acme/shop", {"headers": {"X-HTTP-Method-Override": "DELETE"}}),
    ("GET", "/graphql", {"params": {"query": WRITE}}),
    ("GET", "/graphql", {"content": body(WRITE)}),
    ("POST", "/graphql", {"params": {"query": WRITE}, "content": body(READ)}),
    *(
        ("POST", "/graphql", {"content": content})
        for content in (
            body(WRITE),
            body("subscription { x }"),
            body(f"# query\n,\ufeff {WRITE}"),
            body(f"{READ} {WRITE}"),
            body(f'query {{ a(b: "#") }} fragment F on X {{ y }}{WRITE}'),
            body(WRITE).replace("mutation", "\\u006dutation"),
            body(WRITE).encode("utf-16"),
            f"[{body(READ)}, {body(WRITE)}]",
            f'{{"query": {json.dumps(WRITE)}, "query": "{READ}", "variables": {{}}}}',
            json.dumps({"query": READ, "variables": {}, "documentId": "stored-write"}),
            WRITE,
        )
    ),
]


@pytest.mark.parametrize(("method", "path", "options"), ATTEMPTS)
async def test_a_write_never_leaves_the_process(
    github: FakeGitHub, http: httpx.AsyncClient, method: str, path: str, options: dict[str, Any]
) -> None:
    with pytest.raises(WriteRefused):
        await http.request(method, github.url + path, **options)

    assert github.calls == []


async def test_a_redirect_cannot_turn_a_query_into_a_write(
    github: FakeGitHub, http: httpx.AsyncClient
) -> None:
    github.faults.append(Fault(307, headers={"Location": "/repos/acme/shop/forks"}))

    with pytest.raises(WriteRefused):
        await http.post(f"{github.url}/graphql", content=body(READ), follow_redirects=True)

    assert [call.target for call in github.calls] == ["Read"]


async def test_a_variable_may_say_mutation(github: FakeGitHub, http: httpx.AsyncClient) -> None:
    variables = {"owner": "acme", "name": "mutation-testing"}

    await http.post(f"{github.url}/graphql", json={"query": READ, "variables": variables})

    assert github.count("Read") == 1


@pytest.mark.skipif(not SCHEMA.exists(), reason="GitHub's schema is not part of this repository")
def test_every_query_is_valid_in_githubs_schema() -> None:
    schema = graphql.build_schema(SCHEMA.read_text(), assume_valid=True)
    documents = [
        value for name, value in vars(queries).items() if name.isupper() and name[0] != "_"
    ]

    assert documents
    for document in [*documents, *map(queries.without_team_names, documents)]:
        assert graphql.validate(schema, graphql.parse(document)) == []
