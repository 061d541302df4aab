"""How a pull request is named, and its state in a line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from bot.render.document import Line, Span, bold, clipped, joined, line, some
from tools.domain import CiState, PullRequest, Ref

CI_WORDS: dict[CiState, str] = {
    "passed": "✅ CI passed",
    "failed": "❌ CI failed",
    "running": "⏳ CI running",
    "cancelled": "🚫 CI cancelled",
    "none": "no CI checks",
    "unknown": "❔ CI unknown",
}


@dataclass(frozen=True)
class Detail:
    """How much of each thing a reply has room for."""

    log_lines: int
    diff_lines: int
    line_chars: int
    files: int
    causes: int
    title_chars: int


@dataclass(frozen=True)
class Page:
    now: datetime
    repos: Sequence[str]
    """Those in view."""
    detail: Detail

    def name(self, ref: Ref) -> str:
        """With as much of the repository's name as tells it from the others."""
        if len(self.repos) < 2:
            return f"#{ref.number}"
        short = ref.repo.rpartition("/")[2]
        namesakes = sum(repo.casefold().endswith(f"/{short.casefold()}") for repo in self.repos)
        return str(ref) if namesakes > 1 else f"{short}#{ref.number}"

    def link(self, pr: PullRequest) -> Span:
        return Span(self.name(pr.ref), url=pr.url)

    def status(
        self, pr: PullRequest, *, as_heading: bool = True, with_reviews: bool = True
    ) -> Line:
        title = clipped(pr.title, self.detail.title_chars)
        name = joined(" ", self.link(pr), bold(title) if as_heading and title else title)
        state = "draft" if pr.draft and pr.state == "open" else pr.state
        return joined(
            " · ",
            name,
            pr.author,
            state if as_heading or state != "open" else None,
            CI_WORDS[pr.ci],
            _review_state(pr) if with_reviews else None,
            "conflicts" if pr.conflicts and pr.state == "open" else None,
        )

    def ago(self, moment: datetime) -> str:
        return f"{self.since(moment)} ago"

    def since(self, moment: datetime) -> str:
        minutes = max(0, int((self.now - moment).total_seconds() // 60))
        if minutes < 60:
            return f"{minutes} min"
        return f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // 1440} days"


def _review_state(pr: PullRequest) -> Line:
    approval = "approved by " if pr.approved or pr.objectors else "partly approved by "
    waiting = pr.requested_reviewers if pr.state == "open" and not pr.draft else ()
    groups = {
        "changes requested by ": pr.objectors,
        approval: pr.approvers,
        "waiting on ": waiting,
    }
    return joined("; ", *(line(words, some([*who], 3)) for words, who in groups.items() if who))
