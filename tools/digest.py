"""The digest: what waits on whom, with bots' pull requests as a count."""

from dataclasses import replace

from tools.filters import Condition, Filter
from tools.findings import Digest, Row
from tools.queue import Queue, QueueQuery

_BY_PEOPLE = Filter((Condition("move_of", ("anyone",)), Condition("author", ("bots",), True)))
_BY_BOTS = Filter((Condition("author", ("bots",)),))


async def digest(queue: Queue) -> Digest:
    waiting = await queue.listing(QueueQuery(queue.at_home(_BY_PEOPLE)))
    by_bots = await queue.listing(QueueQuery(queue.at_home(_BY_BOTS), count_only=True))
    groups = [*dict.fromkeys(map(first_to_act, waiting.rows))]
    rows = sorted(waiting.rows, key=lambda row: groups.index(first_to_act(row)))
    return replace(Digest(**vars(waiting)), rows=tuple(rows), by_bots=by_bots.total)


def first_to_act(row: Row) -> tuple[str, ...]:
    """The author if they have a move, else the reviewers: so each row is in one group."""
    authors = [move.who for move in row.moves if move.kind != "review"]
    return tuple(authors[:1] or sorted(move.who for move in row.moves))
