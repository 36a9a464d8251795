"""The labels that a repository uses: which an agent may be offered, and which are nobody's judgement."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Final

from msgspec import Struct

from bot.history.rewind import labels_at
from bot.history.timeline import Event, Pull
from bot.history.truth.acts import Window
from bot.history.truth.commands import account_behind
from bot.history.truth.conventions import Conventions
from bot.label_names import distinct_labels, label_identity, labels_except

# A label is out of use once both have passed without it. Time alone would take a quiet repository's labels away.
_IDLE_TIME: Final = timedelta(days=365)
_IDLE_LABELLINGS: Final = 100


class Vocabulary(Struct):
    """`turns` has the instants at which each label came into use and went out of use, in turn.

    Only people's use counts. `unscored` holds all the other labels.
    """

    turns: dict[str, list[datetime]]
    unscored: list[str]

    def turns_before(self, at: datetime) -> dict[str, datetime | list[datetime]]:
        """Return the vocabulary as a snapshot stores it, with nothing from the instant on."""
        return {name: turns[: bisect_left(turns, at)] for name, turns in self.turns.items() if turns[0] < at}


def _is_a_persons(labelling: Event, pull: Pull, conventions: Conventions) -> bool:
    """A label that a bot put on at someone's command is that person's."""
    return conventions.is_person(account_behind(pull, labelling, conventions))


def _turns(uses: list[datetime], all_uses: list[datetime]) -> list[datetime]:
    """`uses` are those of one label, and `all_uses` those of every label. Both are in order."""
    turns = [uses[0]]
    for use, next_use in zip_longest(uses, uses[1:]):
        last_idle = bisect_right(all_uses, use) + _IDLE_LABELLINGS - 1
        if last_idle >= len(all_uses):
            break
        lapse = max(use + _IDLE_TIME, all_uses[last_idle])
        if next_use is None:
            turns.append(lapse)
        elif lapse < next_use:
            turns += [lapse, next_use]
    return turns


def find_vocabulary(pulls: Iterable[Pull], conventions: Conventions) -> Vocabulary:
    """Each label is offered in its earliest spelling."""
    labellings = [(event, pull) for pull in pulls for event in pull.events if event.kind == "labeled"]
    by_people = sorted(
        (event.at, event.label)
        for event, pull in labellings
        if conventions.label_action(event.label) and _is_a_persons(event, pull, conventions)
    )
    uses = defaultdict(list)
    for at, name in by_people:
        uses[label_identity(name)].append(at)
    all_uses = [at for at, _ in by_people]
    names = sorted(distinct_labels(name for _, name in by_people))
    turns = {name: _turns(uses[label_identity(name)], all_uses) for name in names}
    return Vocabulary(turns, sorted(labels_except({event.label for event, _ in labellings}, names)))


def unscored_labels(pull: Pull, window: Window, wanted: list[str], conventions: Conventions) -> list[str]:
    """Return the labels that no maintainer had to choose: they were on the task, or only a bot put them on."""
    by_bots = {
        event.label
        for event in pull.events
        if event.kind == "labeled" and event.at in window and not _is_a_persons(event, pull, conventions)
    }
    return sorted({*labels_except(by_bots, wanted), *labels_at(pull, window.start)})
