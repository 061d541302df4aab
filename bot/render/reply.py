"""A whole answer, in as much detail as a chat message has room for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from bot.render.ci import ci_report
from bot.render.diff import diff_report, shared_files
from bot.render.document import (
    Line,
    Paragraph,
    Span,
    bold,
    clipped,
    joined,
    length,
    line,
    some,
    with_code,
)
from bot.render.markup import fits
from bot.render.overview import description, overview
from bot.render.queue import digest, listing
from bot.render.status import Detail, Page
from graphs.answers import Answer, Finding, Notice, Recall, Refusal, subjects
from tools.domain import PullRequest
from tools.findings import CiReport, DiffReport, Digest, Listing, Overview, Report

EXAMPLES = (
    "what needs my attention?",
    "which PRs are failing, and why?",
    "what's ready to merge?",
)

READING = "The model's reading"

REPLY_CHARS = 1200
CHARS_PER_PULL_REQUEST = 200
MOST_CHARS = 8000
PROSE_CHARS = 300

DETAILS = (
    Detail(log_lines=10, diff_lines=20, line_chars=140, files=8, causes=3, title_chars=100),
    Detail(log_lines=10, diff_lines=12, line_chars=120, files=6, causes=2, title_chars=100),
    Detail(log_lines=6, diff_lines=9, line_chars=110, files=5, causes=2, title_chars=80),
    Detail(log_lines=3, diff_lines=6, line_chars=100, files=3, causes=2, title_chars=70),
    Detail(log_lines=2, diff_lines=3, line_chars=80, files=3, causes=1, title_chars=50),
    Detail(log_lines=1, diff_lines=0, line_chars=60, files=2, causes=1, title_chars=35),
)


@dataclass(frozen=True)
class Composed:
    answer: Answer
    paragraphs: list[Paragraph]
    page: Page

    @property
    def footer(self) -> Paragraph:
        """Empty where the drafter planned and nothing was written: no model worked on it."""
        return [line(f"Model: {', '.join(self.answer.models)}")] if self.answer.models else []


def compose(answer: Answer, now: datetime, repos: Sequence[str] = ()) -> Composed:
    """The facts come out the same with and without prose, so an update only adds to them."""
    about = {pr.ref for finding in answer.findings for pr in subjects(finding)}
    room = min(REPLY_CHARS + CHARS_PER_PULL_REQUEST * len(about), MOST_CHARS)
    room -= PROSE_CHARS * answer.awaiting_prose
    pages = [Page(now, repos, detail) for detail in DETAILS]
    facts = ((page, _paragraphs(answer.findings, {}, page)) for page in pages)
    fitting = (page for page, told in facts if length(told) <= room and fits(told))
    prose = {position: each.text for position, each in answer.prose.items()}
    page = next(fitting, pages[-1])
    return Composed(answer, _paragraphs(answer.findings, prose, page), page)


def readings(composed: Composed) -> Paragraph:
    """The prose alone, for an edge that has shown the facts and cannot update them."""
    answer = composed.answer
    names = {at: composed.page.name(subjects(answer.findings[at])[0].ref) for at in answer.prose}
    return [
        line(bold(f"{READING} of {names[position]}:"), " ", with_code(prose.text))
        for position, prose in answer.prose.items()
        if prose.text
    ]


def _paragraphs(
    findings: tuple[Finding, ...], prose: dict[int, str], page: Page
) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    by_pull_request: dict[object, Paragraph] = {}
    for position, finding in enumerate(findings):
        if not isinstance(finding, Report):
            paragraphs.append(_standalone(finding, page))
            continue
        # Whichever sides of a pull request were asked about, they share one status line.
        ref = finding.pull_request.ref
        if ref not in by_pull_request:
            by_pull_request[ref] = [page.status(finding.pull_request)]
            paragraphs.append(by_pull_request[ref])
        paragraph = by_pull_request[ref]
        said = description(finding.pull_request, page)
        paragraph += [e for e in _report(finding, page) if not (e in said and e in paragraph)]
        if words := prose.get(position):
            paragraph.append(line(bold(f"{READING}:"), " ", with_code(words)))
    diffs = {f.pull_request.ref: f for f in findings if isinstance(f, DiffReport)}
    if len(diffs) > 1 and (shared := shared_files([*diffs.values()], page)):
        paragraphs.append(shared)
    return paragraphs


def _report(report: Report, page: Page) -> Paragraph:
    match report:
        case Overview():
            return overview(report, page)
        case CiReport():
            return ci_report(report, page)
        case DiffReport():
            return diff_report(report, page)


def _standalone(finding: Listing | Notice | Refusal | Recall, page: Page) -> Paragraph:
    match finding:
        case Digest():
            return digest(finding, page)
        case Listing():
            return listing(finding, page)
        case Notice():
            examples = [line("Try ", joined(", ", *(f"“{text}”" for text in EXAMPLES)))]
            choices = (_choice(pr, page) for pr in (finding.choice.among if finding.choice else ()))
            return [line(clipped(finding.text, 500)), *choices, *(examples * finding.with_examples)]
        case Refusal():
            links = [page.link(pr) for pr in finding.pull_requests]
            links = links or [Span(repo.name, url=repo.url) for repo in finding.repositories]
            return [line("I only read, so I can't do that. You can, on ", some([*links], 10), ".")]
        case Recall():
            return _recall(finding, page)


def _choice(pr: PullRequest, page: Page) -> Line:
    named = joined(" ", page.link(pr), clipped(pr.title, page.detail.title_chars))
    return line("• ", joined(" · ", named, pr.author, pr.state))


def _recall(recall: Recall, page: Page) -> Paragraph:
    most = 2 * page.detail.line_chars
    paragraph: Paragraph = [line(f"The first question here was “{clipped(recall.first, most)}”")]
    if recall.latest:
        latest = (f"“{clipped(question, most // 2)}”" for question in recall.latest)
        paragraph.append(line("Most recently: ", joined(", then ", *latest)))
    return [*paragraph, *(line("We were on ", page.status(pr)) for pr in recall.focus)]
