"""Reads a `github-metadata-backup` archive: `state.json`, `pulls/` and `issues/`, in the shape of GitHub's REST API."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final, TypeVar

from msgspec import Meta, Struct, field

from bot.errors import InputError
from bot.formats.references import parse_reference
from bot.history.timeline import (
    MAX_COMMENT_LENGTH,
    Comment,
    Event,
    ForcePush,
    History,
    Issue,
    Kind,
    Label,
    Pull,
    Review,
    account,
)
from bot.history.truth.reverts import revert_targets
from bot.storage.codec import decode
from bot.storage.disk import MIB, read_bytes

_FIX: Final = "Take the backup again."
_MAX_FILE_BYTES: Final = 256 * MIB
_KINDS: Final[dict[str | None, Kind]] = {
    "closed": "closed",
    "reopened": "reopened",
    "labeled": "labeled",
    "unlabeled": "unlabeled",
    "renamed": "renamed",
    "ready_for_review": "ready",
    "convert_to_draft": "drafted",
    "review_requested": "review_requested",
    "base_ref_deleted": "base_deleted",
    "added_to_merge_queue": "queued",
    "auto_merge_enabled": "queued",
    "auto_squash_enabled": "queued",
    "auto_rebase_enabled": "queued",
    "base_ref_changed": "retargeted",
    "automatic_base_change_succeeded": "retargeted",
    "assigned": "assigned",
    "unassigned": "unassigned",
    "locked": "locked",
    "unlocked": "unlocked",
}
_Time = Annotated[datetime, Meta(tz=True)]


class _Rest(Struct, gc=False):
    pass


class _User(_Rest):
    login: str | None = None
    type: str | None = None


class _Label(_Rest):
    name: str
    color: str | None = None
    description: str | None = None


class _Rename(_Rest):
    previous: str = field(name="from")


class _Dismissal(_Rest):
    state: str
    review_id: int


class _Event(_Rest):
    """An entry of a timeline, or a comment on the diff."""

    event: str | None = None
    id: int | None = None
    created_at: _Time | None = None
    updated_at: _Time | None = None
    submitted_at: _Time | None = None
    actor: _User | None = None
    user: _User | None = None
    assignee: _User | None = None
    requested_reviewer: _User | None = None
    commit_id: str | None = None
    label: _Label | None = None
    rename: _Rename | None = None
    state: str | None = None
    author_association: str | None = None
    dismissed_review: _Dismissal | None = None
    sha: str | None = None
    message: str | None = None
    body: str | None = None
    path: str | None = None
    pull_request_review_id: int | None = None


class _Repository(_Rest):
    full_name: str | None = None
    default_branch: str | None = None


class _Branch(_Rest):
    """`repo` is None where a fork was deleted."""

    ref: str = ""
    sha: str = ""
    repo: _Repository | None = None


class _Issue(_Rest):
    number: int
    created_at: _Time
    title: str
    html_url: str | None = None
    body: str | None = None
    user: _User | None = None
    closed_at: _Time | None = None
    labels: list[_Label] = []


class _Pull(_Issue):
    draft: bool | None = None
    merged_at: _Time | None = None
    merged_by: _User | None = None
    merge_commit_sha: str | None = None
    base: _Branch = field(default_factory=_Branch)
    head: _Branch = field(default_factory=_Branch)


class _IssueFile(_Rest):
    item: _Issue = field(name="issue")
    events: list[_Event]


class _PullFile(_Rest):
    item: _Pull = field(name="pull")
    events: list[_Event]
    comments: list[_Event] = []


class _State(_Rest):
    last_backup: _Time
    failed_pulls: list[int] = []


_FileT = TypeVar("_FileT", _IssueFile, _PullFile)


def _login(user: _User | None) -> str | None:
    return account(user.login, user.type) if user else None


def _to_event(item: _Event, kind: Kind, at: datetime) -> Event:
    event = Event(kind, at, _login(item.actor), account=_login(item.assignee or item.requested_reviewer))
    if item.label:
        event.label = item.label.name
    elif item.rename:
        event.previous_title = item.rename.previous
    elif kind == "closed":
        event.closing_commit = item.commit_id or ""
    return event


def _events(timeline: list[_Event]) -> list[Event]:
    return [
        _to_event(one, _KINDS[one.event], one.created_at) for one in timeline if one.event in _KINDS and one.created_at
    ]


def _to_comment(item: _Event, at: datetime) -> Comment:
    edited_at = item.updated_at if item.updated_at and item.updated_at > at else None
    return Comment(
        at, _login(item.user or item.actor), (item.body or "")[:MAX_COMMENT_LENGTH], edited_at, item.path or ""
    )


def _comments(timeline: list[_Event]) -> list[Comment]:
    return [_to_comment(one, one.created_at) for one in timeline if one.event == "commented" and one.created_at]


def _reviews(timeline: list[_Event]) -> Iterator[tuple[_Event, Review]]:
    """A dismissal tells the state that its review had. A text that may have been edited at any time is left out."""
    dismissals = {
        one.dismissed_review.review_id: (one.dismissed_review.state, one.created_at)
        for one in timeline
        if one.dismissed_review
    }
    for item in timeline:
        if item.event == "reviewed" and item.submitted_at:
            state, dismissed_at = dismissals.get(item.id or 0, (item.state or "", None))
            said = _to_comment(item, item.submitted_at)
            text = said.text if item.updated_at else ""
            yield (
                item,
                Review(said.at, said.author, text, said.edited_at, state=state.upper(), dismissed_at=dismissed_at),
            )


def _review_comments(file: _PullFile) -> list[Comment]:
    """A comment that was written as part of a review is hidden until the review is submitted."""
    submitted = {one.id: one.submitted_at for one in file.events if one.submitted_at}
    comments = [
        _to_comment(one, max(one.created_at, submitted.get(one.pull_request_review_id, one.created_at)))
        for one in file.comments
        if one.created_at
    ]
    return sorted(comments, key=lambda comment: comment.at)


def _to_issue(file: _IssueFile) -> Issue:
    raw = file.item
    return Issue(
        raw.number,
        raw.created_at,
        _login(raw.user),
        raw.title,
        raw.body or "",
        raw.closed_at,
        _events(file.events),
        _comments(file.events),
    )


def _to_pull(file: _PullFile) -> Pull:
    raw, timeline = file.item, file.events
    reviews = list(_reviews(timeline))
    change_requests = [
        Event("changes_requested", review.at, review.author, association=(item.author_association or "").upper())
        for item, review in reviews
        if review.state == "CHANGES_REQUESTED"
    ]
    commits = [one for one in timeline if one.event == "committed"]
    merger = next((one.actor for one in timeline if one.event == "merged"), None)
    return Pull(
        number=raw.number,
        created_at=raw.created_at,
        author=_login(raw.user),
        title=raw.title,
        body=raw.body or "",
        draft=bool(raw.draft),
        closed_at=raw.closed_at,
        merged_at=raw.merged_at,
        merged_by=_login(raw.merged_by) or _login(merger),
        events=[*change_requests, *_events(timeline)],
        comments=_comments(timeline),
        reviews=[review for _, review in reviews],
        review_comments=_review_comments(file),
        base_branch=raw.base.ref,
        head_branch=raw.head.ref,
        is_from_fork=raw.head.repo != raw.base.repo,
        base=raw.base.sha,
        head=raw.head.sha,
        force_pushes=[
            ForcePush(one.created_at, None, one.commit_id)
            for one in timeline
            if one.event == "head_ref_force_pushed" and one.created_at
        ],
        commits=[sha for sha in (raw.merge_commit_sha, *(one.sha for one in commits)) if sha],
        reverts=[target for one in commits for target in revert_targets(one.message or "")],
    )


def _check_repo(folder: Path, repo: str, names: list[str]) -> None:
    """`names` are those in the PRs' addresses. A backup that was kept up through a renaming has several."""
    if names and repo.lower() not in map(str.lower, names):
        raise InputError(
            f"{folder}: this is an archive of {names[-1]}, not of {repo}. Pass each repository's own --archive, in "
            f"the same order. If the repository was renamed or transferred, name it {names[-1]} in this command."
        )


