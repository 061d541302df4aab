"""GitHub on loopback: `async with FakeGitHub(snapshot) as github` gives `.url` and `.token`."""

import asyncio
import hashlib
import itertools
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import jwt
from aiohttp import web

from tests.fakes.github_graphql import Json, execute
from tests.fakes.github_world import World, head_sha, rest_file

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@dataclass
class Fault:
    """A canned reply, to requests whose path or GraphQL operation contains `on`."""

    status: int
    body: Json | str = ""
    headers: dict[str, str] = field(default_factory=dict)
    on: str = ""


@dataclass
class Call:
    method: str
    target: str
    """The path, or the name of a GraphQL operation."""
    token: str | None
    status: int = 0


class FakeGitHub:
    def __init__(self, snapshot: Json, *, enterprise: bool = False) -> None:
        self.url = ""
        self.token = "ghp_fake_token_for_tests"
        self.calls: list[Call] = []
        self.log_host_calls: list[Call] = []
        self.faults: list[Fault] = []
        self.hidden: set[str] = set()
        """Kept from the token: check_runs, rollup, statuses, actions, teams, read:org, reviews."""
        self.largest_page = self.largest_batch = 100
        """A GraphQL query for a longer page, or for more ids, gets a 502."""
        self.comparisons: dict[str, Json] = {}
        """Replies to `older...newer`, where a snapshot's `changes_since` cannot say enough."""
        self.logs_break_off = False
        self.latency = 0.0
        self.most_at_once = 0
        self._waiting = 0
        self.app_public_key = ""
        self.app_tokens: list[str] = []
        self.app_token_lifetime = timedelta(hours=1)
        self._world = World(snapshot, self.hidden)
        self._enterprise = enterprise
        self._runners: list[web.AppRunner] = []
        self._serials = itertools.count()
        self._log_host = ""
        self._logs: dict[str, bytes] = {}

    async def __aenter__(self) -> Self:
        rest, graphql = ("/api/v3", "/api/graphql") if self._enterprise else ("", "/graphql")
        repo = rest + "/repos/{owner}/{name}"
        api = web.Application(middlewares=[self._front_door])
        api.add_routes(
            [
                web.post(graphql, self._graphql),
                web.get(repo + "/pulls/{number}/files", self._files),
                web.get(repo + "/compare/{range}", self._compare),
                web.get(repo + "/actions/runs", self._runs),
                web.get(repo + "/actions/runs/{id}/jobs", self._jobs),
                web.get(repo + "/actions/jobs/{id}/logs", self._log_link),
                web.get(repo + "/commits/{sha}/status", self._statuses),
                web.get(repo + "/installation", self._installation),
                web.post(rest + "/app/installations/{id}/access_tokens", self._grant),
            ]
        )
        storage = web.Application()
        storage.add_routes([web.get("/{id}", self._log)])
        self.url = await self._serve(api) + rest
        self._log_host = await self._serve(storage)
        return self

    async def __aexit__(self, *_: object) -> None:
        for runner in self._runners:
            await runner.cleanup()

    def count(self, target: str) -> int:
        return sum(call.target.endswith(target) for call in self.calls)

    async def _serve(self, app: web.Application) -> str:
        runner = web.AppRunner(app, access_log=None)
        self._runners.append(runner)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    @web.middleware
    async def _front_door(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        call = _call(request)
        self.calls.append(call)
        self._waiting += 1
        self.most_at_once = max(self.most_at_once, self._waiting)
        await asyncio.sleep(self.latency)
        self._waiting -= 1
        if request.method == "POST" and request.path.endswith("/graphql"):
            call.target = (await request.json())["query"].split()[1].partition("(")[0]
        if fault := next((fault for fault in self.faults if fault.on in call.target), None):
            text = fault.body if isinstance(fault.body, str) else json.dumps(fault.body)
            return web.Response(status=fault.status, text=text, headers=fault.headers)
        if not self._signed_in(call):
            return _error(401, "Bad credentials")
        response = await handler(request)
        if isinstance(response, web.Response) and (call.method, response.status) == ("GET", 200):
            etag = f'"{hashlib.sha256((response.text or "").encode()).hexdigest()}"'
            if request.headers.get("If-None-Match") == etag:
                response = web.Response(status=304)
            response.headers.update({"ETag": etag, "Cache-Control": "private, max-age=60"})
        call.status = response.status
        return response

    def _signed_in(self, call: Call) -> bool:
        if not call.target.endswith(("/installation", "/access_tokens")):
            return call.token in (self.token, *self.app_tokens)
        try:
            key = jwt.Key.load(self.app_public_key, "RS256")
            claims = jwt.decode(call.token or "", key, algorithms=["RS256"])
        except jwt.PyJWTError:
            return False
        return bool(claims["iss"] and claims["exp"] - claims["iat"] <= 600)

    async def _graphql(self, request: web.Request) -> web.Response:
        body = await request.json()
        document, variables = body["query"], body["variables"]
        page, batch = variables.get("first", 0), len(variables.get("ids", ()))
        if page > self.largest_page or batch > self.largest_batch:
            return web.Response(status=502, text="<html>Bad Gateway</html>")
        if "read:org" in self.hidden and "combinedSlug" in document:
            error = {"type": "INSUFFICIENT_SCOPES", "message": "The field requires ['read:org']."}
            return web.json_response({"errors": [error]})
        return web.json_response(execute(document, variables, self._world.root()))

    def _repo(self, request: web.Request) -> Json:
        repo = self._world.repo("{owner}/{name}".format_map(request.match_info))
        if repo is None:
            raise web.HTTPNotFound(text='{"message": "Not Found"}')
        return repo

    async def _files(self, request: web.Request) -> web.Response:
        number = int(request.match_info["number"])
        [pull] = [pull for pull in self._repo(request)["pull_requests"] if pull["number"] == number]
        return web.json_response([*map(rest_file, _page(request, pull.get("files", [])[:3000]))])

    async def _compare(self, request: web.Request) -> web.Response:
        if request.match_info["range"] in self.comparisons:
            return web.json_response(self.comparisons[request.match_info["range"]])
        older, newer = request.match_info["range"].split("...")
        for pull in self._repo(request)["pull_requests"]:
            if head_sha(pull) == newer and older in pull.get("changes_since", {}):
                return web.json_response(comparison(pull["changes_since"][older]))
        return _error(404, "Not Found")

    async def _runs(self, request: web.Request) -> web.Response:
        if "actions" in self.hidden:
            return _refusal("actions=read")
        sha = request.query["head_sha"]
        jobs = self._world.jobs(sha, self._world.commits(self._repo(request)).get(sha))
        runs = {job.run_id: job.rest_run() for job in jobs if job.on_actions}
        return web.json_response({"workflow_runs": _page(request, list(runs.values()))})

    async def _jobs(self, request: web.Request) -> web.Response:
        commits = self._world.commits(self._repo(request))
        jobs = [job for commit in commits.items() for job in self._world.jobs(*commit)]
        run = [
            job for job in jobs if job.on_actions and job.run_id == int(request.match_info["id"])
        ]
        return web.json_response({"jobs": [job.rest_job() for job in _page(request, run)]})

    async def _statuses(self, request: web.Request) -> web.Response:
        if "statuses" in self.hidden:
            return _refusal("statuses=read")
        sha = request.match_info["sha"]
        jobs = self._world.jobs(sha, self._world.commits(self._repo(request)).get(sha))
        statuses = [job.rest_status() for job in jobs if job.check.get("status")]
        # GitHub says "pending" when there are none, whatever Actions did.
        return web.json_response({"state": "pending", "statuses": _page(request, statuses)})

    async def _log_link(self, request: web.Request) -> web.Response:
        if "actions" in self.hidden:
            return _refusal("actions=read")
        job_id = request.match_info["id"]
        for commit in self._world.commits(self._repo(request)).items():
            for job in self._world.jobs(*commit):
                if str(job.id) == job_id and job.check.get("log"):
                    self._logs[job_id] = job.check["log"].encode()
                    link = f"{self._log_host}/{job_id}?sig=short-lived"
                    return web.Response(status=302, headers={"Location": link})
        return _error(404, "Not Found")

    async def _log(self, request: web.Request) -> web.StreamResponse:
        self.log_host_calls.append(_call(request))
        log = self._logs[request.match_info["id"]]
        response = web.StreamResponse(headers={"Content-Length": str(len(log))})
        await response.prepare(request)
        await response.write(log[:-1] if self.logs_break_off else log)
        response.force_close()
        return response

    async def _installation(self, request: web.Request) -> web.Response:
        owner = self._repo(request)["name"].partition("/")[0]
        return web.json_response({"id": sum(owner.encode())})

    async def _grant(self, request: web.Request) -> web.Response:
        token = f"ghs_{request.match_info['id']}_{next(self._serials)}"
        self.app_tokens.append(token)
        expiry = (datetime.now(UTC) + self.app_token_lifetime).isoformat()
        return web.json_response({"token": token, "expires_at": expiry}, status=201)


def comparison(files: list[Json], status: str = "ahead", merged: bool = False) -> Json:
    return {
        "status": status,
        "total_commits": 1,
        "commits": [{"parents": [{"sha": "a"}, {"sha": "b"}] if merged else [{"sha": "a"}]}],
        "files": [rest_file(file) for file in files[:300]],
    }


def _call(request: web.Request) -> Call:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return Call(request.method, request.path, token or None)


def _page(request: web.Request, items: list[Any]) -> list[Any]:
    size = min(int(request.query.get("per_page", 30)), 100)
    start = (int(request.query.get("page", 1)) - 1) * size
    return items[start : start + size]


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"message": message}, status=status)


def _refusal(permission: str) -> web.Response:
    response = _error(403, "Resource not accessible by personal access token")
    response.headers["X-Accepted-GitHub-Permissions"] = permission
    return response
