"""What a thread remembers. It holds no facts: those are looked up afresh each turn."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from langgraph.checkpoint.base import BaseCheckpointSaver
from pydantic import BaseModel, ConfigDict

from graphs.answers import Finding, Recall, subjects
from tools.domain import Ref
from tools.filters import Condition, Filter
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
    look_ups: tuple[str, ...] = ()
    """What "and 418?" repeats."""
    code_question: str = ""
    waiting: dict[str, Waiting] = {}

    def after(
        self, question: str, findings: Sequence[Finding], waiting: dict[str, Waiting]
    ) -> Self:
        changes: dict[str, Any] = {"waiting": waiting}
        if self.first_question:
            changes["later_questions"] = (*self.later_questions, question)[-KEPT_QUESTIONS:]
        else:
            changes["first_question"] = question
        listings = [finding for finding in findings if isinstance(finding, Listing)]
        others = [finding for finding in findings if not isinstance(finding, Listing | Recall)]
        if named := _refs(others):
            changes |= self._after_naming(named, others)
        if listings:
            changes |= _after_listing(listings)
            changes["focus"] = named or changes["group"]
        return self.model_copy(update=changes)

    def _after_naming(self, named: tuple[Ref, ...], findings: Sequence[Finding]) -> dict[str, Any]:
        discussed = tuple(dict.fromkeys((*self.discussed, *named)))[-KEPT_REFS:]
        changes: dict[str, Any] = {"focus": named, "discussed": discussed}
        if len(named) > 1 and not set(named) <= set(self.group):
            changes |= {"group": named, "filter": among(named), "listed": named}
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

    def memory_for(self, turn_id: str) -> Memory:
        """A turn that is run again, after a crash, starts from where it started before."""
        return self.before if turn_id == self.turn_id else self.after


async def stored_thread(saver: BaseCheckpointSaver[Any], thread: str) -> Thread | None:
    checkpoint = await saver.aget({"configurable": {"thread_id": thread}})
    return Thread.model_validate(checkpoint["channel_values"]["thread"]) if checkpoint else None


def among(refs: Sequence[Ref]) -> Filter:
    return Filter((Condition("among", tuple(map(str, refs))),))


def _after_listing(listings: Sequence[Listing]) -> dict[str, Any]:
    shown = _refs(listings)
    unfinished = [listing for listing in listings if listing.remaining]
    last = (unfinished or listings)[-1]
    changes = {"group": shown, "filter": last.filter, "listed": (*last.earlier, *_refs([last]))}
    if len(listings) > 1 and shown and not unfinished:
        changes |= {"filter": among(shown), "listed": shown}
    return changes | {"look_ups": ()}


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
