"""The SQL that deletes threads."""

from datetime import timedelta

from bot.store.connections import Pool

# One statement each, so that a thread is never left half there.
DELETE_QUESTIONS = """
    WITH questions AS (DELETE FROM inbox WHERE thread = %s RETURNING lane),
    jobs AS (
        DELETE FROM procrastinate_jobs
        WHERE status = 'todo' AND lock IN (SELECT lane FROM questions)
    )
    SELECT FROM questions
"""
DELETE_MEMORY = """
    WITH blobs AS (DELETE FROM checkpoint_blobs WHERE thread_id = %(thread)s)
    DELETE FROM checkpoints WHERE thread_id = %(thread)s
"""
IDLE = """
    SELECT thread_id FROM checkpoints WHERE %(only)s::text IS NULL OR thread_id = %(only)s
    GROUP BY thread_id HAVING max((checkpoint ->> 'ts')::timestamptz) < now() - %(age)s
"""


async def delete_questions(pool: Pool, thread: str) -> bool:
    async with pool.connection() as connection:
        return (await connection.execute(DELETE_QUESTIONS, [thread])).rowcount > 0


async def delete_memory(pool: Pool, thread: str) -> bool:
    async with pool.connection() as connection:
        return (await connection.execute(DELETE_MEMORY, {"thread": thread})).rowcount > 0


async def idle_threads(pool: Pool, age: timedelta, only: str | None = None) -> list[str]:
    async with pool.connection() as connection:
        found = await connection.execute(IDLE, {"age": age, "only": only})
        return [row["thread_id"] async for row in found]
