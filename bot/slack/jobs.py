"""The job queue: one job per question, and each thread's jobs one at a time, in order."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job

from bot.slack.cancellation import being_cancelled
from bot.slack.inbox import Message
from bot.slack.pace import Pace
from bot.store.connections import Connection, Pool

logger = logging.getLogger(__name__)

CONCURRENCY = 4
# One statement, so that two replicas cannot both requeue a job. A job is lost when its worker is
# silent, or when it has outlasted any attempt: then the worker failed to record its end.
REQUEUE_LOST = """
    UPDATE procrastinate_jobs AS job SET status = 'todo', attempts = attempts + 1
    WHERE status = 'doing' AND (
        NOT EXISTS (
            SELECT FROM procrastinate_workers
            WHERE id = job.worker_id AND last_heartbeat > now() - %(silence)s
        )
        OR (SELECT max(at) FROM procrastinate_events WHERE job_id = job.id) < now() - %(overdue)s
    )
"""


@dataclass(frozen=True)
class _KeepTrying(procrastinate.BaseRetryStrategy):
    """When to give up is for the job to decide, as it must first apologise."""

    pace: Pace

    def get_retry_decision(
        self, *, exception: BaseException, job: Job
    ) -> procrastinate.RetryDecision:
        delay = timedelta(seconds=self.pace.backoff(job.attempts))
        return procrastinate.RetryDecision(retry_at=datetime.now(UTC) + delay)


class Jobs:
    def __init__(self, pool: Pool, respond: Callable[[str], Awaitable[None]], pace: Pace) -> None:
        self._pool = pool
        self._pace = pace
        self._app = procrastinate.App(connector=procrastinate.PsycopgConnector())

        @self._app.task(name="respond", retry=_KeepTrying(pace))
        async def task(message_id: str) -> None:
            await respond(message_id)

        self._task = task

    async def open(self) -> None:
        """There is no closing: the pool is borrowed."""
        await self._app.open_async(self._pool)

    async def enqueue(self, connection: Connection, message: Message) -> None:
        job = self._task.configure(connection=connection, lock=message.thread)
        await job.defer_async(message_id=message.id)

    async def work(self) -> None:
        """Runs jobs until cancelled, and then gives the running ones their grace."""
        while not being_cancelled():
            try:
                await self._app.run_worker_async(
                    concurrency=CONCURRENCY,
                    fetch_job_polling_interval=self._pace.poll,
                    update_heartbeat_interval=self._pace.heartbeat,
                    stalled_worker_timeout=self._pace.stalled,
                    shutdown_graceful_timeout=self._pace.grace,
                    delete_jobs="always",
                    install_signal_handlers=False,
                )
            except (ConnectorException, psycopg.Error) as error:
                logger.warning("The worker lost the database: %s", error.__cause__ or error)
            # A worker also ends by itself, when its heartbeat fails.
            await asyncio.sleep(self._pace.first_retry)

    async def requeue_lost(self) -> None:
        """Without this, a killed worker's job would block its thread for good."""
        limits = {
            "silence": timedelta(seconds=self._pace.stalled),
            "overdue": timedelta(seconds=self._pace.attempt + self._pace.stalled),
        }
        async with self._pool.connection() as connection:
            requeued = await connection.execute(REQUEUE_LOST, limits)
        if requeued.rowcount:
            logger.warning("Took over %d unfinished question(s)", requeued.rowcount)
