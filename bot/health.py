"""The HTTP port: liveness, readiness, metrics, and whatever else must be served beside them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from bot import metrics
from bot.errors import SetupError

Check = Callable[[], Awaitable[bool]]

CHECK_SECONDS = 2


def health_routes(checks: Mapping[str, Check]) -> list[web.RouteDef]:
    async def run_checks() -> dict[str, bool]:
        results = {name: await _passes(check) for name, check in checks.items()}
        for name, passed in results.items():
            metrics.READY.labels(name).set(passed)
        return results

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        results = await run_checks()
        return web.json_response(results, status=200 if all(results.values()) else 503)

    async def measured(_: web.Request) -> web.Response:
        await run_checks()
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=generate_latest(), headers=headers)

    return [web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", measured)]


async def _passes(check: Check) -> bool:
    # Not a timeout around it: cancelling a query waits for a database that may not answer.
    running = asyncio.ensure_future(check())
    done, _ = await asyncio.wait([running], timeout=CHECK_SECONDS)
    running.cancel()
    return bool(done) and running.result()


@asynccontextmanager
async def serve_http(host: str, port: int, routes: Iterable[web.RouteDef]) -> AsyncIterator[None]:
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=CHECK_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            cause = str(error).rpartition(": ")[2]
            raise SetupError(
                f"Cannot listen on {host}:{port} ({cause}): set another PULLEY_PORT or PULLEY_HOST."
            ) from None
        yield
    finally:
        await runner.cleanup()
