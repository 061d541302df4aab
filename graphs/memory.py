"""What a thread remembers. It holds no facts: those are looked up afresh each turn."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import START
from pydantic import BaseModel, ConfigDict

from graphs.answers import Finding, Recall, choices, subjects
from tools.domain import Ref
from tools.filters import AMONG, Condition, Filter
from tools.findings import CiReport, DiffReport, Listing, Overview

KEPT_QUESTIONS = 10
KEPT_REFS = 20


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Waiting(_Stored):
    """A question that needs to know who "me" is."""

    question: str
    calls: list[dict[str, Any]]
    memory: "Memory"
    """What its "it" and "those" meant. Others may move the thread on while it waits."""


class Memory(_Stored):
    first_question: str = ""
    later_questions: tuple[str, ...] = ()
    focus: tuple[Ref, ...] = ()
    """What "it" means."""
    group: tuple[Ref, ...] = ()
    """The last several shown together: what "the second one" counts in."""
    discussed: tuple[Ref, ...] = ()
    """Those asked about one by one, oldest first."""
    filter: Filter | None = None
    """What "only dkim's" narrows."""
    listed: tuple[Ref, ...] = ()
    """What "more" skips."""
    page_ends: tuple[Ref, ...] = ()
    """Where this list's "More" buttons go on from."""
    look_ups: tuple[str, ...] = ()
    """What "and 418?" repeats."""
    code_question: str = ""
    offered: tuple[Ref, ...] = ()
    """What the last reply asked the asker to choose among."""
    waiting: dict[str, Waiting] = {}

    def after(
        self, question: str, findings: Sequence[Finding], waiting: dict[str, Waiting]
    ) -> Self:
        asked_back = choices(findings)
        offered = tuple(dict.fromkeys(pr.ref for each in asked_back for pr in each.among))
        changes: dict[str, Any] = {"waiting": waiting, "offered": offered}
        if self.first_question:
            changes["later_questions"] = (*self.later_questions, question)[-KEPT_QUESTIONS:]
        else:
            changes["first_question"] = question
        listings = [finding for finding in findings if isinstance(finding, Listing)]
        others = [finding for finding in findings if not isinstance(finding, Listing | Recall)]
        if named := _refs(others):
            changes |= self._after_naming(named, others)
        if listings:
            changes |= _after_listing(listings, self.page_ends)
            changes["focus"] = named or changes["group"]
        if offered:
            changes["group"] = offered
            changes["look_ups"] = tuple(dict.fromkeys(each.look_up for each in asked_back))
            changes["code_question"] = max(each.question for each in asked_back)
        return self.model_copy(update=changes)

    @property
    def repos(self) -> tuple[str, ...]:
        """The repositories that the thread has chosen, not those that a list happened to hold."""
        if self.filter and not self.look_ups:
            return tuple(sorted(self.filter.wanted("repo")))
        return tuple(dict.fromkeys(ref.repo for ref in self.focus if ref in self.discussed))

    def _after_naming(self, named: tuple[Ref, ...], findings: Sequence[Finding]) -> dict[str, Any]:
        discussed = tuple(dict.fromkeys((*self.discussed, *named)))[-KEPT_REFS:]
        changes: dict[str, Any] = {"focus": named, "discussed": discussed}
        if len(named) > 1 and not set(named) <= set(self.group):
            changes |= {"group": named, "filter": among(named), "listed": named, "page_ends": ()}
        if look_ups := tuple(dict.fromkeys(filter(None, map(_look_up, findings)))):
            changes["look_ups"] = look_ups
        for finding in findings:
            if isinstance(finding, DiffReport) and finding.view == "code":
                changes["code_question"] = finding.question
        return changes


class Step(_Stored):
    node: str
    did: str
    got: str
    seconds: float = 0


class Thread(_Stored):
    """The checkpoint's one value. A change here needs a default, or a new version."""

    version: Literal[1] = 1
    turn_id: str = ""
    before: Memory = Memory()
    after: Memory = Memory()
    trace: tuple[Step, ...] = ()

    def as_stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def memory_for(self, turn_id: str) -> Memory:
        """A turn that is run again, after a crash, starts from where it started before."""
        return self.before if turn_id == self.turn_id else self.after


async def stored_thread(saver: BaseCheckpointSaver[Any], thread: str) -> Thread | None:
    if not (checkpoint := await saver.aget({"configurable": {"thread_id": thread}})):
        return None
    # A turn that was cut off at once has stored nothing but its input.
    values = checkpoint["channel_values"]
    return Thread.model_validate(values.get("thread") or values[START]["thread"])


def among(refs: Sequence[Ref]) -> Filter:
    return Filter((Condition(AMONG, tuple(map(str, refs))),))


def _after_listing(listings: Sequence[Listing], page_ends: tuple[Ref, ...]) -> dict[str, Any]:
    shown = _refs(listings)
    unfinished = [listing for listing in listings if listing.remaining]
    last = (unfinished or listings)[-1]
    changes = {"group": shown, "filter": last.filter, "listed": (*last.earlier, *_refs([last]))}
    if len(listings) > 1 and shown and not unfinished:
        changes |= {"filter": among(shown), "listed": shown}
    page_ends = (*(ref for ref in page_ends if ref in last.earlier), *_refs([last])[-1:])
    return changes | {"look_ups": (), "page_ends": page_ends}


def _refs(findings: Sequence[Finding]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(pr.ref for finding in findings for pr in subjects(finding)))


def _look_up(finding: Finding) -> str | None:
    match finding:
        case Overview():
            return "pr"
        case CiReport():
            return "ci"
        case DiffReport():
            return finding.view
    return None
