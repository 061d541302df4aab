"""`pulley trace` and `pulley forget`: what is stored of one thread."""

from bot.errors import SetupError, one_line
from bot.settings import Settings
from bot.store import open_store
from bot.threads import thread_key
from graphs.memory import stored_thread


async def trace(settings: Settings, typed: str) -> int:
    async with open_store(settings.database_url, settings.data_dir) as store:
        thread = await stored_thread(store.saver, thread_key(typed))
    if thread is None:
        raise _unknown(typed)
    print(">", one_line([thread.after.first_question, *thread.after.later_questions][-1]))
    for step in thread.trace:
        print(f"{step.seconds:7.3f} s  {step.node:<7}{one_line(step.did)}: {one_line(step.got)}")
    return 0


async def forget(settings: Settings, typed: str) -> int:
    async with open_store(settings.database_url, settings.data_dir) as store:
        if not await store.forget(thread_key(typed)):
            raise _unknown(typed)
    print("The thread is forgotten. Its messages in Slack are untouched.")
    return 0


def _unknown(typed: str) -> SetupError:
    return SetupError(
        f"No thread {typed!r} is stored: give a link to a Slack message, or a thread's name."
    )
