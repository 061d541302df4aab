"""A CI result: the checks, the lines that explain each failure, and whose fault it is."""

from collections.abc import Sequence

from bot.render.document import (
    Line,
    Paragraph,
    Span,
    Verbatim,
    bold,
    clipped,
    code,
    counted,
    joined,
    line,
    some,
    verbatim,
)
from bot.render.status import Page
from tools.domain import Check, PullRequest
from tools.findings import Cause, CiReport
from tools.logs import Kind
from tools.markdown import plain
from tools.words import stems

_KINDS: dict[Kind, str] = {
    "test": ": a test fails",
    "compile": ": a compiler or type error",
    "lint": ": a linter objects",
    "dependency": ": a dependency problem",
    "timeout": ": it timed out",
    "memory": ": it ran out of memory",
    "runner": ": runner or network trouble",
    "unknown": "",
}


def ci_report(report: CiReport, page: Page) -> Paragraph:
    pr = report.pull_request
    if report.unreadable:
        return [line(report.unreadable)]
    if pr.ci == "none":
        return [line("No checks have run on its latest commit.")]
    shown, hidden = report.causes[: page.detail.causes], report.causes[page.detail.causes :]
    paragraph: Paragraph = []
    for cause in shown:
        paragraph += [*_cause(cause, page), *_fault(cause, pr, page)]
    if unexplained := [*(check for cause in hidden for check in cause.checks), *report.unread]:
        paragraph.append(line("Also failed: ", _names(unexplained)))
    return [*paragraph, *_other_checks(report)]


def _cause(cause: Cause, page: Page) -> Paragraph:
    failure, detail = cause.failure, page.detail
    optional = " (not required)" * all(check.required is False for check in cause.checks)
    kind = _KINDS[failure.kind] if failure else ""
    paragraph: Paragraph = [line(_names(cause.checks), f" failed{optional}{kind}.")]
    if failure and failure.lines:
        best = sorted(failure.lines, key=lambda quoted: quoted.rank)[: detail.log_lines]
        quotes = [quoted.text for quoted in failure.lines if quoted in best]
        paragraph.append(verbatim(quotes, detail.line_chars + 60))
    else:
        if summary := clipped(plain(cause.checks[0].summary), 2 * detail.line_chars):
            paragraph.append(Verbatim((summary,)))
        paragraph.append(line(cause.no_log or "I found no cause in its log."))
    if failure and failure.partial:
        paragraph.append(line(f"The log is very long: I read {failure.partial}."))
    return paragraph


def _fault(cause: Cause, pr: PullRequest, page: Page) -> Paragraph:
    evidence, base = cause.evidence, code(clipped(pr.base, 60))
    clears = []
    if evidence.on_base == "same":
        clears.append(line("it fails the same way on ", base))
    if evidence.passed_on_this_commit:
        clears.append(line("it passed on another run of this commit"))
    if evidence.same_on:
        others = some([page.link(other) for other in evidence.same_on], 5)
        clears.append(line("the same failure is on ", others))
    points = evidence.changed_file and line(
        "the error names ", code(clipped(evidence.changed_file, 100)), ", which it changes"
    )
    aside = {
        "passes": line("the check passes on ", base),
        "different": line("the check fails on ", base, " too, but with another error"),
        "fails": line("the check also fails on ", base, ", though I could not compare the errors"),
    }.get(evidence.on_base)
    if clears:
        verdict = "The evidence points both ways" if points else "Probably not this change"
    else:
        verdict = "Probably this change" if points else "Whose fault is not known"
    reasons = joined("; ", *clears, points, aside)
    paragraph: Paragraph = [line(joined(": ", bold(verdict), reasons), ".")]
    if evidence.hunk and cause.failure and (points or not clears) and page.detail.diff_lines > 3:
        if not points:
            paragraph.append(
                line("The closest change is in ", code(clipped(evidence.hunk.path, 100)), ":")
            )
        lines = evidence.hunk.around(stems(cause.failure.headline), page.detail.diff_lines // 3)
        paragraph.append(verbatim(lines, page.detail.line_chars))
    return paragraph


def _other_checks(report: CiReport) -> Paragraph:
    def in_state(state: str) -> list[Check]:
        return [check for check in report.checks if check.state == state]

    passed = in_state("passed")
    flaky = [check for check in passed if check.failed_before]
    groups = [
        line(f"{state.capitalize()}: ", _names(checks))
        for state in ("running", "queued", "cancelled", "skipped")
        if (checks := in_state(state))
    ]
    summary = joined(
        " · ",
        *groups,
        f"{counted(len(passed), 'check')} passed" if passed else None,
        line("passed only on a re-run: ", _names(flaky)) if flaky else None,
        "some checks are hidden from me" if report.pull_request.ci == "unknown" else None,
    )
    return [summary] if summary.spans else []


def _names(checks: Sequence[Check]) -> Line:
    names = [(clipped(check.name, 50), check.url) for check in checks]
    return some([Span(name, url=url) if url else code(name) for name, url in names], 3)
