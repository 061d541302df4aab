"""The questions that naturally come next. Each names its subject, so an old button still works."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.render.status import Page
from graphs.answers import Answer, Finding, choices, subjects
from tools.domain import PullRequest
from tools.findings import CiReport, DiffReport, Listing, Overview, Report

MOST_BUTTONS = 5
MOST_FAILURES = 3

QUESTIONS = {
    "pr": "Can {ref} be merged?",
    "ci": "How did CI go on {ref}?",
    "why": "Why did {ref} fail?",
    "files": "Which files does {ref} change?",
    "summary": "Summarise {ref}",
    "code": "In {ref}: {question}",
    "since_review": "What changed in {ref} since my review?",
    "more": "More after {ref}",
}


@dataclass(frozen=True)
class Button:
    label: str
    question: str


def buttons(answer: Answer, page: Page) -> list[Button]:
    return [*dict.fromkeys(_suggestions(answer.findings, page))][:MOST_BUTTONS]


def _suggestions(findings: tuple[Finding, ...], page: Page) -> Iterator[Button]:
    for choice in choices(findings):
        for pr in choice.among:
            yield _button(page.name(pr.ref), choice.look_up, pr, choice.question)
    lists = [each for each in findings if isinstance(each, Listing) and each.is_paged]
    for unfinished in [each for each in lists if each.remaining][-1:]:
        yield _button("More", "more", unfinished.rows[-1].pull_request)
    reports = [finding for finding in findings if isinstance(finding, Report)]
    shown = {pr.ref: pr for finding in (*lists, *reports) for pr in subjects(finding)}
    explained = {each.pull_request.ref for each in reports if isinstance(each, CiReport)}
    failing = [pr for pr in shown.values() if pr.ci == "failed" and pr.ref not in explained]
    for pr in failing[:MOST_FAILURES]:
        name = "it" if len(shown) == 1 else page.name(pr.ref)
        yield _button(f"Why did {name} fail?", "why", pr)
    if len(shown) == 1:
        yield from _other_sides(*shown.values(), reports=reports)


def _other_sides(pr: PullRequest, *, reports: list[Report]) -> Iterator[Button]:
    if not any(isinstance(each, DiffReport) and each.view == "summary" for each in reports):
        yield _button("Summarise", "summary", pr)
    if pr.state == "open" and not any(isinstance(each, Overview) for each in reports):
        yield _button("Can it be merged?", "pr", pr)


def _button(label: str, kind: str, pr: PullRequest, question: str = "") -> Button:
    return Button(label, QUESTIONS[kind].format(ref=pr.ref, question=question))
