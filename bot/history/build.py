"""Selected PRs become the two files: questions in the snapshot, answers in the truth."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from datetime import datetime, timedelta
from typing import Final

from bot.formats.base import FORMAT_VERSION, work_unit_id
from bot.formats.snapshot import Change, Snapshot, Task
from bot.formats.truth import Fate, Settled, Truth, TruthCoverage, Unresolved
from bot.history.rewind import body_at, labels_at, title_at
from bot.history.select import Frozen
from bot.history.timeline import History, Pull
from bot.history.truth.conventions import Conventions
from bot.history.truth.endings import fate_of, fates
from bot.history.vocabulary import Vocabulary, unscored_labels

_MAX_WITHHELD_SHARE: Final = 0.05


class TrackRecords:
    """Keeps the times at which each author's PRs entered and left each state."""

    def __init__(self, pulls: Iterable[Pull], conventions: Conventions) -> None:
        self._entered: dict[tuple[str | None, Fate], list[datetime]] = defaultdict(list)
        self._left: dict[tuple[str | None, Fate], list[datetime]] = defaultdict(list)
        for pull in pulls:
            if pull.is_incomplete and pull.merged_at is None:  # How it ended is not known.
                continue
            current: Fate = "open"
            for at, state in fates(pull, conventions):
                if state != current:
                    self._left[pull.author, current].append(at)
                    self._entered[pull.author, state].append(at)
                    current = state
        for times in (*self._entered.values(), *self._left.values()):
            times.sort()

    def count(self, author: str, state: Fate, before: datetime) -> int:
        """How many of the author's PRs stood in this state just before the instant."""
        entered = bisect_left(self._entered[author, state], before)
        left = bisect_left(self._left[author, state], before)
        return entered - left


def rewind_bodies(asked: list[Frozen]) -> tuple[list[str | None], int]:
    """Each task's body, and how many could not be rewound.

    Such a body was edited later, which hints at the outcome. So it reads like one that its author left empty, and
    when there are enough of them for emptiness to be a hint, no task gets a body.
    """
    bodies = [body_at(item.pull, item.at) for item in asked]
    withheld = bodies.count(None)
    if withheld > _MAX_WITHHELD_SHARE * len(bodies):
        return [None] * len(bodies), withheld
    return [body or "" for body in bodies], withheld


def build_snapshot(
    history: History,
    asked: list[Frozen],
    bodies: list[str | None],
    changes: Mapping[int, Change],
    horizon_days: int,
    conventions: Conventions,
    vocabulary: Vocabulary,
) -> Snapshot:
    records = TrackRecords(history.pulls, conventions)
    tasks = [
        Task(
            work_unit_id=work_unit_id(history.repo, item.pull.number),
            number=item.pull.number,
            frozen_at=item.at,
            title=title_at(item.pull, item.at),
            body=body,
            author_login=item.author,
            labels=labels_at(item.pull, item.at),
            author_merged_count=records.count(item.author, "merged", item.at),
            author_closed_count=records.count(item.author, "closed", item.at),
            change=changes.get(item.pull.number),
        )
        for item, body in zip(asked, bodies, strict=True)
    ]
    latest = max(item.at for item in asked)
    in_use = {name: at for name, at in vocabulary.first_used.items() if at < latest}
    snapshot = Snapshot(
        schema_version=FORMAT_VERSION,
        repo_full_name=history.repo,
        horizon_days=horizon_days,
        snapshot_checksum="",
        vocabulary={history.repo: in_use},
        tasks=tasks,
    )
    snapshot.snapshot_checksum = snapshot.checksum()
    return snapshot


def _stamp(at: datetime) -> str:
    return at.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _entry(item: Frozen, history: History, conventions: Conventions) -> Settled | Unresolved:
    unit, settlement = work_unit_id(history.repo, item.pull.number), item.settlement
    entry: Settled | Unresolved
    if decision := settlement.decision:
        entry = Settled(unit, decision.action, _stamp(decision.at), decision.reversal)
    else:
        entry = Unresolved(unit, why=settlement.because)
    entry.by = settlement.by
    entry.because = settlement.because
    entry.events = tuple(settlement.events)
    entry.labels = settlement.labels
    entry.unscored_labels = tuple(unscored_labels(item.pull, item.window, settlement.labels, conventions))
    entry.fate, entry.fate_at = fate_of(item.pull, conventions, history.captured_at)
    return entry


def count_coverage(entries: list[Settled | Unresolved]) -> TruthCoverage:
    unresolved = sum(isinstance(entry, Unresolved) for entry in entries)
    return TruthCoverage(len(entries), len(entries) - unresolved, unresolved, round(unresolved / len(entries), 3))


def build_truth(
    snapshot: Snapshot,
    history: History,
    frozen: list[Frozen],
    conventions: Conventions,
    vocabulary: Vocabulary,
    held_out: Container[int],
) -> Truth:
    """Record the outcome of every frozen PR, including the unresolved ones that did not become tasks."""
    truths = [_entry(item, history, conventions) for item in frozen]
    for item, entry in zip(frozen, truths, strict=True):
        entry.held_out = item.pull.number in held_out
    return Truth(
        schema_version=FORMAT_VERSION,
        snapshot_ref=snapshot.snapshot_checksum,
        horizon_days=snapshot.horizon_days,
        frozen_at=_stamp(min(item.at for item in frozen)),
        horizon_end=_stamp(max(item.at for item in frozen) + timedelta(days=snapshot.horizon_days)),
        coverage=count_coverage(truths),
        unscored_labels={history.repo: vocabulary.unscored},
        truths=truths,
    )
