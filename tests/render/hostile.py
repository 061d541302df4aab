"""Answers of every kind, with the same text in each field that an outsider can write."""

from datetime import UTC, datetime
from typing import get_args

from graphs.answers import Answer, Choice, Notice, Prose, Recall, Refusal
from tools.domain import Check, Diff, FileChange, PullRequest, Ref, Repository, Review
from tools.filters import Condition, Filter
from tools.findings import (
    Blocker,
    Cause,
    CiReport,
    DiffReport,
    Digest,
    Evidence,
    Listing,
    Move,
    MoveKind,
    Overview,
    Row,
    Since,
)
from tools.hunks import Excerpt, Hunk
from tools.logs import Failure, LogLine

NOW = datetime(2026, 3, 12, tzinfo=UTC)
URL = "https://forge.test/pull/1"


def pull_request(text, number=1, url=URL):
    return PullRequest(
        ref=Ref(f"acme/{text}", number),
        url=url,
        **dict.fromkeys(("title", "body", "author", "base", "head", "head_sha"), text),
        **dict.fromkeys(("additions", "deletions", "changed_files"), 3),
        by_bot=False,
        state="open",
        draft=False,
        created_at=NOW,
        updated_at=NOW,
        labels=(text,) * 3,
        requested_reviewers=(text,) * 3,
        reviews=(Review(f"{text}2", "changes_requested", NOW, text),),
        conflicts=True,
        ci="failed",
        committed_at=NOW,
    )


def listing(text, pull_requests):
    rows = tuple(Row(pr, text, text, (Move(text, "review", NOW),)) for pr in pull_requests)
    return Listing(Filter((Condition("about", (text,)),)), rows, 99, 9, (), ())


def findings(text, number=1, url=URL):
    pr = pull_request(text, number, url)
    checks = (Check(text, "failed", True, url, text), Check(text, "running", True))
    hunk = Hunk(text, 1, (f"+{text}",) * 24)
    failure = Failure("test", tuple(LogLine(n, text, n) for n in range(10)), text, partial=text)
    causes = (
        Cause(checks, failure, evidence=Evidence("same", True, (pr,), text, hunk)),
        Cause(checks, None, text),
        Cause(checks, failure, evidence=Evidence(hunk=hunk)),
    )
    diff = Diff((FileChange(text, "renamed", 1, 1, text, text),) * 3, 9)
    kinds = get_args(Blocker.__annotations__["kind"])
    moves = tuple(Move(text, kind, NOW) for kind in get_args(MoveKind))
    return [
        DiffReport(pr, "summary", text, diff, Excerpt((hunk,), 1, 1), Since(text, "unreviewed")),
        Overview(pr, tuple(Blocker(kind, (text,)) for kind in kinds), moves),
        CiReport(pr, checks, causes, checks),
        CiReport(pr, unreadable=text),
        listing(text, [pr]),
        Listing(Filter(), (), 1, 0, (pr,), (), True, "label", ((text, 1),)),
        Digest(**vars(listing(text, [pr])), by_bots=3),
        Notice("error", text, with_examples=True, choice=Choice((pr,), "code", text)),
        Refusal((), (Repository(text, url, False),)),
        Recall(text, (text,), (pr,)),
    ]


def answers(text, url=URL):
    """Each finding alone, where it has room for every detail, and then all at once."""
    found = findings(text, url=url)
    together = Answer(tuple(found), prose={0: Prose(text, text)}, awaiting_prose=1)
    return [*(Answer((finding,)) for finding in found), together]
