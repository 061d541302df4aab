"""Puts a thread into the saver's tables, and sees which threads are there."""

from datetime import UTC, datetime, timedelta

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import empty_checkpoint

from bot.store import Store


async def remember(store: Store, thread: str, days_ago: float = 0) -> None:
    checkpoint = empty_checkpoint()
    checkpoint["ts"] = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    checkpoint["channel_values"] = {"questions": ["hi"]}
    checkpoint["channel_versions"] = {"questions": "1"}
    config = RunnableConfig(configurable={"thread_id": thread, "checkpoint_ns": ""})
    await store.saver.aput(config, checkpoint, {}, {"questions": "1"})


async def remembered(store: Store) -> set[str]:
    async with store.pool.connection() as connection:
        found = await connection.execute(
            "SELECT thread_id FROM checkpoints UNION SELECT thread_id FROM checkpoint_blobs"
        )
        return {row["thread_id"] async for row in found}
