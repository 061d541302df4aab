"""The job queue. Each question brings one job, which replies to whatever is next in its lane."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job

from bot import metrics
from bot.slack.cancellation import being_cancelled, race
from bot.slack.pace import Pace
from bot.store.connections import Connection, Pool
from bot.store.store import REPLY_LOCK

logger = logging.getLogger(__name__)

Respond = Callable[[str, bool], Awaitable[None]]
"""Takes a lane, and whether its job is in the slow queue."""

CONCURRENCY = 5
MOST_WAITING_FOR_MODEL = 3
_SLOW = "slow answers"
# A running job holds its lane's lock, which goes with the connection however the worker ends.
# Heartbeats say less: procrastinate's can stop for good in an outage while its worker lives on.
# One statement, so that two replicas cannot both requeue a job.
REQUEUE_LOST = """
    UPDATE procrastinate_jobs AS job SET status = 'todo'
    WHERE status = 'doing' AND CASE
        WHEN (SELECT max(at) FROM procrastinate_events WHERE job_id = job.id) < now() - %(stalled)s
        THEN pg_try_advisory_xact_lock(hashtextextended(%(prefix)s || lock, 0))
    END
"""


class Postponed(Exception):
    """Moves the job to the slow queue. It keeps its place in its lane."""

    def __init__(self, *, has_shown_nothing: bool) -> None:
        self.priority = int(has_shown_nothing)


@dataclass(frozen=True)
class _KeepTrying(procrastinate.BaseRetryStrategy):
    """When to give up is for the job to decide, as it must first apologise."""

    pace: Pace

    def get_retry_decision(
        self, *, exception: BaseException, job: Job
    ) -> procrastinate.RetryDecision:
        if isinstance(exception, Postponed):
            return procrastinate.RetryDecision(queue=_SLOW, priority=exception.priority)
        delay = timedelta(seconds=self.pace.backoff(job.attempts))
        return procrastinate.RetryDecision(retry_at=datetime.now(UTC) + delay)


class Jobs:
    def __init__(self, pool: Pool, pace: Pace) -> None:
        self._pool = pool
        self._pace = pace
        self._running = 0
        self._app = procrastinate.App(connector=procrastinate.PsycopgConnector())

        @self._app.task(name="respond", retry=_KeepTrying(pace), pass_context=True)
        async def task(context: procrastinate.JobContext) -> None:
            respond, job = context.additional_context["respond"], context.job
            self._running += 1
            try:
                await respond(job.lock, job.queue == _SLOW)
            finally:
                self._running -= 1

        self._task = task

    async def open(self) -> None:
        """There is no closing: the pool is borrowed."""
        await self._app.open_async(self._pool)

    async def enqueue(self, connection: Connection, lane: str, is_refusal: bool) -> None:
        queue = "refusals" if is_refusal else "answers"
        await self._task.configure(connection=connection, lock=lane, queue=queue).defer_async()

    async def work_on_answers(self, respond: Respond) -> None:
        poll = self._pace.poll
        await race(
            self._work("answers", respond, CONCURRENCY, poll), self._work(_SLOW, respond, 1, poll)
        )

    async def work_on_refusals(self, respond: Respond) -> None:
        await self._work("refusals", respond, 1, self._pace.heartbeat)

    async def _work(self, queue: str, respond: Respond, concurrency: int, poll: float) -> None:
        """Runs jobs until cancelled, and then gives the running ones their grace."""
        while True:
            try:
                worker = self._app.run_worker_async(
                    queues=[queue],
                    additional_context={"respond": respond},
                    concurrency=concurrency,
                    fetch_job_polling_interval=poll,
                    stalled_worker_timeout=timedelta(days=7).total_seconds(),  # only tidies up
                    shutdown_graceful_timeout=self._pace.grace,
                    delete_jobs="always",
                    install_signal_handlers=False,
                )
                await self._until_cancelled(asyncio.create_task(worker))
            except (ConnectorException, psycopg.Error) as error:
                logger.warning("The worker lost the database: %s", error.__cause__ or error)
            if being_cancelled():
                return
            await asyncio.sleep(self._pace.first_retry)

    async def _until_cancelled(self, worker: asyncio.Task[None]) -> None:
        """Python 3.11 can lose a cancellation that comes as the pool hands over a connection."""
        try:
            await asyncio.shield(worker)
        except asyncio.CancelledError:
            worker.cancel()
            while not (await asyncio.wait([worker], timeout=1))[0]:
                if not self._running:  # A second one would cut the grace short.
                    worker.cancel()
            await worker

    async def requeue_lost(self) -> None:
        """Without this, a killed worker's job would block its thread for good."""
        parameters = {"stalled": timedelta(seconds=self._pace.stalled), "prefix": REPLY_LOCK}
        async with self._pool.connection() as connection:
            requeued = await connection.execute(REQUEUE_LOST, parameters)
        if requeued.rowcount:
            metrics.TAKEOVERS.inc(requeued.rowcount)
            logger.warning("Took over %d unfinished question(s)", requeued.rowcount)
