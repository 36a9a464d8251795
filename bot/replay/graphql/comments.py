"""Comments, reviews and labels."""

from dataclasses import dataclass
from typing import Final
from urllib.parse import quote

from bot.history import timeline
from bot.replay.facts import review_state
from bot.replay.graphql.accounts import User, actor
from bot.replay.graphql.views import Fields, View
from bot.replay.ids import node_id
from bot.replay.rest.shapes import web_url
from bot.replay.session import AGENT, Session

NO_REACTIONS: Final[Fields] = {"reactionGroups": [], "reactions": []}


def label_fields(session: Session, label: timeline.Label) -> Fields:
    return {
        "__typename": "Label",
        "id": node_id("Label", label.name),
        "name": label.name,
        "color": label.color or "ededed",
        "description": label.description,
        "url": f"https://github.com/{session.repo}/labels/{quote(label.name)}",
        "isDefault": False,
        "createdAt": None,
        "updatedAt": None,
    }


@dataclass
class IssueComment(View):
    NEUTRAL = NO_REACTIONS | {"isMinimized": False, "minimizedReason": None}
    _ANCHOR = "issuecomment-"

    item: timeline.Issue
    key: int
    comment: timeline.Comment

    def id(self) -> str:
        return node_id(self.typename(), self.key)

    def database_id(self) -> int:
        return self.key

    def full_database_id(self) -> str:
        return str(self.key)

    def url(self) -> str:
        return f"{web_url(self.session, self.item)}#{self._ANCHOR}{self.key}"

    def author(self) -> User | None:
        return actor(self.session, self.comment.author)

    def author_association(self) -> str:
        return self.session.association(self.comment.author)

    def viewer_did_author(self) -> bool:
        return self.comment.author == AGENT

    def body(self) -> str:
        return self.comment.text

    def body_text(self) -> str:
        self.session.note_stand_in("Markdown in place of plain text")
        return self.body()

    def created_at(self) -> str | None:
        return self.session.show(self.comment.at)

    published_at = created_at

    def updated_at(self) -> str | None:
        return self.session.show(self.comment.edited_at or self.comment.at)

    def last_edited_at(self) -> str | None:
        return self.session.show(self.comment.edited_at)

    def includes_created_edit(self) -> bool:
        return self.comment.edited_at is not None


class PullRequestReviewComment(IssueComment):
    NEUTRAL = IssueComment.NEUTRAL | {"line": None, "originalLine": None, "diffHunk": "", "outdated": False}
    _ANCHOR = "discussion_r"

    def path(self) -> str:
        return self.comment.path

    def as_thread(self) -> "PullRequestReviewThread":
        self.session.note_stand_in("a thread of its own for each review comment")
        return PullRequestReviewThread(self.session, self)


@dataclass
class PullRequestReviewThread(View):
    NEUTRAL = {"isResolved": False, "isOutdated": False, "isCollapsed": False, "line": None}

    first: PullRequestReviewComment

    def id(self) -> str:
        return node_id(self.typename(), self.first.key)

    def path(self) -> str:
        return self.first.path()

    def comments(self) -> list[PullRequestReviewComment]:
        return [self.first]


@dataclass
class PullRequestReview(IssueComment):
    NEUTRAL = IssueComment.NEUTRAL | {"commit": None, "comments": []}
    _ANCHOR = "pullrequestreview-"

    comment: timeline.Review

    def submitted_at(self) -> str | None:
        return None if self.state() == "PENDING" else self.created_at()

    def state(self) -> str:
        return review_state(self.comment)

    def author_can_push_to_repository(self) -> bool:
        return self.comment.author is not None and self.session.permission(self.comment.author) != "read"
