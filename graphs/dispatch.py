"""From the supervisor's calls, which speak of "it" and "me", to concrete work."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from langchain_core.messages import ToolCall

from graphs.answers import Notice
from graphs.faults import limit
from graphs.memory import Memory, Waiting
from graphs.planner.mentions import Mentions
from graphs.planner.vocabulary import LISTS
from graphs.queries import query_for
from graphs.references import targets, within_message
from graphs.state import Result, Round, Speciality, Task, Turn
from models.calls import new_call
from tools.criteria import PERSON_KEYS
from tools.errors import Ambiguous
from tools.names import spelled_as
from tools.queue import PAGE_ROWS, QueueQuery
from tools.targets import Target

ROWS_PER_REPLY = 2 * PAGE_ROWS
WHO = "Who are you on the forge? Tell me once, as “I am LOGIN”, and I will answer that."

_SMALL_TALK = {
    "help": Notice("answered", "I answer questions on pull requests, diffs and CI.", True),
    "thanks": Notice("answered", "Any time."),
    "offtopic": Notice("out_of_scope", "I only know about pull requests, diffs and CI.", True),
}
_NOT_UNDERSTOOD = Notice(
    "clarify", "I could not work out what to look up for part of that.", True, "bad_call"
)

Work = tuple[Speciality, list[ToolCall]]


class _NeedsLogin(Exception):
    pass


@dataclass
class Dispatch:
    """Sorts one round's calls into tasks for specialists, and results that need no look-up."""

    turn: Turn
    mentions: Mentions
    position: int
    calls_left: int
    tasks: list[Task] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    claimed_login: str | None = None
    waiting: Waiting | None = None

    @classmethod
    def after(
        cls, rounds: Sequence[Round], results: Sequence[Result], turn: Turn, mentions: Mentions
    ) -> Self:
        made = sum(len(task.tool_calls) for each in rounds for task in each.tasks)
        login = next((each.claimed_login for each in rounds if each.claimed_login), turn.login)
        return cls(
            replace(turn, login=login), mentions, len(results), turn.policy.tool_calls - made
        )

    def take(self, calls: Sequence[ToolCall]) -> None:
        waiting = self.turn.memory.waiting.get(self.turn.user)
        introductions = [call for call in calls if _introduces(call, waiting)]
        for call in introductions[:1]:
            self._settle(
                call, self._introduced(call["args"].get("login") or call["args"]["person"])
            )
        if self.claimed_login and waiting:
            self._resume(waiting)
        elif introductions:
            self.waiting = waiting
        self._take_all([call for call in calls if call not in introductions])

    def reject(self, call_id: str, why: str) -> None:
        self.results.append(Result(call_id, self._next(), why, (_NOT_UNDERSTOOD,)))

    def _resume(self, waiting: Waiting) -> None:
        """Takes the waiting question's calls as they were meant when it was asked."""
        turn, mentions = self.turn, self.mentions
        self.turn = replace(turn, question=waiting.question, memory=waiting.memory)
        self.mentions = Mentions.of(waiting.question)
        self._take_all([new_call(call["name"], **call["args"]) for call in waiting.calls])
        self.turn, self.mentions = turn, mentions

    def _take_all(self, calls: Sequence[ToolCall]) -> None:
        rows = min(PAGE_ROWS, ROWS_PER_REPLY // max(1, sum(c["name"] in LISTS for c in calls)))
        for call in within_message(calls):
            self._take(call, rows)

    def _take(self, call: ToolCall, rows: int) -> None:
        try:
            if call["name"] in _SMALL_TALK:
                self._settle(call, _SMALL_TALK[call["name"]])
                return
            for specialist, tool_calls in self._work(call["name"], call["args"], rows):
                self._assign(call, specialist, tool_calls)
        except Ambiguous as error:
            self._settle(call, Notice("clarify", str(error)))
        except _NeedsLogin:
            earlier = self.waiting.calls if self.waiting else []
            held = {"name": call["name"], "args": call["args"]}
            memory = self.turn.memory.model_copy(update={"waiting": {}, "later_questions": ()})
            self.waiting = Waiting(
                question=self.turn.question, calls=[*earlier, held], memory=memory
            )
            self._settle(call, Notice("clarify", WHO))

    def _assign(self, call: ToolCall, specialist: Speciality, tool_calls: list[ToolCall]) -> None:
        allowed = tuple(tool_calls[: self.calls_left])
        self.calls_left -= len(allowed)
        if allowed:
            self.tasks.append(Task(call["id"] or "", self._next(), specialist, allowed))
        if len(allowed) < len(tool_calls):
            self._settle(call, limit(self.turn.policy.tool_calls, "look-up"))

    def _work(self, name: str, arguments: Mapping[str, Any], rows: int) -> list[Work]:
        memory = self.turn.memory
        if name == "write":
            return [("queue", [new_call("decline", targets=self._write_targets(arguments))])]
        if name == "recall":
            return [("queue", [new_call("recall")])]
        name, arguments = _meant(name, arguments, memory)
        if name in (*LISTS, "more") or "person" in arguments:
            query = replace(self._query(name, arguments), rows=rows)
            return [("queue", [new_call("list_pull_requests", query=query)])]
        found = targets(self._without_me(arguments), self.mentions, memory)
        if name != "same":
            return [self._look_up(name, found, self.turn.question)]
        look_ups = memory.look_ups or ("pr",)
        return [self._look_up(look_up, found, memory.code_question) for look_up in look_ups]

    def _look_up(self, name: str, found: list[Target], question: str) -> Work:
        if name == "pr":
            return "queue", [new_call("read_pull_request", target=target) for target in found]
        if name == "ci":
            return "ci", [new_call("read_ci", target=target) for target in found]
        reviewer = self._me() if name == "since_review" else None
        return "diff", [
            new_call("read_diff", target=target, view=name, question=question, reviewer=reviewer)
            for target in found
        ]

    def _query(self, name: str, arguments: Mapping[str, Any]) -> QueueQuery:
        query = query_for(name, self._without_me(arguments), self.mentions, self.turn.memory)
        # What is mine is mine in every repository.
        is_personal = any("me" in arguments.get(key, ()) for key in PERSON_KEYS)
        if name in ("list", "count") and not is_personal:
            return replace(query, filter=self.turn.queue.at_home(query.filter))
        return query

    def _write_targets(self, arguments: Mapping[str, Any]) -> list[Target]:
        """The answer is no either way, so there is no point in asking which one, or whose."""
        try:
            arguments = self._without_me(arguments)
            return targets(arguments, self.mentions, self.turn.memory) if arguments else []
        except (Ambiguous, _NeedsLogin):
            return []

    def _introduced(self, typed: str) -> Notice:
        if not re.fullmatch(r"\w[\w.-]{0,63}", typed) or typed == "me":
            return Notice("clarify", f"“{typed}” is no login. Say “I am LOGIN”.")
        known = spelled_as(typed, self.turn.queue.names.people)
        self.claimed_login = known[0] if known else typed
        unseen = "" if known else " I see that login on no open or recent pull request."
        return Notice("answered", f"Got it: you are {self.claimed_login}.{unseen}")

    def _without_me(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self._resolved(key, value) for key, value in arguments.items()}

    def _resolved(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._resolved(key, item) for item in value]
        is_person = key.removeprefix("not_") in (*PERSON_KEYS, "person")
        return self._me() if is_person and value == "me" else value

    def _me(self) -> str:
        if login := self.claimed_login or self.turn.login:
            return login
        raise _NeedsLogin

    def _settle(self, call: ToolCall, notice: Notice) -> None:
        self.results.append(Result(call["id"] or "", self._next(), notice.text, (notice,)))

    def _next(self) -> int:
        self.position += 1
        return self.position


def _introduces(call: ToolCall, waiting: Waiting | None) -> bool:
    """Asked who they are, people answer with the bare login too."""
    return call["name"] == "iam" or bool(waiting and "person" in call["args"])


def _meant(
    name: str, arguments: Mapping[str, Any], memory: Memory
) -> tuple[str, Mapping[str, Any]]:
    """Only the thread tells whether "in shop?" goes on from a pull request or from a list."""
    if name in ("same", "narrow") and set(arguments) == {"repo"}:
        repos = arguments["repo"] if name == "narrow" else [arguments["repo"]]
        if name == "narrow" and memory.offered and len(repos) == 1:
            return "same", {"repo": repos[0]}
        if name == "same" and memory.filter and not memory.look_ups:
            return "narrow", {"repo": repos}
    return name, arguments
