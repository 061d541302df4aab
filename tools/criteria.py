"""Every filter: what it takes, how it is tested, and how a list's heading says it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from inspect import isawaitable

from tools.domain import PullRequest
from tools.filters import Condition
from tools.matching import Matcher, Verdict, includes, waits_for_review
from tools.slots import Slot, amount, period, person

EVERY_REPO = "all"


@dataclass(frozen=True)
class Criterion:
    slot: Slot
    test: Callable[[Matcher, PullRequest, str], Verdict | Awaitable[Verdict]]
    phrase: str
    negated: str | None = None
    """Only one that has this phrase can be negated, or given several values."""
    own_phrases: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For values that do not read well in the two above. `{zone}` is the time zone."""


def _days(verb: str) -> dict[str, tuple[str, str]]:
    return {
        "today": (f"{verb} today ({{zone}})", ""),
        "yesterday": (f"{verb} since yesterday ({{zone}})", ""),
    }


_STATES = ("draft", "approved", "changes_requested", "mergeable", "conflicts", "stale")

CRITERIA: dict[str, Criterion] = {
    "author": Criterion(
        person("Who opened it", "bots"),
        lambda _, pr, who: pr.by_bot if who == "bots" else pr.author == who,
        "by {}",
        "not by {}",
    ),
    "reviewer": Criterion(
        person("The person or team whose review it waits for", "anyone", "nobody"),
        lambda _, pr, who: waits_for_review(pr, who),
        "waiting for review from {}",
        "not waiting on {}",
        {"nobody": ("with no reviewer", "with a reviewer")},
    ),
    "reviewed_by": Criterion(
        person("Who has reviewed it", "anyone", "nobody"),
        lambda _, pr, who: includes([review.author for review in pr.peer_reviews], who),
        "reviewed by {}",
        "not reviewed by {}",
    ),
    "approved_by": Criterion(
        person("Who has approved it", "anyone", "nobody"),
        lambda _, pr, who: includes(pr.approvers, who),
        "approved by {}",
        "not approved by {}",
    ),
    "move_of": Criterion(
        person("Who must act next, as reviewer or author; anyone for all that is stuck", "anyone"),
        Matcher.waits_on,
        "{} to act",
        "not {}'s move",
        {"anyone": ("waiting for someone to act", "waiting on nobody")},
    ),
    "ci": Criterion(
        Slot("Its CI state", ("failed", "passed", "running", "cancelled", "none")),
        lambda _, pr, state: None if pr.ci == "unknown" else pr.ci == state,
        "CI {}",
        "CI not {}",
        {"none": ("without CI checks", "with CI checks")},
    ),
    "state": Criterion(
        Slot("mergeable is ready to merge", (*_STATES, "unreviewed", "merged", "closed")),
        Matcher.is_in_state,
        "{}",
        "not {}",
        {
            "mergeable": ("ready to merge", "not ready to merge"),
            "changes_requested": ("with changes requested", "without changes requested"),
            "conflicts": ("with conflicts", "without conflicts"),
        },
    ),
    "label": Criterion(
        Slot("A label", copies="words"),
        lambda _, pr, label: label in pr.labels,
        "labelled {}",
        "not labelled {}",
    ),
    "path": Criterion(
        Slot("A file, folder or glob that it changes", copies="word"),
        Matcher.touches,
        "touching {}",
        "not touching {}",
    ),
    "about": Criterion(
        Slot("A topic or branch, in a few telling words", copies="words"),
        lambda *_: True,  # A topic ranks pull requests against each other, so `Queue` applies it.
        "about “{}”",
        "not about “{}”",
    ),
    "repo": Criterion(
        Slot(f"A repository, or {EVERY_REPO}", (EVERY_REPO,), "word"),
        lambda _, pr, repo: pr.ref.repo == repo,
        "in {}",
        "not in {}",
    ),
    "opened_within": Criterion(
        period("Opened in the last"),
        lambda matcher, pr, span: pr.created_at >= matcher.start_of(span),
        "opened in the last {}",
        own_phrases=_days("opened"),
    ),
    "older_than": Criterion(
        period("Opened longer ago than"),
        lambda matcher, pr, span: pr.created_at < matcher.start_of(span),
        "older than {}",
    ),
    "updated_within": Criterion(
        period("Updated, merged or closed in the last"),
        lambda matcher, pr, span: pr.updated_at >= matcher.start_of(span),
        "updated in the last {}",
        own_phrases=_days("updated"),
    ),
    "idle_for": Criterion(
        period("Not updated for"),
        lambda matcher, pr, span: pr.updated_at <= matcher.start_of(span),
        "no update for {}",
    ),
    "under_lines": Criterion(
        amount("Fewer changed lines than this"),
        lambda _, pr, lines: pr.size < int(lines),
        "under {} lines",
    ),
    "over_lines": Criterion(
        amount("More changed lines than this"),
        lambda _, pr, lines: pr.size > int(lines),
        "over {} lines",
    ),
}
PERSON_KEYS = tuple(key for key, criterion in CRITERIA.items() if "me" in criterion.slot.fixed)


async def holds(condition: Condition, pr: PullRequest, matcher: Matcher) -> Verdict:
    """Leaves the negation to the caller."""
    verdicts = []
    for value in condition.values:
        verdict = CRITERIA[condition.key].test(matcher, pr, value)
        verdicts.append(await verdict if isawaitable(verdict) else verdict)
    return True if True in verdicts else None if None in verdicts else False
