"""Decides the options of a snapshot: those that the benchmark was made with, under those that are given now."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bot.benchmarking.rules import find_path
from bot.errors import InputError
from bot.formats.options import SnapshotOptions, as_arguments, changed_options, option_name
from bot.formats.snapshot import Snapshot
from bot.formats.truth import Truth, Unresolved
from bot.render.text import listed
from bot.storage.benchmark import TRUTH_FILE, read_snapshot
from bot.storage.codec import decode
from bot.storage.disk import read_bytes


class Plan(Struct):
    """`notes` tell the user where the options came from. `old_rules_checksum` is that of the benchmark in place."""

    options: SnapshotOptions
    notes: list[str]
    old_rules_checksum: str | None = None


def stored_path(path: Path, folder: Path) -> str:
    """Spell a path for the benchmark in `folder` to keep. It is committed, so it must not name the user's home."""
    target, start, home = path.parent.resolve() / path.name, folder.resolve(), Path.home().resolve()
    if target.is_relative_to(home) and not start.is_relative_to(home):
        return f"~/{target.relative_to(home).as_posix()}"
    try:
        return Path(os.path.relpath(target, start)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return target.as_posix()


def _infer_options(snapshot: Snapshot, truth: Truth) -> tuple[SnapshotOptions, list[str]]:
    """Return what a benchmark that kept no options shows of them, and the fields that it does not show."""
    tasks = snapshot.tasks
    unresolved = {entry.work_unit_id for entry in truth.truths if isinstance(entry, Unresolved)}
    instants = {task.frozen_at for task in tasks}
    options = SnapshotOptions(
        repos=[snapshot.repo_full_name],
        horizon_days=snapshot.horizon_days,
        at=tasks[0].frozen_at if len(tasks) > 1 and len(instants) == 1 else None,
        keep_unresolved=any(task.work_unit_id in unresolved for task in tasks),
        diffs=any(task.change for task in tasks),
    )
    unknown = ["since", "limit", "config", "max_history"]
    if not options.diffs:
        unknown.append("archives")
    if any(task.body is not None for task in tasks):  # Today's bodies look like those that were rewound.
        unknown.append("todays_bodies")
    return options, unknown


def _recall(folder: Path, given: Mapping[str, object]) -> Plan:
    """Return the plan that makes the benchmark in `folder` again."""
    path = folder / TRUTH_FILE
    # Unlike a score, a refresh can use a benchmark that has no settled PR.
    truth = decode(read_bytes(path), Truth, path, "Restore it.")
    if truth.options and truth.options.repos:
        note = f"{folder} was made with: {as_arguments(truth.options)}"
        return Plan(truth.options, [note], truth.rules_checksum)
    options, unknown = _infer_options(read_snapshot(folder), truth)
    notes = [f"{folder} does not record its options. Its tasks show these: {as_arguments(options)}"]
    names = [option_name(field) for field in unknown if field not in given]
    if names:
        notes.append(f"They do not show {listed(names)}. If it was made with any of those, run this again with them.")
    return Plan(options, notes)


def _check_kept_paths(options: SnapshotOptions, given: Mapping[str, object], folder: Path) -> None:
    paths = {"archives": options.archives, "config": [options.config] if options.config else []}
    for field, stored in paths.items():
        missing = [path for path in stored if not find_path(path, folder).exists()]
        if missing and field not in given:
            name = option_name(field)
            raise InputError(
                f"{folder} was made with {name} {find_path(missing[0], folder)}, which is not there. "
                f"Pass {name} with its place now, or --no-{name.removeprefix('--')} to do without it."
            )


def _is_same_repos(old: SnapshotOptions, new: SnapshotOptions) -> bool:
    return [repo.lower() for repo in old.repos] == [repo.lower() for repo in new.repos]


def plan_snapshot(folder: Path, given: Mapping[str, object]) -> Plan:
    """`given` holds the fields of `SnapshotOptions` that the user set. The benchmark in `folder` supplies the rest."""
    fresh = replace(SnapshotOptions(repos=[]), **given)
    if not (folder / TRUTH_FILE).exists():
        if not fresh.repos:
            raise InputError(f"{folder} holds no benchmark to refresh. Make one with `paretobot snapshot OWNER/REPO`.")
        return Plan(fresh, [])
    try:
        kept = _recall(folder, given)
    except InputError as error:
        if not fresh.repos:
            raise InputError(f"{error} To make it again, give OWNER/REPO and its options.") from None
        return Plan(fresh, [f"No options could be read from {folder}, so only the given ones count."])

    options = replace(kept.options, **given)
    if not _is_same_repos(kept.options, options):
        options.archives = fresh.archives  # The kept archive holds another repository's history.
    _check_kept_paths(options, given, folder)
    changes = [f"  {change}" for change in changed_options(kept.options, options)]
    notes = [*kept.notes, "These options change:", *changes] if changes else kept.notes
    return Plan(options, notes, kept.old_rules_checksum)
