"""A repository's pull requests and issues over time. Both sources produce these types, and a benchmark stores them."""

from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from bot.formats.base import Format

Kind = Literal[
    "closed",
    "reopened",
    "labeled",
    "unlabeled",
    "renamed",
    "ready",
    "drafted",
    "changes_requested",
    "queued",
    "review_requested",
    "base_deleted",
    "retargeted",
    "assigned",
    "unassigned",
    "locked",
    "unlocked",
]

MAX_COMMENT_LENGTH = 2000

_BOT_SUFFIX = "[bot]"


class Event(Format):
    """Something that happened to a PR or an issue. `actor` is None where the account is deleted or unknown."""

    kind: Kind
    at: datetime
    actor: str | None = None
    label: str = ""  # For "labeled" and "unlabeled".
    previous_title: str = ""  # For "renamed".
    association: str = ""  # For "changes_requested": the reviewer's tie to the repository today, such as MEMBER.
    closing_commit: str = ""  # For "closed", if a commit closed it.
    previous_base: str = ""  # For "retargeted", where the source names the branch.
    account: str | None = None  # For "assigned", "unassigned" and "review_requested": who was named.


class Comment(Format):
    """Only its first `MAX_COMMENT_LENGTH` characters are kept. `text` is that of its last edit, at `edited_at`.

    A comment with a `path` is on that file of the diff, and any other is in the conversation.
    """

    at: datetime
    author: str | None
    text: str
    edited_at: datetime | None = None
    path: str = ""


class Review(Comment, kw_only=True):
    """`state` is the one that it was submitted with, such as APPROVED, even if it was dismissed later."""

    state: str
    dismissed_at: datetime | None = None


class Edit(Format):
    """The whole body after an edit, or None where that revision was erased."""

    at: datetime
    text: str | None


class ForcePush(Format):
    """`before` is the head that was replaced and `after` the new one. Either is None where the source lacks it."""

    at: datetime
    before: str | None
    after: str | None = None


class Commit(Format):
    """`at` is git's own date, which does not say when the commit was pushed."""

    sha: str
    at: datetime
    author_name: str
    message: str


class ChangedFile(Format):
    path: str
    status: Literal["added", "removed", "modified", "renamed"]
    additions: int
    deletions: int
    previous_path: str | None = None


class Revision(Format):
    """A PR's code from the instant `at` until the next revision. `base` is the merge base of `head`.

    A revision without a `head` says that the code from then on is not known.
    """

    at: datetime
    base: str = ""
    head: str = ""
    commits: list[Commit] = []
    files: list[ChangedFile] = []


class Check(Format):
    """A check run or a commit status on the commit `sha`. `conclusion` is None until it has ended."""

    name: str
    sha: str
    at: datetime
    ended_at: datetime | None = None
    conclusion: str | None = None


class Issue(Format, tag_field="kind", tag="issue"):
    """An issue, and what a PR has in common with one. `title` and `body` are those when the history was captured.

    `edits` is None where they are not known. `body` is None where it cannot be shown to have stood then.
    """

    number: int
    created_at: datetime
    author: str | None
    title: str
    body: str | None = ""
    closed_at: datetime | None = None
    events: list[Event] = []
    comments: list[Comment] = []
    edits: list[Edit] | None = None

    def __post_init__(self) -> None:
        self.events.sort(key=attrgetter("at"))
        self.comments.sort(key=attrgetter("at"))
        if self.closed_at and not merged_at(self):
            states = [event.kind for event in self.events if event.kind in ("closed", "reopened")]
            if not states or states[-1] != "closed":  # Old timelines can lack the event.
                self.events.append(Event("closed", self.closed_at))
                self.events.sort(key=attrgetter("at"))


class Pull(Issue, tag="pull"):
    """`draft` and `base_branch` are those when the history was captured. `reviews` is None where they were not read.

    `base`, `head`, `force_pushes` and `commits` are the source's pointers into git, from which `revisions` is made.
    `is_incomplete` says that GitHub withheld a part of the PR, so that no truth may be drawn from it.
    """

    draft: bool = False
    merged_at: datetime | None = None
    merged_by: str | None = None
    base_branch: str = ""
    head_branch: str = ""
    is_from_fork: bool = False
    reviews: list[Review] | None = None
    review_comments: list[Comment] = []
    revisions: list[Revision] = []
    checks: list[Check] = []
    base: str = ""
    head: str = ""
    force_pushes: list[ForcePush] = []
    commits: list[str] = []
    reverts: list[str] = []
    is_incomplete: bool = False


class Record(Format, array_like=True):
    """How many of an account's PRs stood merged and how many closed, just after the instant `at`."""

    at: datetime
    merged: int
    closed: int


class Account(Format, tag_field="kind", tag="account"):
    """The source gives `created_at`, if it has it. The rest is derived from the history's events."""

    login: str
    created_at: datetime | None = None
    maintainer_since: datetime | None = None
    records: list[Record] = []


class Label(Format):
    name: str
    color: str = ""
    description: str = ""


class History(Struct, dict=True):
    """`labels` and `default_branch` are those when the history was captured, as GitHub keeps no earlier ones."""

    repo: str
    captured_at: datetime
    pulls: list[Pull]
    issues: list[Issue] = []
    accounts: dict[str, Account] = {}
    labels: list[Label] = []
    default_branch: str = "main"

    @cached_property
    def by_number(self) -> dict[int, Issue]:
        """The PRs and the issues, which share one series of numbers, in that order."""
        return {item.number: item for item in sorted([*self.pulls, *self.issues], key=attrgetter("number"))}


def merged_at(item: Issue) -> datetime | None:
    return item.merged_at if isinstance(item, Pull) else None


def account(login: str | None, kind: str | None) -> str | None:
    """Spell an account the same way for both APIs: None for a deleted account, and a `[bot]` suffix on every App."""
    if not login or login == "ghost":
        return None
    return login + _BOT_SUFFIX if kind == "Bot" and not login.endswith(_BOT_SUFFIX) else login


def account_key(login: str) -> str:
    """Return a form in which `@Name`, `name` and `name[bot]` are equal, to match the accounts that users type."""
    return login.lower().removeprefix("@").removesuffix(_BOT_SUFFIX)
