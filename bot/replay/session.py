"""GitHub as one task sees it: the repository at the task's instant, with the agent's own writes laid over it.

The REST and GraphQL APIs are both views of this. Every date here is the history's own, until `show` moves it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Final, Literal, Protocol

from msgspec import Struct

from bot.formats.base import Action
from bot.formats.config import Config
from bot.formats.trace import MOST_LINES, Trace
from bot.history.instant import RepositoryAt
from bot.history.rewind import labels_at, revision_at
from bot.history.timeline import Comment, Event, History, Issue, Kind, Label, Pull, Review, Revision, merged_at
from bot.label_names import label_identity
from bot.replay.limits import check_comment, check_length
from bot.replay.messages import Refusal, Unserved
from bot.replay.model_calls import ModelCalls

# The account that the agent's writes appear under, as they would in a workflow.
AGENT: Final = "github-actions[bot]"
# A workflow's own token. It differs from the other made-up tokens, since GitHub lets it read less.
WORKFLOW_TOKEN: Final = "ghs_" + "MadeUpForTheWorkflow".ljust(36, "0")

# A search's qualifiers, as in ("is", "pr") or ("label", "bug").
Qualifiers = Sequence[tuple[str, str]]
Order = Literal["created", "updated", "comments"]

NO_CODE: Final = "the repository's files, which this benchmark does not have"
# The base commit of a PR whose code is not known.
MADE_UP_BASE: Final = "b" * 40

# A comment's id is made of its item's number and its place, since GitHub's own would say when it was written.
_IDS_AN_ITEM: Final = 100_000
_REVIEW_STATES: Final = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}


class Entry(Struct):
    """A file or a folder of a commit."""

    path: str
    kind: Literal["file", "dir", "symlink", "submodule"]
    sha: str
    size: int


class GitCommit(Struct):
    sha: str
    tree: str
    parents: list[str]
    author_name: str
    author_email: str
    authored_at: datetime
    committed_at: datetime
    message: str


class PendingReview(Struct):
    """A review that the agent has begun. Nobody else sees it, so it is no write until it is submitted."""

    text: str
    comments: list[Comment] = []


class Code(Protocol):
    """The repository's git history, as far as a session may see it. What it may not see is a 404."""

    def resolve(self, session: "Session", ref: str | None) -> str:
        """Return the commit that a branch, `pull/N/head` or a SHA names. No ref, or its base branch, is the base."""

    def log(
        self, session: "Session", sha: str, path: str = "", *, skip: int = 0, limit: int = 1
    ) -> list[GitCommit]: ...

    def read(self, session: "Session", sha: str, path: str) -> tuple[Entry, bytes | list[Entry]]:
        """Return a file with its content, or a folder with its entries."""

    def tree(self, session: "Session", sha: str) -> list[Entry]:
        """Return every file and folder of a commit."""

    def patches(self, session: "Session", base: str, head: str) -> dict[str, str]:
        """Return each changed file's part of the diff, with git's header, by its path."""


class Index(Protocol):
    """Finds PRs and issues as a session sees them, and returns their numbers."""

    def find(self, session: "Session", qualifiers: Qualifiers, order: Order, *, descending: bool) -> list[int]: ...

    def search(self, session: "Session", query: str) -> list[int]:
        """Run a query in GitHub's search syntax. Its dates are the agent's, and `sort:` sets the order."""


class Replayed(Struct):
    """What all the sessions on one repository share.

    `code` is None where the benchmark has none. Then only `own_files` are served, which holds the content of each of
    the agent's own files by its path in the repository.
    """

    history: History
    config: Config
    index: Index
    code: Code | None = None
    own_files: Mapping[str, bytes] = {}
    # The labels that the agent's own files may name.
    own_labels: Sequence[str] = ()


def _note(lines: list[str], line: str) -> None:
    if len(lines) < MOST_LINES and line not in lines:
        lines.append(line)


