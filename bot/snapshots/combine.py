"""Joins the benchmarks of several repositories into one."""

from collections import Counter

from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import work_unit_id
from bot.formats.config import CONFIG_FILE, Config
from bot.formats.snapshot import Snapshot
from bot.formats.truth import Truth
from bot.history.build import count_coverage
from bot.history.excerpt import without_bodies
from bot.render.shared.text import listed
from bot.snapshots.freeze import Benchmark, note_unused_overrides


def _check_shared_overrides(parts: dict[str, Benchmark], config: Config) -> list[str]:
    """Refuse a bare number that names PRs of several repositories, and return a note on those that name none."""
    ids = {entry.work_unit_id for part in parts.values() for entry in part.truth.truths}
    unused = []
    for number in config.overrides:
        repos = [repo for repo in parts if number not in config.table_of(repo).overrides]
        matches = [work_unit_id(repo, number) for repo in repos if work_unit_id(repo, number) in ids]
        if len(matches) > 1:
            raise InputError(
                f"The override of {number} in {CONFIG_FILE} is ambiguous: the benchmark has {listed(matches)}. "
                f'Write its key in full, such as "{matches[0]}".'
            )
        if not matches:
            unused.append(number)
    return note_unused_overrides(unused)


def _join_notes(parts: dict[str, Benchmark]) -> list[str]:
    """A note names its repository, unless it holds for all of them."""
    notes = []
    for repo, part in parts.items():
        for note in part.notes:
            is_common = all(note in other.notes for other in parts.values())
            notes.append(note if is_common else f"{repo}: {note}")
    return list(dict.fromkeys(notes))


def _join_snapshots(snapshots: list[Snapshot], *, with_bodies: bool) -> Snapshot:
    tasks = [task for snapshot in snapshots for task in snapshot.tasks]
    joined = replace(
        snapshots[0],
        repos=[snapshot.repo_full_name for snapshot in snapshots],
        vocabulary={repo: labels for snapshot in snapshots for repo, labels in (snapshot.vocabulary or {}).items()},
        tasks=tasks if with_bodies else [replace(task, body=None, linked_issues=None) for task in tasks],
    )
    joined.snapshot_checksum = joined.checksum()
    return joined


def _join_truths(truths: list[Truth], snapshot: Snapshot) -> Truth:
    entries = [entry for truth in truths for entry in truth.truths]
    return replace(
        truths[0],
        snapshot_ref=snapshot.snapshot_checksum,
        frozen_at=min(truth.frozen_at for truth in truths if truth.frozen_at),
        horizon_end=max(truth.horizon_end for truth in truths if truth.horizon_end),
        coverage=count_coverage(entries),
        unscored_labels={repo: labels for truth in truths for repo, labels in truth.unscored_labels.items()},
        truths=entries,
    )


def combine(benchmarks: list[Benchmark], config: Config) -> Benchmark:
    """Join benchmarks of one repository each, in order. Either every task of the whole has a body, or none has."""
    if len(benchmarks) == 1:
        return benchmarks[0]
    parts = {part.snapshot.repo_full_name: part for part in benchmarks}
    if len(parts) < len(benchmarks):
        raise InputError("Two of the names lead to the same repository, which was probably renamed. Name it once.")
    notes = [*_check_shared_overrides(parts, config), *_join_notes(parts)]
    bodiless = [repo for repo, part in parts.items() if any(task.body is None for task in part.snapshot.tasks)]
    if 0 < len(bodiless) < len(parts):
        notes.append(
            f"No task has a body, because those of {listed(bodiless)} are left out. "
            "To keep the others, make a separate benchmark of them."
        )
    snapshot = _join_snapshots([part.snapshot for part in benchmarks], with_bodies=not bodiless)
    return Benchmark(
        snapshot=snapshot,
        truth=_join_truths([part.truth for part in benchmarks], snapshot),
        left_out=sum((part.left_out for part in benchmarks), Counter()),
        notes=notes,
        diffs={unit: diff for part in benchmarks for unit, diff in part.diffs.items()},
        held_out_from={repo: at for part in benchmarks for repo, at in part.held_out_from.items()},
        histories=[without_bodies(one) if bodiless else one for part in benchmarks for one in part.histories],
    )
