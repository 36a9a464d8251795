"""The requests of `triage --apply`: who may do what, who did what, and labelling and closing a PR."""

from contextlib import suppress
from datetime import datetime
from urllib.parse import quote

from msgspec import Struct

from bot.errors import ForbiddenError, NotFoundError
from bot.github.history.outlines import timestamp
from bot.github.parallel import Parallel
from bot.github.types import Comment, User
from bot.history.timeline import account


class _Access(Struct):
    """`permission` shows the triage role as `read`, and `role_name` tells them apart."""

    permission: str
    role_name: str = ""


class IssueComment(Comment, kw_only=True):
    issue_url: str

    @property
    def number(self) -> int:
        return int(self.issue_url.rpartition("/")[2])


class Committer(Struct):
    date: datetime


class TimelineEntry(Struct):
    """An entry of any kind in a PR's timeline, where a history keeps only some kinds. A commit has a `committer`."""

    event: str = ""
    actor: User | None = None
    committer: Committer | None = None

    @property
    def login(self) -> str | None:
        return account(self.actor.login, self.actor.type) if self.actor else None


class Moderation:
    def __init__(self, github: Parallel, repo: str) -> None:
        self._github = github
        self._path = f"/repos/{repo}"

    def own_login(self) -> str | None:
        """Return None for a workflow's or an App's token, which is no user."""
        try:
            return self._github.client.get("/user", User).login
        except (ForbiddenError, NotFoundError):
            return None

    def is_known_outsider(self, login: str) -> bool:
        """Whether GitHub confirms that the account may do no more than read."""
        try:
            access = self._github.client.get(f"{self._path}/collaborators/{quote(login)}/permission", _Access)
        except (ForbiddenError, NotFoundError):
            return False
        return {access.permission, access.role_name} <= {"read", "none", ""}

    def timeline(self, number: int) -> list[TimelineEntry]:
        return self._github.pages(f"{self._path}/issues/{number}/timeline", TimelineEntry)

    def comments_since(self, since: datetime) -> list[IssueComment]:
        """Return the comments on all issues and PRs that were written or edited from this instant on."""
        path = f"{self._path}/issues/comments"
        return self._github.pages(path, IssueComment, since=timestamp(since), sort="created", direction="asc")

    def comment(self, number: int, body: str) -> IssueComment:
        """It is never resent, as it may have been stored."""
        path = f"{self._path}/issues/{number}/comments"
        return self._github.client.send("POST", path, body={"body": body}, retry=False).parse(IssueComment)

    def delete_comment(self, comment: IssueComment) -> None:
        with suppress(NotFoundError):
            self._github.client.send("DELETE", f"{self._path}/issues/comments/{comment.id}")

    def add_labels(self, number: int, names: list[str]) -> None:
        """GitHub creates a label that it does not know."""
        self._github.client.send("POST", f"{self._path}/issues/{number}/labels", body={"labels": names})

    def close(self, number: int) -> None:
        self._github.client.send("PATCH", f"{self._path}/pulls/{number}", body={"state": "closed"})
