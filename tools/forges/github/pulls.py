"""A pull request as GraphQL spells it."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from tools.domain import CiState, PullRequest, Ref, Review, ReviewState
from tools.forges.github.responses import Dispensable, Node, Nodes, Withheld
from tools.forges.github.rollups import Counts
from tools.forges.github.runs import all_green

_STATES: dict[str, Literal["open", "merged", "closed"]] = {
    "OPEN": "open",
    "MERGED": "merged",
    "CLOSED": "closed",
}
_REVIEW_STATES: dict[str, ReviewState] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "COMMENTED": "commented",
    "DISMISSED": "dismissed",
}


class _Actor(Node):
    kind: str = Field(alias="__typename")
    login: str | None = None
    combined_slug: str | None = None


def _name(actor: _Actor | None, otherwise: str = "ghost") -> str:
    if actor is None:
        return otherwise
    if actor.kind == "Bot" and actor.login:
        # GraphQL leaves off the suffix that people see everywhere else.
        return f"{actor.login.removesuffix('[bot]')}[bot]"
    return actor.login or actor.combined_slug or otherwise


class _Label(Node):
    name: str


class _Request(Node):
    requested_reviewer: Dispensable[_Actor]


class _Event(Node):
    kind: str = Field(alias="__typename")
    created_at: AwareDatetime
    requested_reviewer: Dispensable[_Actor] = None

    def calls_on(self, reviewer: str) -> bool:
        return self.kind == "ReadyForReviewEvent" or _name(self.requested_reviewer, "") == reviewer


class _Comment(Node):
    path: str
    body: str


class _Reviewed(Node):
    oid: str


class _Review(Node):
    id: str
    state: str
    submitted_at: AwareDatetime | None
    body: str
    author: Dispensable[_Actor]
    commit: Dispensable[_Reviewed]
    comments: Dispensable[Nodes[Dispensable[_Comment]]] = None

    def review(self) -> Review | None:
        """None for a review that its author has not sent yet."""
        if self.state not in _REVIEW_STATES or self.submitted_at is None:
            return None
        body = self.body
        if self.state == "CHANGES_REQUESTED" and not body.strip() and self.comments:
            body = "\n".join(f"{each.path}: {each.body}" for each in self.comments.nodes if each)
        commit = self.commit.oid if self.commit else None
        state = _REVIEW_STATES[self.state]
        return Review(_name(self.author), state, self.submitted_at, body, commit)


class _Rollup(Node):
    contexts: Counts


class _Commit(Node):
    id: str
    oid: str
    committed_date: AwareDatetime
    status_check_rollup: _Rollup | Withheld | None


class _PullCommit(Node):
    commit: _Commit


class _Repository(Node):
    name_with_owner: str


class Pull(Node):
    id: str
    number: int
    repository: _Repository
    url: str
    title: str
    body: str
    state: Literal["OPEN", "MERGED", "CLOSED"]
    is_draft: bool
    created_at: AwareDatetime
    updated_at: AwareDatetime
    base_ref_name: str
    head_ref_name: str
    head_ref_oid: str
    additions: int
    deletions: int
    changed_files: int
    review_decision: str | None
    mergeable: str
    merge_state_status: str
    author: Dispensable[_Actor]
    labels: Dispensable[Nodes[Dispensable[_Label]]]
    review_requests: Nodes[Dispensable[_Request]]
    timeline_items: Dispensable[Nodes[Dispensable[_Event]]]
    reviews: Nodes[_Review]
    latest_opinionated_reviews: Nodes[_Review]
    """Holds the verdicts that a long discussion has pushed out of `reviews`."""
    commits: Dispensable[Nodes[Dispensable[_PullCommit]]]

    @property
    def ref(self) -> Ref:
        return Ref(self.repository.name_with_owner, self.number)

    @property
    def head_commit(self) -> _Commit | None:
        """None if it is withheld, or the last commit listed is not the head."""
        listed = (node.commit for node in self.commits.nodes if node) if self.commits else ()
        return next((commit for commit in listed if commit.oid == self.head_ref_oid), None)

    @property
    def plain_ci(self) -> CiState | None:
        """The CI state, where counting runs proves it. A red or unfinished run may be superseded.

        The rollup's own `state` is not used: it need not keep same-named jobs apart.
        """
        commit = self.head_commit
        if commit is None or isinstance(commit.status_check_rollup, Withheld):
            return None
        if commit.status_check_rollup is None:
            return "none"
        tally = commit.status_check_rollup.contexts.tally()
        return "passed" if tally and all_green(tally) else None

    @property
    def conflicts(self) -> bool | None:
        if self.mergeable == "CONFLICTING":
            return True
        # Until both are worked out, a required check may be missing with nothing to show for it.
        return None if "UNKNOWN" in (self.mergeable, self.merge_state_status) else False

    @property
    def undecided(self) -> bool:
        return self.state == "OPEN" and self.conflicts is None

    def requested_at(self, reviewer: str) -> datetime | None:
        events = self.timeline_items.nodes if self.timeline_items else ()
        return max((e.created_at for e in events if e and e.calls_on(reviewer)), default=None)

    def pull_request(self, ci: CiState) -> PullRequest:
        author = _name(self.author)
        hidden_team = f"{self.ref.repo.partition('/')[0]}/(hidden team)"
        requested = tuple(
            _name(request.requested_reviewer if request else None, hidden_team)
            for request in self.review_requests.nodes
        )
        by_id = {each.id: each for each in self.reviews.nodes}
        by_id |= {each.id: each for each in self.latest_opinionated_reviews.nodes}
        reviews = [review for each in by_id.values() if (review := each.review())]
        return PullRequest(
            ref=self.ref,
            url=self.url,
            title=self.title,
            body=self.body,
            author=author,
            by_bot=author.endswith("[bot]"),
            state=_STATES[self.state],
            draft=self.is_draft,
            created_at=self.created_at,
            updated_at=self.updated_at,
            base=self.base_ref_name,
            head=self.head_ref_name,
            head_sha=self.head_ref_oid,
            labels=tuple(each.name for each in self.labels.nodes if each) if self.labels else (),
            requested_reviewers=requested,
            reviews=tuple(sorted(reviews, key=lambda review: review.submitted_at)),
            conflicts=self.conflicts,
            additions=self.additions,
            deletions=self.deletions,
            changed_files=self.changed_files,
            ci=ci,
            committed_at=self.head_commit.committed_date if self.head_commit else self.updated_at,
            requested_at=tuple((who, at) for who in requested if (at := self.requested_at(who))),
            needs_more_reviews=self.review_decision == "REVIEW_REQUIRED",
            behind_base=self.merge_state_status == "BEHIND",
            # The only sign of a required check that has not reported.
            held_by_rules=self.merge_state_status == "BLOCKED",
        )
