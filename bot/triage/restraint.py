"""What automation leaves to people, whatever the agent says. Each function gives the reason, or None to go ahead."""

from collections.abc import Container

from bot.formats.config import Automation
from bot.formats.snapshot import Task
from bot.history.rewind import labels_at
from bot.history.timeline import Pull
from bot.history.truth.commands import account_behind
from bot.history.truth.conventions import Conventions
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.acts import is_in_control_group


def why_not_act(task: Task, pull: Pull, automation: Automation) -> str | None:
    if is_in_control_group(task.work_unit_id):
        return "it is in the control group"
    if automation.since and task.frozen_at.date() < automation.since:
        return f"it was ready before {automation.since}, when automation begins"
    if pull.closed_at or pull.merged_at:
        return "it is no longer open"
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


def participants(pull: Pull, conventions: Conventions) -> set[str]:
    """Return the author, and the people who have commented or reviewed, which anyone may do."""
    writers = (text.author for text in (*pull.comments, *(pull.reviews or ())))
    return {login for login in (pull.author, *filter(conventions.is_person, writers)) if login}


def _has_changed(task: Task, pull: Pull) -> bool:
    changes = [event.at for event in pull.events if event.kind in ("renamed", "drafted", "retargeted")]
    changes += [change.at for change in (*(pull.edits or ()), *pull.force_pushes)]
    has_new_commits = task.change is not None and task.change.head != pull.head
    return has_new_commits or any(at > task.frozen_at for at in changes)


def _is_handled(pull: Pull, conventions: Conventions) -> bool:
    """On someone else's PR, every event but a review takes a maintainer's rights."""
    actors = (account_behind(pull, event, conventions) for event in pull.events if event.kind != "changes_requested")
    return any(login != pull.author and conventions.is_person(login) for login in actors)


def why_not_close(task: Task, pull: Pull, outsiders: set[str], conventions: Conventions) -> str | None:
    """`outsiders` are those of the participants who are known to be no maintainers."""
    if pull.author not in outsiders:
        return "its author is a maintainer, or GitHub would not say"
    if any(event.kind == "reopened" for event in pull.events):
        return "it was reopened"
    if participants(pull, conventions) - outsiders or _is_handled(pull, conventions):
        return "a maintainer has taken it up"
    if _has_changed(task, pull):
        return "it has changed since it was first ready, which is what the agent saw"
    return None
