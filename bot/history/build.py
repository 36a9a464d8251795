"""Selected PRs become the two files: questions in the snapshot, answers in the truth."""

from collections.abc import Container, Mapping
from datetime import datetime, timedelta

from bot.formats.base import FORMAT_VERSION, work_unit_id
from bot.formats.snapshot import Change, Snapshot, Task
from bot.formats.truth import Settled, Truth, TruthCoverage, Unresolved
from bot.history.instant import RepositoryAt
from bot.history.rewind import labels_at
from bot.history.select import Frozen
from bot.history.timeline import History, Pull
from bot.history.truth.conventions import Conventions
from bot.history.truth.endings import fate_of, last_closer
from bot.history.vocabulary import Vocabulary, unscored_labels


def build_task(repository: RepositoryAt, number: int, *, with_body: bool, change: Change | None) -> Task:
    """Return the task for a PR that was open at the repository's instant."""
    pull = repository.item(number)
    assert isinstance(pull, Pull) and pull.author is not None
    record = repository.record(pull.author)
    return Task(
        work_unit_id=work_unit_id(repository.history.repo, number),
        number=number,
        frozen_at=repository.at,
        title=pull.title,
        body=(pull.body or "") if with_body else None,
        author_login=pull.author,
        labels=labels_at(pull, repository.at),
        author_merged_count=record.merged,
        author_closed_count=record.closed,
        change=change,
    )


def build_snapshot(
    history: History,
    asked: list[Frozen],
    changes: Mapping[int, Change],
    horizon_days: int,
    vocabulary: Vocabulary,
    *,
    with_bodies: bool,
) -> Snapshot:
    tasks = [
        build_task(
            RepositoryAt(history, item.at),
            item.pull.number,
            with_body=with_bodies,
            change=changes.get(item.pull.number),
        )
        for item in asked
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
    entry.fate_by = last_closer(item.pull, conventions, history.captured_at) if entry.fate == "closed" else None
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
