"""The labels that a repository uses: which an agent may be offered, and which are nobody's judgement."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from bot.history.rewind import labels_at
from bot.history.timeline import Event, Pull
from bot.history.truth.acts import Window
from bot.history.truth.commands import account_behind
from bot.history.truth.conventions import Conventions
from bot.label_names import distinct_labels, labels_except


class Vocabulary(Struct):
    """`first_used` says when a person first put each label on. `unscored` holds all the other labels."""

    first_used: dict[str, datetime]
    unscored: list[str]


def _is_a_persons(labelling: Event, pull: Pull, conventions: Conventions) -> bool:
    """A label that a bot put on at someone's command is that person's."""
    return conventions.is_person(account_behind(pull, labelling, conventions))


def find_vocabulary(pulls: Iterable[Pull], conventions: Conventions) -> Vocabulary:
    first_used: dict[str, datetime] = {}
    seen = set()
    for pull in pulls:
        for event in pull.events:
            if event.kind != "labeled":
                continue
            seen.add(event.label)
            is_earliest = event.label not in first_used or event.at < first_used[event.label]
            if is_earliest and conventions.label_action(event.label) and _is_a_persons(event, pull, conventions):
                first_used[event.label] = event.at
    earliest_spellings = distinct_labels(sorted(first_used, key=lambda name: (first_used[name], name)))
    offered = {name: first_used[name] for name in sorted(earliest_spellings)}
    return Vocabulary(offered, sorted(labels_except(seen, offered)))


def unscored_labels(pull: Pull, window: Window, wanted: list[str], conventions: Conventions) -> list[str]:
    """Return the labels that no maintainer had to choose: they were on the task, or only a bot put them on."""
    by_bots = {
        event.label
        for event in pull.events
        if event.kind == "labeled" and event.at in window and not _is_a_persons(event, pull, conventions)
    }
    return sorted({*labels_except(by_bots, wanted), *labels_at(pull, window.start)})
