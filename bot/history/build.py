"""Selected PRs become the two files: questions in the snapshot, answers in the truth."""

from collections.abc import Container, Mapping
from contextlib import closing
from datetime import datetime, timedelta
from operator import attrgetter

from bot.formats.base import FORMAT_VERSION, work_unit_id
from bot.formats.snapshot import Change, Snapshot
from bot.formats.truth import Settled, Truth, TruthCoverage, Unresolved
from bot.history.instant import RepositoryAt
from bot.history.select import Frozen
from bot.history.similar import OpenTitles
from bot.history.task import build_task
from bot.history.timeline import History
from bot.history.truth.conventions import Conventions
from bot.history.truth.endings import fate_of, last_closer
from bot.history.truth.unattended import automatic_close, own_labels
from bot.history.vocabulary import Vocabulary, unscored_labels


def build_snapshot(
    history: History,
    asked: list[Frozen],
    changes: Mapping[int, Change],
    horizon_days: int,
    vocabulary: Vocabulary,
    *,
    with_bodies: bool,
) -> Snapshot:
    tasks = {}
    with closing(OpenTitles(history)) as titles:
        for item in sorted(asked, key=attrgetter("at")):
            repository, number = RepositoryAt(history, item.at), item.pull.number
            tasks[number] = build_task(repository, number, titles, with_body=with_bodies, change=changes.get(number))
    snapshot = Snapshot(
        schema_version=FORMAT_VERSION,
        repo_full_name=history.repo,
        horizon_days=horizon_days,
        snapshot_checksum="",
        vocabulary={history.repo: vocabulary.turns_before(max(item.at for item in asked))},
        tasks=[tasks[item.pull.number] for item in asked],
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
    entry.fate_by = last_closer(item.pull, conventions, history.captured_at) if entry.fate == "closed" else None
    entry.automatic_close = automatic_close(item.pull, conventions, history.captured_at)
    entry.own_labels = own_labels(item.pull, item.window, settlement.labels, conventions)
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
