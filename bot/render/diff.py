"""A diff: its files, the lines that matter, and how much went unread."""

from bot.render.document import (
    Line,
    Paragraph,
    clipped,
    code,
    counted,
    joined,
    line,
    some,
    verbatim,
)
from bot.render.overview import description
from bot.render.status import Page
from tools.domain import FileChange
from tools.findings import DiffReport, Since
from tools.hunks import by_importance, is_generated
from tools.words import stems

_SINCE = {
    "changed": "Since {review}:",
    "unchanged": "Nothing has changed since {review}.",
    "rewritten": "A force-push replaced the commit of {review}, so I cannot compare. In all:",
    "commit_unknown": "The forge does not say which commit {review} was of. In all:",
    "unreviewed": "{reviewer} has not reviewed it, so there is nothing to compare with. In all:",
}


def diff_report(report: DiffReport, page: Page) -> Paragraph:
    paragraph: Paragraph = []
    if report.since:
        paragraph.append(_since(report.since, page))
        if report.since.state == "unchanged":
            return paragraph
    if report.view == "summary":
        paragraph += description(report.pull_request, page)
    paragraph += _files(report, page)
    excerpt = report.excerpt
    whole = not excerpt.unread_lines and not excerpt.unread_files
    is_tiny = whole and sum(len(hunk.changed) for hunk in excerpt.hunks) <= 4
    if report.view != "files" or is_tiny:
        paragraph += _lines(report, page)
    if report.view != "files" and not whole:
        lines = excerpt.unread_lines and counted(excerpt.unread_lines, "changed line")
        files = excerpt.unread_files and f"{counted(excerpt.unread_files, 'file')} not at all"
        paragraph.append(line("Not read: ", joined("; ", lines or None, files or None), "."))
    return paragraph


def shared_files(reports: list[DiffReport], page: Page) -> Paragraph:
    """Asked about side by side, pull requests are usually being compared."""
    paths = set.intersection(*({file.path for file in report.diff.files} for report in reports))
    names = some([code(clipped(path, 100)) for path in sorted(paths)], page.detail.files)
    return [line("Changed by each: ", names)] if paths else []


def _since(since: Since, page: Page) -> Line:
    when = page.ago(since.review.submitted_at) if since.review else ""
    review = f"{since.reviewer}'s review {when}"
    return line(_SINCE[since.state].format(review=review, reviewer=since.reviewer))


def _files(report: DiffReport, page: Page) -> Paragraph:
    diff, pr = report.diff, report.pull_request
    if not diff.total_files:
        return [line("It changes no files.")]
    if report.since and report.since.state == "changed":
        added = sum(file.additions for file in diff.files)
        deleted = sum(file.deletions for file in diff.files)
    else:
        added, deleted = pr.additions, pr.deletions
    most = page.detail.files * (2 if report.view == "files" else 1)
    wanted = stems(report.question)
    # A file that the question asks about must not be the one that is cut.
    files = sorted(by_importance(diff.files), key=lambda file: -len(wanted & stems(file.path)))
    paragraph: Paragraph = [line(f"{counted(diff.total_files, 'file')}, +{added:,} −{deleted:,}:")]
    paragraph += [_file(file) for file in files[:most]]
    if (rest := diff.total_files - len(files[:most])) > 0:
        unlisted = diff.total_files - len(files)
        limit = f", of which the forge does not list {unlisted:,}" if unlisted else ""
        paragraph.append(line(f"• and {rest:,} more{limit}"))
    return paragraph


def _file(file: FileChange) -> Line:
    has_lines = bool(file.additions or file.deletions)
    name = line(code(clipped(file.path, 120)))
    if file.previous_path:
        name = line(code(clipped(file.previous_path, 120)), " → ", name)
    notes = [
        {"added": "new", "removed": "deleted", "renamed": "renamed"}.get(file.status),
        f"+{file.additions:,} −{file.deletions:,}" if has_lines else None,
        "generated" if is_generated(file) else None,
        "patch withheld by the forge" if has_lines and not file.patch else None,
        "binary or no text to show" if not has_lines and file.status != "renamed" else None,
    ]
    return line("• ", name, " ", joined(", ", *notes))


def _lines(report: DiffReport, page: Page) -> Paragraph:
    room = page.detail.diff_lines // (1 if report.view == "code" else 2)
    wanted = stems(report.question if report.view == "code" else report.pull_request.title)
    paragraph: Paragraph = []
    for hunk in report.excerpt.hunks:
        if room < 2:
            break
        lines = hunk.around(wanted, room)
        room -= len(lines) + 1
        if report.diff.total_files > 1:
            paragraph.append(line("In ", code(clipped(hunk.path, 120)), ":"))
        paragraph.append(verbatim(lines, page.detail.line_chars))
    return paragraph
