"""A repository's pull requests over time. Both the archive and the live reader produce these types."""

from datetime import datetime
from operator import attrgetter
from typing import Literal

from msgspec import Struct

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
]
MAX_COMMENT_LENGTH = 2000
_BOT_SUFFIX = "[bot]"


class Event(Struct, gc=False, omit_defaults=True):
    """Something that happened to a PR. `actor` is None where the account is deleted or unknown."""

    kind: Kind
    at: datetime
    actor: str | None = None
    label: str = ""  # For "labeled" and "unlabeled".
    previous_title: str = ""  # For "renamed".
    association: str = ""  # For "changes_requested": the reviewer's tie to the repository, such as MEMBER.
    closing_commit: str = ""  # For "closed", if a commit closed the PR.


class Comment(Struct, gc=False):
    """A comment in the PR's conversation. Only its first `MAX_COMMENT_LENGTH` characters are kept."""

    at: datetime
    author: str | None
    text: str


class Edit(Struct, gc=False):
    """The whole body after an edit, or None where that revision was erased."""

    at: datetime
    text: str | None


class ForcePush(Struct, gc=False):
    """`before` is the head that was replaced, or None where GitHub no longer has it."""

    at: datetime
    before: str | None


class Pull(Struct, gc=False, omit_defaults=True):
    """`title`, `body`, `draft` and `head` are today's values. `edits` is None where they are not known.

    `is_reviewed` says whether anyone but the author has reviewed the PR, and is None where that was not read.
    `is_incomplete` says that GitHub withheld a part of the PR, so that no truth may be drawn from it.
    """

    number: int
    created_at: datetime
    author: str | None
    title: str
    body: str = ""
    draft: bool = False
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    merged_by: str | None = None
    events: list[Event] = []
    comments: list[Comment] = []
    is_reviewed: bool | None = None
    edits: list[Edit] | None = None
    base: str = ""
    head: str = ""
    force_pushes: list[ForcePush] = []
    commits: list[str] = []
    reverts: list[str] = []
    is_incomplete: bool = False

    def __post_init__(self) -> None:
        self.events.sort(key=attrgetter("at"))
        self.comments.sort(key=attrgetter("at"))
        if self.closed_at and not self.merged_at:
            states = [event.kind for event in self.events if event.kind in ("closed", "reopened")]
            if not states or states[-1] != "closed":  # Old timelines can lack the event.
                self.events.append(Event("closed", self.closed_at))
                self.events.sort(key=attrgetter("at"))


class History(Struct):
    repo: str
    captured_at: datetime
    pulls: list[Pull]


def account(login: str | None, kind: str | None) -> str | None:
    """Spell an account the same way for both APIs: None for a deleted account, and a `[bot]` suffix on every App."""
    if not login or login == "ghost":
        return None
    return login + _BOT_SUFFIX if kind == "Bot" and not login.endswith(_BOT_SUFFIX) else login


def account_key(login: str) -> str:
    """Return a form in which `@Name`, `name` and `name[bot]` are equal, to match the accounts that users type."""
    return login.lower().removeprefix("@").removesuffix(_BOT_SUFFIX)
