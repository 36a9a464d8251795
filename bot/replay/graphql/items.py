"""Issues and PRs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from graphql import GraphQLResolveInfo

from bot.history import timeline
from bot.history.timeline import account_key
from bot.replay import facts, limits
from bot.replay.graphql.accounts import User, actor, owner_view
from bot.replay.graphql.code import Commit, Ref
from bot.replay.graphql.comments import (
    NO_REACTIONS,
    IssueComment,
    PullRequestReview,
    PullRequestReviewComment,
    PullRequestReviewThread,
    label_fields,
)
from bot.replay.graphql.unbidden import is_lookup_for_edit
from bot.replay.graphql.views import Fields, Listing, View
from bot.replay.ids import node_id
from bot.replay.rest.shapes import web_url
from bot.replay.session import AGENT, Session
from bot.replay.timeline import references_to

_CHANGE_TYPES: Final = {"removed": "DELETED"}


@dataclass
class Item(View):
    """What an issue and a PR have in common."""

    FIXED = dict.fromkeys(["viewerCanUpdate", "viewerCanClose", "viewerCanReopen", "viewerCanLabel"], True)
    NEUTRAL = NO_REACTIONS | {
        "milestone": None,
        "activeLockReason": None,
        "projectCards": [],
        "projectItems": [],
        "projectsV2": [],
    }

    item: timeline.Issue

    def id(self) -> str:
        return node_id(self.typename(), self.item.number)

    def number(self) -> int:
        return self.item.number

    database_id = number

    def full_database_id(self) -> str:
        return str(self.database_id())

    def url(self) -> str:
        return web_url(self.session, self.item)

    permalink = url

    def repository(self) -> View:
        from bot.replay.graphql.query import Repository  # A repository and its items refer to each other.

        return Repository(self.session)

    def title(self) -> str:
        return self.item.title

    def body(self, info: "GraphQLResolveInfo[Session]") -> str:
        if is_lookup_for_edit(info):
            return self.item.body or ""
        if self.item.body is None:
            self.session.note_lacked(self.item, "body")
        return self.session.body(self.item)

    def body_text(self, info: "GraphQLResolveInfo[Session]") -> str:
        self.session.note_stand_in("Markdown in place of plain text")
        return self.body(info)

    def author(self) -> User | None:
        return actor(self.session, self.item.author)

    def author_association(self) -> str:
        return self.session.association(self.item.author)

    def viewer_did_author(self) -> bool:
        return self.item.author == AGENT

    def state(self) -> str:
        return "MERGED" if timeline.merged_at(self.item) else "CLOSED" if self.closed() else "OPEN"

    def closed(self) -> bool:
        return self.item.closed_at is not None

    def created_at(self) -> str | None:
        return self.session.show(self.item.created_at)

    published_at = created_at

    def updated_at(self) -> str | None:
        return self.session.show(self.session.updated_at(self.item))

    def closed_at(self) -> str | None:
        return self.session.show(self.item.closed_at)

    def last_edited_at(self) -> str | None:
        return self.session.show(max((edit.at for edit in self.item.edits or ()), default=None))

    def locked(self) -> bool:
        return facts.is_locked(self.item)

    def labels(self, order_by: Fields) -> list[Fields]:
        return in_order([label_fields(self.session, one) for one in self.session.labels_on(self.item)], order_by)

    def assignees(self) -> list[User]:
        return [User(self.session, login) for login in facts.assignees_of(self.item)]

    assigned_actors = assignees

    def suggested_actors(self, query: str = "") -> list[User]:
        return assignable(self.session, query)

    def participants(self) -> list[User]:
        logins = dict.fromkeys([self.item.author, *(comment.author for comment in self.item.comments)])
        return [User(self.session, login) for login in logins if login and not login.endswith("[bot]")]

    def comments(self, order_by: Fields | None = None) -> list[IssueComment]:
        comments = [IssueComment(self.session, self.item, *one) for one in self.session.comments(self.item).items()]
        if order_by:
            comments.sort(key=lambda one: one.updated_at() or "", reverse=order_by["direction"] == "DESC")
        return comments

    def timeline_items(self, item_types: Sequence[str] = (), since: str = "", skip: int = 0) -> Listing:
        from bot.replay.graphql.events import timeline_listing  # Events refer to items too.

        return timeline_listing(self, item_types, since, skip)


class Issue(Item):
    NEUTRAL = (
        Item.NEUTRAL
        | dict.fromkeys(["issueType", "parent", "duplicateOf"])
        | {name: [] for name in ("subIssues", "blockedBy", "blocking", "linkedBranches")}
        | {"isPinned": False, "subIssuesSummary": {"total": 0, "completed": 0, "percentCompleted": 0}}
    )

    def state_reason(self, enable_duplicate: bool = False) -> str | None:
        if self.closed():
            self.session.note_stand_in("a neutral Issue.stateReason")
        return "COMPLETED" if self.closed() else None

    def closed_by_pull_requests_references(self, include_closed_prs: bool = False) -> list["PullRequest"]:
        sources = [item_view(self.session, one.source.number) for one in references_to(self.session, self.item)]
        pulls = [one for one in sources if isinstance(one, PullRequest) and one.closes(self.item)]
        return [pull for pull in pulls if include_closed_prs or pull.state() != "CLOSED"]


@dataclass
class PullRequest(Item):
    NEUTRAL = (
        Item.NEUTRAL
        | dict.fromkeys(["autoMergeRequest", "mergeCommit", "potentialMergeCommit", "mergeQueue", "mergeQueueEntry"])
        | dict.fromkeys(["isInMergeQueue", "isMergeQueueEnabled"], False)
        | {"maintainerCanModify": True, "stack": None, "stackEntry": None}
    )

    item: timeline.Pull

    @cached_property
    def _revision(self) -> timeline.Revision:
        """`gh` reads a PR's size and last commit before most acts, so these do not fail where there is no code."""
        return facts.known_revision(self.session, self.item)

    def is_draft(self) -> bool:
        return self.item.draft

    def mergeable(self) -> str:
        return "MERGEABLE" if facts.is_mergeable(self.session, self.item) else "UNKNOWN"

    def merge_state_status(self) -> str:
        return facts.merge_state(self.session, self.item).upper()

    def merged(self) -> bool:
        return self.item.merged_at is not None

    def merged_at(self) -> str | None:
        return self.session.show(self.item.merged_at)

    def merged_by(self) -> User | None:
        return actor(self.session, self.item.merged_by)

    def base_ref_name(self) -> str:
        return self.item.base_branch

    def base_ref(self) -> Ref:
        return Ref(self.session, self.item.base_branch)

    def base_ref_oid(self) -> str:
        return self._revision.base

    base_repository = Item.repository

    def head_ref_name(self) -> str:
        return facts.head_branch(self.item)

    def head_ref(self) -> Fields:
        head = self.head_ref_name()
        return {"id": node_id("Ref", head), "name": head, "target": lambda: self._commit(self.head_ref_oid())}

    def head_ref_oid(self) -> str:
        return self._revision.head

    def is_cross_repository(self) -> bool:
        return self.item.is_from_fork

    def head_repository_owner(self) -> User:
        login = facts.fork_owner(self.item)
        return User(self.session, login) if login else owner_view(self.session)

    def head_repository(self) -> View | Fields:
        if not self.item.is_from_fork:
            return self.repository()
        owner, name = self.head_repository_owner(), self.session.repo.partition("/")[2]
        fork = f"{owner.account}/{name}"
        names = {"name": name, "nameWithOwner": fork, "url": f"https://github.com/{fork}"}
        return {"id": node_id("Repository", fork), "owner": owner, "isFork": True, **names}

    def additions(self) -> int:
        return sum(file.additions for file in self._revision.files)

    def deletions(self) -> int:
        return sum(file.deletions for file in self._revision.files)

    def changed_files(self) -> int:
        return len(self._revision.files)

    def files(self) -> list[Fields]:
        return [
            {"path": file.path, "additions": file.additions, "deletions": file.deletions}
            | {"changeType": _CHANGE_TYPES.get(file.status, file.status.upper())}
            for file in self.session.revision(self.item).files[: limits.MOST_PULL_FILES]
        ]

    def _commit(self, sha: str) -> Commit:
        return Commit(self.session, sha, self.item)

    def commit_fields(self, sha: str) -> Fields:
        identity = {"__typename": "PullRequestCommit", "id": node_id("PullRequestCommit", sha)}
        return identity | {"commit": self._commit(sha), "url": f"{self.url()}/commits/{sha}"}

    def commits(self) -> list[Fields]:
        return [self.commit_fields(one.sha) for one in self._revision.commits]

    def status_check_rollup(self) -> Fields | None:
        return self._commit(self.head_ref_oid()).status_check_rollup()

    def closes(self, issue: timeline.Issue) -> bool:
        return any(one.number == issue.number for one in self.session.past.linked_issues(self.item))

    def closing_issues_references(self, user_linked_only: bool = False) -> list[Item]:
        self.session.note_stand_in("linked issues, derived from the body")
        if self.item.body is None:
            self.session.note_lacked(self.item, "body")
        linked = [] if user_linked_only else self.session.past.linked_issues(self.item)
        return [item_view(self.session, issue.number) for issue in linked]

    def total_comments_count(self) -> int:
        return len(self.comments()) + len(self.item.review_comments)

    def reviews(self, states: Sequence[str] = (), author: str = "") -> list[PullRequestReview]:
        by_id = self.session.reviews(self.item)
        reviews = [PullRequestReview(self.session, self.item, *one) for one in by_id.items()]
        return [
            review
            for review in reviews
            if (not states or review.state() in states)
            and (not author or account_key(author) == account_key(review.comment.author or ""))
        ]

    def latest_reviews(self) -> list[PullRequestReview]:
        submitted = [review for review in self.reviews() if review.state() != "PENDING"]
        return list({review.comment.author: review for review in submitted}.values())

    def latest_opinionated_reviews(self, writers_only: bool = False) -> list[PullRequestReview]:
        latest = {one.comment.author: one for one in self.reviews(["APPROVED", "CHANGES_REQUESTED"])}
        return [one for one in latest.values() if not writers_only or one.author_can_push_to_repository()]

    def review_decision(self) -> str | None:
        states = {review.state() for review in self.latest_opinionated_reviews(writers_only=True)}
        return next((state for state in ("CHANGES_REQUESTED", "APPROVED") if state in states), None)

    def review_threads(self) -> list[PullRequestReviewThread]:
        comments = self.session.review_comments(self.item).items()
        return [PullRequestReviewComment(self.session, self.item, *one).as_thread() for one in comments]

    def review_requests(self) -> list[Fields]:
        waiting = facts.requested_reviewers(self.item)
        return [{"requestedReviewer": actor(self.session, login), "asCodeOwner": False} for login in waiting]


def item_view(session: Session, number: int) -> Item:
    item = session.item(number)
    return PullRequest(session, item) if isinstance(item, timeline.Pull) else Issue(session, item)


def in_order(labels: list[Fields], order: Fields) -> list[Fields]:
    """Labels have no dates, so the order of their list stands for the order in which they were made."""
    if order["field"] == "NAME":
        labels = sorted(labels, key=lambda label: label["name"].lower())
    return labels[::-1] if order["direction"] == "DESC" else labels


def assignable(session: Session, query: str) -> list[User]:
    """`gh` refuses to edit a PR's assignees or reviewers unless those that it already has are in this list."""
    session.note_stand_in("assignable accounts, derived from earlier events")
    logins = set(session.maintainers)
    logins |= {event.account for event in session.item(session.number).events if event.account}
    return [User(session, login) for login in sorted(logins) if query.lower() in login.lower()]
