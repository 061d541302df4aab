"""How a pull request is named, and its state in a line."""

from dataclasses import dataclass
from datetime import datetime

from bot.render.document import Line, Span, bold, clipped, joined, line, some
from tools.domain import CiState, PullRequest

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
    names_repos: bool
    """With several repositories in view, a number alone would be ambiguous."""
    detail: Detail

    def link(self, pr: PullRequest) -> Span:
        repo = pr.ref.repo.rpartition("/")[2] if self.names_repos else ""
        return Span(f"{repo}#{pr.ref.number}", url=pr.url)

    def status(self, pr: PullRequest, *, as_heading: bool = True) -> Line:
        title = clipped(pr.title, self.detail.title_chars)
        name = joined(" ", self.link(pr), bold(title) if as_heading and title else title)
        state = "draft" if pr.draft and pr.state == "open" else pr.state
        return joined(
            " · ",
            name,
            pr.author,
            state if as_heading or state != "open" else None,
            CI_WORDS[pr.ci],
            _review_state(pr),
            "conflicts" if pr.conflicts and pr.state == "open" else None,
        )

    def ago(self, moment: datetime) -> str:
        minutes = max(0, int((self.now - moment).total_seconds() // 60))
        if minutes < 60:
            return f"{minutes} min ago"
        return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // 1440} days ago"


def _review_state(pr: PullRequest) -> Line:
    approval = "approved by " if pr.approved or pr.objectors else "partly approved by "
    waiting = pr.requested_reviewers if pr.state == "open" and not pr.draft else ()
    groups = {
        "changes requested by ": pr.objectors,
        approval: pr.approvers,
        "waiting on ": waiting,
    }
    return joined("; ", *(line(words, some([*who], 3)) for words, who in groups.items() if who))
