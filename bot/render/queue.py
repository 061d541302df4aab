"""Lists and counts, each headed by the filter that was applied."""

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
from bot.render.status import Page
from tools.filters import Condition, Filter, Key
from tools.findings import Listing, Row
from tools.forges import RECENTLY_ENDED
from tools.queue import ENDED

_PHRASES: dict[Key, tuple[str, str]] = {
    "author": ("by {}", "not by {}"),
    "reviewer": ("waiting for review from {}", "not waiting on {}"),
    "reviewed_by": ("reviewed by {}", "not reviewed by {}"),
    "approved_by": ("approved by {}", "not approved by {}"),
    "ci": ("CI {}", "CI not {}"),
    "state": ("{}", "not {}"),
    "label": ("labelled {}", "not labelled {}"),
    "path": ("touching {}", "not touching {}"),
    "about": ("about “{}”", "not about “{}”"),
    "repo": ("in {}", "not in {}"),
    "among": ("of those above", ""),
    "opened_within": ("opened {}", ""),
    "older_than": ("older than {}", ""),
    "updated_within": ("updated {}", ""),
    "idle_for": ("no update for {}", ""),
    "under_lines": ("under {} lines", ""),
    "over_lines": ("over {} lines", ""),
}
_ABSENCES: dict[tuple[Key, str], tuple[str, str]] = {
    ("reviewer", "nobody"): ("with no reviewer", "with a reviewer"),
    ("ci", "none"): ("without CI checks", "with CI checks"),
}
_STATES = {
    "mergeable": "ready to merge",
    "changes_requested": "with changes requested",
    "conflicts": "with conflicts",
}


def listing(found: Listing, page: Page) -> Paragraph:
    paragraph: Paragraph = [_heading(found)]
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
        if found.remaining:
            paragraph.append(line(f"{found.remaining:,} more. Say “more” to see them."))
        elif found.earlier and not found.rows:
            paragraph.append(line("There are no more: you have seen them all."))
    if found.misses_older:
        paragraph.append(line(f"There may be more: I read only the last {RECENTLY_ENDED} to end."))
    if found.undecided:
        links_in_doubt = some([page.link(pr) for pr in found.undecided], 5)
        paragraph.append(line("The forge would not say whether these match: ", links_in_doubt))
    return paragraph


def _heading(found: Listing) -> Line:
    applied = found.filter
    all_open = all(row.pull_request.state == "open" for row in found.rows)
    if applied.wanted("state") & ENDED:
        noun = "recent pull request"
    else:
        noun = "open pull request" if all_open and not applied.wanted("among") else "pull request"
    count = counted(found.total, noun) if found.total else f"No {noun}s"
    order = applied.order and (f"the {applied.order}" if applied.top else f"{applied.order} first")
    return joined(" · ", bold(count), *map(_phrase, applied.conditions), order)


def _phrase(condition: Condition) -> str:
    values = [clipped(value, 80) for value in condition.values]
    if condition.key == "state":
        values = [_STATES.get(value, value) for value in values]
    elif condition.key in ("opened_within", "updated_within"):
        named = {"today": "today (UTC)", "yesterday": "since yesterday (UTC)"}
        values = [named.get(value, f"in the last {value}") for value in values]
    elif len(values) == 1 and (phrases := _ABSENCES.get((condition.key, values[0]))):
        return phrases[condition.negated]
    return _PHRASES[condition.key][condition.negated].format(" or ".join(values))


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
    lines: Paragraph = [line("• ", joined(" · ", page.status(pr, as_heading=False), figure))]
    if row.failed_check:
        cause = clipped(row.cause, page.detail.line_chars)
        why = code(cause) if cause else "no cause found"
        lines.append(line(f"    ↳ {clipped(row.failed_check, 40)}: ", why))
    return lines
