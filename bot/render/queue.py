"""Lists and counts, each headed by the filter that was applied."""

from itertools import groupby

from bot.render.document import (
    Line,
    Paragraph,
    bold,
    clipped,
    code,
    counted,
    joined,
    line,
    some,
)
from bot.render.moves import next_moves
from bot.render.status import Page
from tools.criteria import CRITERIA
from tools.digest import first_to_act
from tools.filters import AMONG, Condition, Filter
from tools.findings import Digest, Listing, Row
from tools.forges import RECENTLY_ENDED
from tools.queue import ENDED


def listing(found: Listing, page: Page) -> Paragraph:
    paragraph: Paragraph = [_heading(found, page)]
    if found.per:
        tally = [f"{name} {count}" for name, count in found.tally]
        paragraph.append(line(f"Per {found.per}: ", some([*tally], 30) if tally else "none"))
    elif found.count_only and found.rows:
        rest = f" and {found.remaining:,} more" if found.remaining else ""
        links = (page.link(row.pull_request) for row in found.rows)
        paragraph.append(line(joined(", ", *links), rest))
    else:
        for row in found.rows:
            paragraph += _row(row, found.filter, page)
    return [*paragraph, *_left_out(found, page)]


def digest(found: Digest, page: Page) -> Paragraph:
    repos = some([*sorted(found.filter.wanted("repo"))], 5)
    title = bold(f"Whose move it is: {counted(found.total, 'pull request')}")
    paragraph: Paragraph = [joined(" · ", title, repos)]
    for people, rows in groupby(found.rows, first_to_act):
        paragraph.append(line(bold(clipped(", ".join(people), 100))))
        paragraph += [element for row in rows for element in _row(row, found.filter, page)]
    if found.by_bots:
        paragraph.append(line(f"Also open: {counted(found.by_bots, 'pull request')} by bots."))
    return [*paragraph, *_left_out(found, page)]


def _left_out(found: Listing, page: Page) -> Paragraph:
    paragraph: Paragraph = []
    if found.is_paged and found.remaining:
        paragraph.append(line(f"{found.remaining:,} more. Say “more” to see them."))
    elif found.is_paged and found.earlier and not found.rows:
        paragraph.append(line("There are no more: you have seen them all."))
    if found.misses_older:
        paragraph.append(line(f"There may be more: I read only the last {RECENTLY_ENDED} to end."))
    if found.undecided:
        links_in_doubt = some([page.link(pr) for pr in found.undecided], 5)
        paragraph.append(line("The forge would not say whether these match: ", links_in_doubt))
    return paragraph


def _heading(found: Listing, page: Page) -> Line:
    applied = found.filter
    all_open = all(row.pull_request.state == "open" for row in found.rows)
    if applied.wanted("state") & ENDED:
        noun = "recent pull request"
    else:
        noun = "open pull request" if all_open and not applied.wanted(AMONG) else "pull request"
    count = counted(found.total, noun) if found.total else f"No {noun}s"
    order = applied.order and (f"the {applied.order}" if applied.top else f"{applied.order} first")
    if applied.wanted("move_of") and found.is_paged and found.total and not order:
        order = "the longest wait" if applied.top else "longest wait first"
    return joined(" · ", bold(count), *(_phrase(c, page) for c in applied.conditions), order)


def _phrase(condition: Condition, page: Page) -> str:
    if condition.key == AMONG:
        return "of those above"
    criterion = CRITERIA[condition.key]
    values = " or ".join(clipped(value, 80) for value in condition.values)
    phrases = criterion.own_phrases.get(values) or (criterion.phrase, criterion.negated or "")
    return phrases[condition.negated].format(values, zone=page.now.tzname())


def _row(row: Row, applied: Filter, page: Page) -> Paragraph:
    pr = row.pull_request
    keys = {condition.key for condition in applied.conditions}
    # A row shows the figure that it was chosen or ordered by.
    figure = None
    if applied.order in ("smallest", "biggest") or keys & {"under_lines", "over_lines"}:
        figure = f"+{pr.additions:,} −{pr.deletions:,}"
    elif applied.order in ("oldest", "newest") or keys & {"opened_within", "older_than"}:
        figure = f"opened {page.ago(pr.created_at)}"
    elif (
        applied.order or keys & {"updated_within", "idle_for"} or "stale" in applied.wanted("state")
    ):
        figure = f"updated {page.ago(pr.updated_at)}"
    status = page.status(pr, as_heading=False, with_reviews=not row.moves)
    lines: Paragraph = [line("• ", joined(" · ", status, figure))]
    if row.moves:
        lines.append(line("    ↳ ", next_moves(row.moves, page)))
    if row.failed_check:
        cause = clipped(row.cause, page.detail.line_chars)
        why = code(cause) if cause else "no cause found"
        lines.append(line(f"    ↳ {clipped(row.failed_check, 40)}: ", why))
    return lines
