"""What automation leaves to people, whatever the agent says. Each function gives the reason, or None to go ahead."""

from collections.abc import Container
from datetime import date
from typing import Final

from bot.formats.snapshot import Task
from bot.github.moderation import TimelineEntry
from bot.history.rewind import labels_at
from bot.history.timeline import Pull
from bot.history.truth.commands import account_behind
from bot.history.truth.conventions import Conventions
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.acts import is_in_control_group
from bot.triage.case import Case

# The events of a timeline that anyone can cause.
_OPEN_TO_ALL: Final = ("commented", "reviewed", "referenced", "cross-referenced")
# The actor of these events is whoever gets notified, and may have done nothing.
_NOTIFICATIONS: Final = ("mentioned", "subscribed", "unsubscribed")


def why_not_act(task: Task, pull: Pull) -> str | None:
    if is_in_control_group(task.work_unit_id):
        return "it is in the control group"
    if pull.closed_at or pull.merged_at:
        return "it is no longer open"
    return None


def why_not_yet(task: Task, since: date | None) -> str | None:
    """`since` is the day on which the act in question was switched on."""
    if since and task.frozen_at.date() < since:
        return f"the PR was ready before {since}, when this act was switched on"
    return None


def why_not_label(name: str, pull: Pull, existing: Container[str]) -> str | None:
    """`existing` holds the identities of the repository's labels."""
    identity = label_identity(name)
    if identity not in existing:
        return "the repository has no such label"
    if pull.events and identity in label_identities(labels_at(pull, pull.events[-1].at)):
        return "it is already on"
    if identity in label_identities(event.label for event in pull.events if event.kind == "unlabeled"):
        return "it was taken off before"
    return None


def participants(pull: Pull, timeline: list[TimelineEntry], conventions: Conventions) -> set[str]:
    """Return the author, and the people who have commented on the PR, reviewed it or referred to it."""
    others = [text.author for text in (*pull.comments, *(pull.reviews or ()))]
    others += [entry.login for entry in timeline if entry.event in _OPEN_TO_ALL]
    return {login for login in (pull.author, *filter(conventions.is_person, others)) if login}


def _has_changed(case: Case, pull: Pull, timeline: list[TimelineEntry]) -> bool:
    """Whether the PR differs from what the agent saw.

    GitHub does not date an ordinary push, so it shows only in another head, or in the dates of its commits.
    """
    changes = [event.at for event in pull.events if event.kind in ("renamed", "drafted", "retargeted")]
    changes += [change.at for change in (*(pull.edits or ()), *pull.force_pushes)]
    changes += [entry.committer.date for entry in timeline if entry.committer]
    return case.head != pull.head or any(at > case.task.frozen_at for at in changes)


def _is_handled(pull: Pull, timeline: list[TimelineEntry], conventions: Conventions) -> bool:
    """Whether a person other than the author has done something that takes a maintainer's rights.

    Any kind of event counts unless it is known to take none, so a kind that GitHub adds later counts too.
    """
    actors = [entry.login for entry in timeline if entry.event not in (*_OPEN_TO_ALL, *_NOTIFICATIONS)]
    actors += [account_behind(pull, event, conventions) for event in pull.events if event.kind != "changes_requested"]
    return any(login != pull.author and conventions.is_person(login) for login in actors)


def why_not_close(
    case: Case, pull: Pull, timeline: list[TimelineEntry], outsiders: set[str], conventions: Conventions
) -> str | None:
    """`outsiders` are those of the participants who are known to be no maintainers."""
    if not conventions.is_person(pull.author):
        return "its author is an App or a bot, which cannot object"
    if pull.author not in outsiders:
        return "its author is a maintainer, or GitHub would not say"
    if any(event.kind == "reopened" for event in pull.events):
        return "it was reopened"
    if participants(pull, timeline, conventions) - outsiders or _is_handled(pull, timeline, conventions):
        return "a maintainer has taken it up"
    if _has_changed(case, pull, timeline):
        return "it has changed since it was first ready, which is what the agent saw"
    return None
