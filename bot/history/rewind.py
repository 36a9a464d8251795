"""A PR as it stood at an instant, events at that instant included."""

from collections.abc import Sequence
from datetime import datetime

from bot.history.timeline import Pull
from bot.label_names import label_identity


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


def is_open_at(pull: Pull, at: datetime) -> bool:
    if at < pull.created_at or (pull.merged_at is not None and pull.merged_at <= at):
        return False
    is_open = True
    for event in pull.events:
        if event.at > at:
            break
        if event.kind in ("closed", "reopened"):
            is_open = event.kind == "reopened"
    return is_open


def title_at(pull: Pull, at: datetime) -> str:
    for event in pull.events:
        if event.kind == "renamed" and event.at > at:
            return event.previous_title
    return pull.title


def labels_at(pull: Pull, at: datetime) -> list[str]:
    labels = {}
    for event in pull.events:
        if event.at > at:
            break
        if event.kind == "labeled":
            labels[label_identity(event.label)] = event.label
        elif event.kind == "unlabeled":
            labels.pop(label_identity(event.label), None)
    return sorted(labels.values())


def body_at(pull: Pull, at: datetime) -> str | None:
    """Return the body at the instant, or None when the edit history does not show it."""
    if pull.edits is None:
        return None
    earlier = [edit for edit in pull.edits if edit.at <= at]
    if len(earlier) == len(pull.edits):
        return pull.body
    if not earlier:
        return None
    earlier.sort(key=lambda edit: edit.at)
    return earlier[-1].text


def tip_after(pull: Pull, at: datetime) -> str | None:
    """A commit whose ancestry holds the head at `at`: what the next force-push replaced, else today's head."""
    later = [push for push in pull.force_pushes if push.at > at]
    return min(later, key=lambda push: push.at).before if later else pull.head


def head_at(line: Sequence[tuple[str, datetime]], at: datetime) -> str | None:
    """The head at `at`, given the PR's commits and their dates, oldest first.

    A commit cannot have been pushed before it was made, nor before its parent, whatever its own date says.
    """
    head = None
    for sha, committed_at in line:
        if committed_at > at:
            break
        head = sha
    return head
