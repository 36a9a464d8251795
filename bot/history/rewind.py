"""A PR or an issue as it stood at an instant, events at that instant included."""

from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from bot.history.timeline import Check, Comment, Event, Issue, Pull, Review, Revision, merged_at
from bot.label_names import label_identity

ItemT = TypeVar("ItemT", bound=Issue)
CommentT = TypeVar("CommentT", bound=Comment)


def first_ready(pull: Pull) -> datetime | None:
    """When the PR was opened or, if it was opened as a draft, first marked ready."""
    for event in pull.events:
        if event.kind == "ready":
            return event.at
        if event.kind == "drafted":
            return pull.created_at
    return None if pull.draft else pull.created_at


def first_offered(pull: Pull, *, is_by_bot: bool) -> datetime | None:
    """When the PR was first offered for triage. A coding agent leaves its PR a draft, and asks for a review instead."""
    times = [first_ready(pull)]
    if is_by_bot:
        times += [event.at for event in pull.events if event.kind == "review_requested"]
    return min((at for at in times if at is not None), default=None)


def is_open_at(item: Issue, at: datetime) -> bool:
    merged = merged_at(item)
    if at < item.created_at or (merged is not None and merged <= at):
        return False
    is_open = True
    for event in item.events:
        if event.at > at:
            break
        if event.kind in ("closed", "reopened"):
            is_open = event.kind == "reopened"
    return is_open


def title_at(item: Issue, at: datetime) -> str:
    rename = _next_event(item, at, "renamed")
    return rename.previous_title if rename else item.title


def is_draft_at(pull: Pull, at: datetime) -> bool:
    change = _next_event(pull, at, "ready", "drafted")
    return change.kind == "ready" if change else pull.draft


def base_branch_at(pull: Pull, at: datetime) -> str:
    retargeting = _next_event(pull, at, "retargeted")
    return retargeting.previous_base if retargeting else pull.base_branch


def labels_at(item: Issue, at: datetime) -> list[str]:
    labels = {}
    for event in item.events:
        if event.at > at:
            break
        if event.kind == "labeled":
            labels[label_identity(event.label)] = event.label
        elif event.kind == "unlabeled":
            labels.pop(label_identity(event.label), None)
    return sorted(labels.values())


def body_at(item: Issue, at: datetime) -> str | None:
    """Return the body at the instant, or None when the edit history does not show it."""
    if item.edits is None:
        return None
    earlier = [edit for edit in item.edits if edit.at <= at]
    if len(earlier) == len(item.edits):
        return item.body
    if not earlier:
        return None
    earlier.sort(key=lambda edit: edit.at)
    return earlier[-1].text


def revision_at(pull: Pull, at: datetime) -> Revision | None:
    """Return the PR's code at the instant, or None where it is not known."""
    revision = next((revision for revision in reversed(pull.revisions) if revision.at <= at), None)
    return revision if revision and revision.head else None


def _next_event(item: Issue, at: datetime, *kinds: str) -> Event | None:
    """The first change after an instant tells what stood at it."""
    return next((event for event in item.events if event.at > at and event.kind in kinds), None)


def _comments_at(comments: list[CommentT], at: datetime) -> list[CommentT]:
    """A comment that was edited later stood there, but its text then is not known."""
    return [
        replace(comment, text="", edited_at=None) if comment.edited_at and comment.edited_at > at else comment
        for comment in comments
        if comment.at <= at
    ]


def _review_at(review: Review, at: datetime) -> Review:
    return replace(review, dismissed_at=None) if review.dismissed_at and review.dismissed_at > at else review


def _check_at(check: Check, at: datetime) -> Check:
    return replace(check, ended_at=None, conclusion=None) if check.ended_at and check.ended_at > at else check


def _rewind_pull(pull: Pull, at: datetime) -> dict[str, object]:
    """Pointers into git are today's, so they go. A merged PR's commits no longer change."""
    is_merged = pull.merged_at is not None and pull.merged_at <= at
    return {
        "draft": is_draft_at(pull, at),
        "merged_at": pull.merged_at if is_merged else None,
        "merged_by": pull.merged_by if is_merged else None,
        "base_branch": base_branch_at(pull, at),
        "reviews": pull.reviews and [_review_at(review, at) for review in _comments_at(pull.reviews, at)],
        "review_comments": _comments_at(pull.review_comments, at),
        "revisions": [revision for revision in pull.revisions if revision.at <= at],
        "checks": [_check_at(check, at) for check in pull.checks if check.at <= at],
        "base": "",
        "head": "",
        "force_pushes": [],
        "commits": pull.commits if is_merged else [],
        "reverts": pull.reverts if is_merged else [],
    }


def rewind(item: ItemT, at: datetime) -> ItemT:
    """Return the PR or the issue as a history that was captured at the instant would hold it. It must exist by then."""
    events = [event for event in item.events if event.at <= at]
    closed_at, merged = None, merged_at(item)
    if not is_open_at(item, at):
        closed_at = merged if merged and merged <= at else max(event.at for event in events if event.kind == "closed")
    edits = [edit for edit in item.edits or () if edit.at <= at]
    was_edited = any(edit.at > item.created_at for edit in edits)  # GitHub lists the first text only after an edit.
    return replace(
        item,
        title=title_at(item, at),
        body=body_at(item, at),
        closed_at=closed_at,
        events=events,
        comments=_comments_at(item.comments, at),
        edits=edits if was_edited else [],
        **(_rewind_pull(item, at) if isinstance(item, Pull) else {}),
    )
