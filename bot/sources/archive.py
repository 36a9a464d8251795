"""Reads a `github-metadata-backup` archive: `state.json` and `pulls/N.json`, in the shape of GitHub's REST API."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final

from msgspec import Meta, Struct, field

from bot.errors import InputError
from bot.formats.references import parse_reference
from bot.history.timeline import MAX_COMMENT_LENGTH, Comment, Event, History, Kind, Pull, Review, account
from bot.history.truth.reverts import revert_targets
from bot.storage.codec import decode
from bot.storage.disk import MIB, read_bytes

_FIX: Final = "Take the backup again."
_MAX_PULL_BYTES: Final = 256 * MIB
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
}
_Time = Annotated[datetime, Meta(tz=True)]


class _Rest(Struct, gc=False):
    pass


class _User(_Rest):
    login: str | None = None
    type: str | None = None


class _Label(_Rest):
    name: str


class _Rename(_Rest):
    previous: str = field(name="from")


class _Dismissal(_Rest):
    state: str
    review_id: int


class _Event(_Rest):
    event: str | None = None
    id: int | None = None
    created_at: _Time | None = None
    submitted_at: _Time | None = None
    actor: _User | None = None
    user: _User | None = None
    commit_id: str | None = None
    label: _Label | None = None
    rename: _Rename | None = None
    state: str | None = None
    author_association: str | None = None
    dismissed_review: _Dismissal | None = None
    sha: str | None = None
    message: str | None = None
    body: str | None = None


class _Pull(_Rest):
    number: int
    created_at: _Time
    title: str
    html_url: str | None = None
    body: str | None = None
    user: _User | None = None
    draft: bool | None = None
    closed_at: _Time | None = None
    merged_at: _Time | None = None
    merged_by: _User | None = None
    merge_commit_sha: str | None = None


class _File(_Rest):
    pull: _Pull
    events: list[_Event]


class _State(_Rest):
    last_backup: _Time
    failed_pulls: list[int] = []


def _login(user: _User | None) -> str | None:
    return account(user.login, user.type) if user else None


def _change_requests(reviews: list[_Event], dismissed: dict[int | None, str]) -> Iterator[Event]:
    """A dismissed review counts by the state that it had before, which `dismissed` gives by the review's id."""
    for review in reviews:
        state = dismissed.get(review.id, review.state or "")
        if state.upper() == "CHANGES_REQUESTED" and review.submitted_at:
            association = (review.author_association or "").upper()
            yield Event("changes_requested", review.submitted_at, _login(review.user), association=association)


def _to_event(item: _Event, kind: Kind, at: datetime) -> Event:
    event = Event(kind, at, _login(item.actor))
    if item.label:
        event.label = item.label.name
    elif item.rename:
        event.previous_title = item.rename.previous
    elif kind == "closed":
        event.closing_commit = item.commit_id or ""
    return event


def _to_pull(file: _File) -> Pull:
    raw = file.pull
    events, comments, reviews, reverts = [], [], [], []
    commits = [raw.merge_commit_sha] if raw.merge_commit_sha else []
    dismissed: dict[int | None, str] = {}
    merged_by = _login(raw.merged_by)
    for item in file.events:
        name = item.event
        if name in _KINDS and item.created_at:
            events.append(_to_event(item, _KINDS[name], item.created_at))
        elif name == "committed" and item.sha:
            commits.append(item.sha)
            reverts += revert_targets(item.message or "")
        elif name == "commented" and item.body and item.created_at:
            comments.append(Comment(item.created_at, _login(item.user or item.actor), item.body[:MAX_COMMENT_LENGTH]))
        elif name == "reviewed":
            reviews.append(item)
        elif name == "merged":
            merged_by = merged_by or _login(item.actor)
        elif item.dismissed_review:
            dismissed[item.dismissed_review.review_id] = item.dismissed_review.state
    return Pull(
        number=raw.number,
        created_at=raw.created_at,
        author=_login(raw.user),
        title=raw.title,
        body=raw.body or "",
        draft=bool(raw.draft),
        closed_at=raw.closed_at,
        merged_at=raw.merged_at,
        merged_by=merged_by,
        events=[*_change_requests(reviews, dismissed), *events],
        comments=comments,
        reviews=[
            Review(one.submitted_at, _login(one.user), "", state=one.state or "") for one in reviews if one.submitted_at
        ],
        commits=commits,
        reverts=reverts,
    )


def _check_repo(folder: Path, repo: str, names: list[str]) -> None:
    """`names` are those in the PRs' addresses. A backup that was kept up through a renaming has several."""
    if names and repo.lower() not in map(str.lower, names):
        raise InputError(
            f"{folder}: this is an archive of {names[-1]}, not of {repo}. Pass each repository's own --archive, in "
            f"the same order. If the repository was renamed or transferred, name it {names[-1]} in this command."
        )


def read_archive(folder: Path, repo: str) -> History:
    """Read every PR in the unpacked folder. An incomplete backup is refused, and so is another repository's."""
    state_path = folder / "state.json"
    if not state_path.is_file() or not (folder / "pulls").is_dir():
        raise InputError(f"{folder}: not an archive. Pass the unpacked folder that holds state.json and pulls/.")
    state = decode(read_bytes(state_path, MIB), _State, state_path, _FIX)
    if state.failed_pulls:
        raise InputError(f"{state_path}: the backup failed to fetch {len(state.failed_pulls):,} PRs. {_FIX}")
    pulls: dict[int, Pull] = {}
    names = []
    paths = (folder / "pulls").glob("[0-9]*.json")
    for path in sorted(paths, key=lambda path: (len(path.name), path.name)):  # This is the order of PR numbers.
        file = decode(read_bytes(path, _MAX_PULL_BYTES), _File, path, _FIX)
        address = parse_reference(file.pull.html_url or "")
        if address and address.repo:
            names.append(address.repo)
        pull = _to_pull(file)
        if pull.number in pulls:
            raise InputError(f"{path}: another file holds PR {pull.number} too. Remove the copy.")
        pulls[pull.number] = pull
    _check_repo(folder, repo, names)
    return History(repo, state.last_backup, [pulls[number] for number in sorted(pulls)])
