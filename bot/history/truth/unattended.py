"""What was done to a PR on nobody's command, and what people then made of it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Final

from bot.formats.truth import AutomaticClose, OwnLabels
from bot.history.rewind import labels_at
from bot.history.timeline import Event, Pull
from bot.history.truth.acts import Window, only_restarted_ci
from bot.history.truth.commands import account_behind
from bot.history.truth.conventions import Conventions, merger
from bot.history.truth.endings import fate_of, find_endings
from bot.label_names import label_identities, label_identity

_HANDLING: Final = ("closed", "labeled", "unlabeled", "changes_requested", "drafted")


def automatic_close(pull: Pull, conventions: Conventions, captured_at: datetime) -> AutomaticClose | None:
    """Return the first time that a bot or the user's own agent rejected the PR on nobody's command.

    A bot that withdraws its own PR, lands one, closes a stale one or restarts CI rejects nothing.
    """
    for ending in find_endings(pull, conventions):
        is_a_judgement = ending.cause is None or ending.cause.kind == "own_agent"
        if ending.by in (None, pull.author) or conventions.is_person(ending.by) or not is_a_judgement:
            continue
        reopenings = [event for event in pull.events if event.kind == "reopened" and event.at >= ending.close.at]
        is_reopened = any(conventions.is_person(account_behind(pull, event, conventions)) for event in reopenings)
        if is_reopened or not only_restarted_ci(ending):
            is_merged = fate_of(pull, conventions, captured_at)[0] == "merged"
            return AutomaticClose(ending.close.at, undone=is_reopened or is_merged)
    return None


def _handlings(pull: Pull, conventions: Conventions) -> Iterator[datetime]:
    """Yield the instants at which a maintainer worked on the PR, and so had its labels in view."""
    if pull.merged_at and conventions.is_person(merger(pull)):
        yield pull.merged_at
    for event in pull.events:
        by = account_behind(pull, event, conventions) if event.kind in _HANDLING else None
        is_maintainers = event.kind != "changes_requested" or conventions.is_maintainer_review(event)
        if by != pull.author and conventions.is_person(by) and is_maintainers:
            yield event.at
    for comment in (*pull.comments, *(pull.reviews or ())):
        if comment.author != pull.author and conventions.is_maintainer(comment.author):
            yield comment.at


def _is_own_labelling(pull: Pull, event: Event, conventions: Conventions) -> bool:
    return (
        event.kind == "labeled"
        and conventions.is_own_labeller(account_behind(pull, event, conventions))
        and conventions.label_action(event.label) is not None
        and not (conventions.is_stale_label(event.label) or conventions.is_landing_label(event.label))
    )


def own_labels(pull: Pull, window: Window, wanted: list[str], conventions: Conventions) -> OwnLabels | None:
    """Say what became of the labels that the user's own agent put on in the window.

    Those that were on the task, or that people put on too (`wanted`), are not the agent's own.
    """
    labellings = [event for event in pull.events if event.at in window and _is_own_labelling(pull, event, conventions)]
    if not labellings:
        return None
    seen = set(label_identities([*wanted, *labels_at(pull, window.start)]))
    handlings = list(_handlings(pull, conventions))
    labels = OwnLabels()
    for labelling in labellings:
        name = label_identity(labelling.label)
        if name in seen:
            continue
        seen.add(name)
        removals = [
            event
            for event in pull.events
            if event.kind == "unlabeled" and event.at >= labelling.at and label_identity(event.label) == name
        ]
        if any(conventions.is_person(account_behind(pull, event, conventions)) for event in removals):
            labels.removed += (labelling.label,)
        elif any(at > labelling.at and name in label_identities(labels_at(pull, at)) for at in handlings):
            labels.kept += (labelling.label,)
        else:
            labels.unreviewed += (labelling.label,)
    return labels if labels != OwnLabels() else None