class Session:
    """One call of the agent on the PR `number`. `written` holds each PR and issue that it changed, as it left it."""

    def __init__(self, replayed: Replayed, number: int, at: datetime, now: datetime) -> None:
        self.replayed = replayed
        self.repo = replayed.history.repo
        self.owner = self.repo.partition("/")[0]
        self.number = number
        self.at = at
        self.past = RepositoryAt(replayed.history, at)
        self.shift = now.replace(microsecond=0) - at
        # All writes share one instant, so that the answer does not depend on how long the agent took.
        self.written_at = at + timedelta(seconds=1)
        self.written: dict[int, Issue] = {}
        # Statuses, check runs and reactions, which the history has no place for, by the REST list that holds them.
        self.posted: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self.trace = Trace()
        self.model_calls = ModelCalls()
        # The action and the reason, if `[answers]` made a failed step, a status or a comment the answer.
        self.signalled: tuple[Action, str] | None = None
        # The paths of the files that the agent asked the API for, whether or not they exist.
        self.files_read: set[str] = set()
        self._deleted_comments: set[int] = set()
        self._new_labels: list[Label] = []
        self._pending_reviews: dict[int, PendingReview] = {}

    def show(self, at: datetime | None) -> str | None:
        """Spell a date of the history as the agent is to see it, moved forward so that the task's instant is now."""
        return f"{at + self.shift:%Y-%m-%dT%H:%M:%SZ}" if at else None

    def note_request(self, line: str) -> None:
        _note(self.trace.requests, line)

    def note_stand_in(self, name: str) -> None:
        _note(self.trace.stand_ins, name)

    def note_lacked(self, item: Issue, part: Literal["body", "diff"]) -> None:
        """Record that the agent read a part of an item that the benchmark lacks, if the item is its own PR."""
        if item.number == self.number:
            _note(self.trace.lacked, part)

    def note_unserved(self, error: Unserved) -> None:
        _note(self.trace.unserved, str(error))
        self.model_calls.note_gap(str(error), len(self.trace.writes))

    def note_refused(self, host: str) -> None:
        _note(self.trace.refused, host)

    def note_write(self, number: int | None, what: str) -> None:
        """Record a write in words. One that changes nothing that can be read back, such as a status, needs no more."""
        _note(self.trace.writes, what if number in (None, self.number) else f"#{number}: {what}")

    def item(self, number: int) -> Issue:
        item = self.written.get(number) or self.past.item(number)
        if item is None:
            raise Refusal(404, "Not Found")
        return item

    def pull(self, number: int) -> Pull:
        item = self.item(number)
        if not isinstance(item, Pull):
            raise Refusal(404, "Not Found")
        return item

    def body(self, item: Issue) -> str:
        if item.body is None:
            self.note_stand_in("an empty body")
        return item.body or ""

    def revision(self, pull: Pull) -> Revision:
        """Return a PR's commits and files."""
        revision = revision_at(pull, self.at)
        if revision is None:
            self.note_lacked(pull, "diff")
        if revision is None and self.replayed.code is None:
            raise Unserved("the code of a PR, which this benchmark does not have")
        if revision is None:  # A list of many PRs must not fail for one of them.
            self.note_stand_in("no files and no commits, for another PR whose code is not stored")
        return revision or Revision(self.at)

    @property
    def code(self) -> Code:
        if self.replayed.code is None:
            raise Unserved(NO_CODE)
        return self.replayed.code

    def updated_at(self, item: Issue) -> datetime:
        happenings: list[Event | Comment] = [*item.events, *item.comments]
        return max([item.created_at, *(one.at for one in happenings), merged_at(item) or item.created_at])

    def first_id(self, item: Issue) -> int:
        """Return the id of an item's first comment, review or event."""
        return item.number * _IDS_AN_ITEM

    def comments(self, item: Issue) -> dict[int, Comment]:
        """Return the conversation by each comment's id."""
        by_id = enumerate(item.comments, self.first_id(item))
        return {comment_id: comment for comment_id, comment in by_id if comment_id not in self._deleted_comments}

    def comment(self, comment_id: int) -> tuple[Issue, Comment]:
        item = self.item(comment_id // _IDS_AN_ITEM)
        if comment := self.comments(item).get(comment_id):
            return item, comment
        raise Refusal(404, "Not Found")

    def reviews(self, pull: Pull) -> dict[int, Review]:
        """Return a PR's reviews by their ids. The agent's pending one comes last, and keeps its id when submitted."""
        if pull.reviews is None:
            self.note_stand_in("no reviews, where the benchmark does not have them")
        reviews = list(pull.reviews or ())
        if pending := self._pending_reviews.get(pull.number):
            reviews.append(Review(self.written_at, AGENT, pending.text, state="PENDING"))
        return dict(enumerate(reviews, self.first_id(pull)))

    def review(self, review_id: int) -> tuple[Pull, Review]:
        pull = self.pull(review_id // _IDS_AN_ITEM)
        if review := self.reviews(pull).get(review_id):
            return pull, review
        raise Refusal(404, "Not Found")

    def review_comments(self, pull: Pull) -> dict[int, Comment]:
        return dict(enumerate(pull.review_comments, self.first_id(pull)))

    def events(self, item: Issue) -> dict[int, Event]:
        return dict(enumerate(item.events, self.first_id(item)))

    def labels(self) -> list[Label]:
        """Return today's list, with the labels that `paretobot.toml` names and those that the agent made."""
        named = self.replayed.config.labels
        extra = [Label(name) for name in (*named.close, *named.request_changes, *named.hold, *named.ignore)]
        labels: dict[str, Label] = {}
        for label in (*self.replayed.history.labels, *extra, *self._new_labels):
            labels.setdefault(label_identity(label.name), label)
        return list(labels.values())

    def label(self, name: str) -> Label | None:
        return next((one for one in self.labels() if label_identity(one.name) == label_identity(name)), None)

    def label_by_name(self, name: str) -> Label | None:
        """Look a label up for the agent. One that its own files name exists, as it would in its own repository."""
        label = self.label(name)
        if label is None and label_identity(name) in map(label_identity, self.replayed.own_labels):
            self.note_stand_in("a label that the agent's files name, and that the repository lacks")
            return Label(name)
        return label

    def labels_on(self, item: Issue) -> list[Label]:
        return [self.label(name) or Label(name) for name in labels_at(item, self.written_at)]

    @cached_property
    def is_owned_by_person(self) -> bool:
        """An organization never opens, labels or merges a PR, so an owner that had done so is a person."""
        account = self.past.account(self.owner)
        own_pull = self.past.item(self.number)
        return bool(account.maintainer_since or account.records or (own_pull and own_pull.author == self.owner))

    @cached_property
    def maintainers(self) -> dict[str, datetime]:
        """Return the accounts that earlier events show to be maintainers, with the date of the first such event."""
        dates = {login: self.past.account(login).maintainer_since for login in self.replayed.history.accounts}
        owners = {self.owner: self.at} if self.is_owned_by_person else {}
        return owners | {login: since for login, since in dates.items() if since}

    def association(self, login: str | None) -> str:
        self.note_stand_in("an association or a permission, derived from earlier events")
        if login is None:
            return "NONE"
        if login.lower() == self.owner.lower():
            return "OWNER"
        role = self.past.role(login)
        if role == "maintainer":
            return "COLLABORATOR" if self.is_owned_by_person else "MEMBER"
        return "CONTRIBUTOR" if role == "contributor" else "FIRST_TIME_CONTRIBUTOR"

    def permission(self, login: str) -> Literal["admin", "write", "read"]:
        """No event shows who is an admin. That is taken to be the owner, or an organization's earliest maintainers."""
        if login == AGENT:
            return "write"
        association = self.association(login)
        if association == "MEMBER":
            return "admin" if self.maintainers[login] == min(self.maintainers.values()) else "write"
        if association == "OWNER":
            return "admin"
        return "write" if association == "COLLABORATOR" else "read"

    def _change(self, number: int, what: str) -> Issue:
        """Return the session's own copy of an item, for a write to change."""
        item = self.written[number] = self.written.get(number) or deepcopy(self.item(number))
        self.note_write(number, what)
        return item

    def _change_pull(self, number: int, what: str) -> Pull:
        self.pull(number)
        self._change(number, what)
        return self.pull(number)

    def add_event(self, number: int, kind: Kind, account: str | None = None) -> None:
        """Lock or unlock an item, assign an account to it, or ask an account for a review."""
        what = " ".join(filter(None, [kind.replace("_", " "), account]))
        self._change(number, what).events.append(Event(kind, self.written_at, AGENT, account=account))

    def open_issue(self, title: str, body: str) -> int:
        """Return the issue's number, which is the next one at the task's instant."""
        check_length("title", title)
        check_length("body", body)
        earlier = [number for number, item in self.replayed.history.by_number.items() if item.created_at <= self.at]
        number = max(*earlier, *self.written, self.number) + 1
        self.written[number] = Issue(number, self.written_at, AGENT, title, body, edits=[])
        self.note_write(number, f"opened the issue {title}")
        return number

    def create_label(self, label: Label) -> Label:
        check_length("label name", label.name)
        check_length("label description", label.description)
        self._new_labels.append(label)
        return self.label(label.name) or label

    def set_labels(self, number: int, names: Iterable[str]) -> None:
        """Leave exactly these labels on an item. As on GitHub, one that does not exist yet is made."""
        before = {label_identity(name): name for name in labels_at(self.item(number), self.written_at)}
        after = {label_identity(name): (self.label(name) or self.create_label(Label(name))).name for name in names}
        check_length("labels", after)
        changes: list[tuple[Kind, str]] = [("unlabeled", before[key]) for key in before if key not in after]
        changes += [("labeled", after[key]) for key in after if key not in before]
        for kind, name in changes:
            item = self._change(number, f"{'added' if kind == 'labeled' else 'removed'} the label {name}")
            item.events.append(Event(kind, self.written_at, AGENT, label=name))

    def add_comment(self, number: int, text: str) -> int:
        check_comment(text)
        item = self._change(number, f"commented: {text}")
        item.comments.append(Comment(self.written_at, AGENT, text))
        return max(self.comments(item))

    def add_review_comment(self, number: int, path: str, text: str) -> int:
        check_comment(text)
        pull = self._change_pull(number, f"commented on {path}: {text}")
        pull.review_comments.append(Comment(self.written_at, AGENT, text, path=path))
        return max(self.review_comments(pull))

    def edit_comment(self, comment_id: int, text: str) -> None:
        check_comment(text)
        self._change(self.comment(comment_id)[0].number, f"edited a comment: {text}")
        _, comment = self.comment(comment_id)
        comment.text, comment.edited_at = text, self.written_at

    def delete_comment(self, comment_id: int) -> None:
        self._change(self.comment(comment_id)[0].number, "deleted a comment")
        self._deleted_comments.add(comment_id)

    def edit(self, number: int, *, title: str | None = None, body: str | None = None) -> None:
        check_length("title", title)
        check_length("body", body)
        item = self.item(number)
        if title is not None and title != item.title:
            item = self._change(number, f"changed the title to {title}")
            item.events.append(Event("renamed", self.written_at, AGENT, previous_title=item.title))
            item.title = title
        if body is not None and body != (item.body or ""):
            self._change(number, "edited the body").body = body

    def set_open(self, number: int, *, is_open: bool) -> None:
        item = self.item(number)
        if merged_at(item):
            raise Refusal(422, "The pull request is already merged.")
        if is_open != (item.closed_at is None):
            kind: Kind = "reopened" if is_open else "closed"
            self.add_event(number, kind)
            self.written[number].closed_at = None if is_open else self.written_at

    def set_draft(self, number: int, *, is_draft: bool) -> None:
        if self.pull(number).draft != is_draft:
            pull = self._change_pull(number, "turned it into a draft" if is_draft else "marked it ready")
            pull.events.append(Event("drafted" if is_draft else "ready", self.written_at, AGENT))
            pull.draft = is_draft

    def add_review(self, number: int, state: str, text: str) -> Review:
        """`state` is APPROVED, CHANGES_REQUESTED or COMMENTED."""
        pull = self._change_pull(number, f"reviewed it ({state.lower().replace('_', ' ')}): {text}")
        review = Review(self.written_at, AGENT, text, state=state)
        pull.reviews = [*(pull.reviews or ()), review]
        if state == "CHANGES_REQUESTED":
            pull.events.append(Event("changes_requested", self.written_at, AGENT))
        return review

    def _begin_review(self, number: int, text: str) -> int:
        """Start a pending review, and return its id."""
        pull = self.pull(number)
        check_length("body", text)
        if number in self._pending_reviews:
            raise Refusal(422, "User can only have one pending review per pull request")
        self._pending_reviews[number] = PendingReview(text)
        return max(self.reviews(pull))

    def _pending_number(self, review_id: int) -> int:
        pull, review = self.review(review_id)
        if review.state != "PENDING":
            raise Refusal(422, "The review is not pending.")
        return pull.number

    def add_pending_comment(self, review_id: int, path: str, text: str) -> tuple[int, Comment]:
        """Return the comment, after the id that it gets if no other comment comes before it is submitted."""
        check_comment(text)
        pull = self.pull(self._pending_number(review_id))
        comments = self._pending_reviews[pull.number].comments
        comments.append(Comment(self.written_at, AGENT, text, path=path))
        return self.first_id(pull) + len(pull.review_comments) + len(comments) - 1, comments[-1]

    def discard_review(self, review_id: int) -> PendingReview:
        return self._pending_reviews.pop(self._pending_number(review_id))

    def submit_review(self, review_id: int, event: str, text: str = "") -> None:
        """`event` is APPROVE, REQUEST_CHANGES or COMMENT. Without a text, the review keeps the one it began with."""
        if event not in _REVIEW_STATES:
            raise Refusal(422, f"A review cannot be submitted as {event}.")
        check_length("body", text)
        number, pending = self._pending_number(review_id), self.discard_review(review_id)
        self.add_review(number, _REVIEW_STATES[event], text or pending.text)
        for comment in pending.comments:
            self.add_review_comment(number, comment.path, comment.text)

    def post_review(self, number: int, event: str | None, text: str, comments: Sequence[tuple[str, str]]) -> int:
        """Make a review with comments, each a path and a text, and return its id. Without an event it is pending."""
        for _, comment in comments:
            check_comment(comment)
        review_id = self._begin_review(number, text)
        for path, comment in comments:
            self.add_pending_comment(review_id, path, comment)
        if event:
            self.submit_review(review_id, event)
        return review_id

    def merge(self, number: int) -> None:
        """Turning on auto-merge, or joining the merge queue, counts as a merge too."""
        if self.pull(number).closed_at:
            raise Refusal(405, "Pull Request is not mergeable")
        pull = self._change_pull(number, "merged it")
        pull.merged_at = pull.closed_at = self.written_at
        pull.merged_by = AGENT