def _read_files(folder: Path, kind: type[_FileT], noun: str) -> Iterator[_FileT]:
    numbers = set()
    paths = folder.glob("[0-9]*.json")
    for path in sorted(paths, key=lambda path: (len(path.name), path.name)):  # This is the order of their numbers.
        file = decode(read_bytes(path, _MAX_FILE_BYTES), kind, path, _FIX)
        if file.item.number in numbers:
            raise InputError(f"{path}: another file holds {noun} {file.item.number} too. Remove the copy.")
        numbers.add(file.item.number)
        yield file


def _note_labels(file: _IssueFile | _PullFile, labels: dict[str, Label]) -> None:
    """An item's own list has today's colour and description. An event has only the colour of its day."""
    for event in file.events:
        if event.label and event.label.name not in labels:
            labels[event.label.name] = Label(event.label.name, event.label.color or "")
    for label in file.item.labels:
        labels[label.name] = Label(label.name, label.color or "", label.description or "")


def read_archive(folder: Path, repo: str) -> History:
    """Read the unpacked folder. An incomplete backup is refused, and so is another repository's."""
    state_path = folder / "state.json"
    if not state_path.is_file() or not (folder / "pulls").is_dir():
        raise InputError(f"{folder}: not an archive. Pass the unpacked folder that holds state.json and pulls/.")
    state = decode(read_bytes(state_path, MIB), _State, state_path, _FIX)
    if state.failed_pulls:
        raise InputError(f"{state_path}: the backup failed to fetch {len(state.failed_pulls):,} PRs. {_FIX}")
    pulls, issues, names = [], [], []
    labels: dict[str, Label] = {}
    default_branches: Counter[str] = Counter()  # Where the archive does not name it, it is what most PRs aim at.
    for file in _read_files(folder / "pulls", _PullFile, "PR"):
        pulls.append(_to_pull(file))
        _note_labels(file, labels)
        base, address = file.item.base, parse_reference(file.item.html_url or "")
        default_branches[(base.repo and base.repo.default_branch) or base.ref or "main"] += 1
        if address and address.repo:
            names.append(address.repo)
    _check_repo(folder, repo, names)
    for issue_file in _read_files(folder / "issues", _IssueFile, "issue"):
        issues.append(_to_issue(issue_file))
        _note_labels(issue_file, labels)
    return History(
        repo,
        state.last_backup,
        sorted(pulls, key=lambda pull: pull.number),
        issues,
        labels=[labels[name] for name in sorted(labels)],
        default_branch=max(default_branches, key=default_branches.__getitem__, default="main"),
    )
