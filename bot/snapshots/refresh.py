"""Decides the options of a snapshot: those that the benchmark was made with, under those that are given now."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.config import CONFIG_FILE
from bot.formats.options import DEFAULT_HOLDOUT, SnapshotOptions, as_arguments, changed_options, find_path, option_name
from bot.formats.snapshot import Snapshot
from bot.formats.truth import Truth, Unresolved
from bot.git import origin_name
from bot.render.shared.text import counted, listed
from bot.storage.benchmark import TRUTH_FILE, read_snapshot
from bot.storage.codec import decode
from bot.storage.config import read_rules
from bot.storage.disk import read_bytes
from bot.storage.spare import whole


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
        repos=snapshot.repositories(),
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
    path = whole(folder) / TRUTH_FILE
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
    if "holdout" not in given:
        notes.append(
            f"It held nothing out. From now on the newest {DEFAULT_HOLDOUT:.0%} of its PRs are held out: "
            "scored, but not shown one by one. Pass --holdout 0 to hold nothing out."
        )
    return Plan(options, notes)


def _check_kept_paths(options: SnapshotOptions, given: Mapping[str, object], folder: Path) -> None:
    config = [options.config] if options.config else []
    paths = {"archives": options.archives, "clones": options.clones, "config": config}
    for field, stored in paths.items():
        missing = [path for path in stored if not find_path(path, folder).exists()]
        if missing and field not in given:
            name = option_name(field)
            raise InputError(
                f"{folder} was made with {name} {find_path(missing[0], folder)}, which is not there. "
                f"Pass {name} with its place now, or --no-{name.removeprefix('--')} to do without it."
            )


def _kept_folders(kept: SnapshotOptions, field: str, repos: list[str]) -> list[str]:
    """Return the archives or the clones of these repositories, or none if the benchmark has none for any of them."""
    folders = dict(zip((repo.lower() for repo in kept.repos), getattr(kept, field), strict=False))
    names = [repo.lower() for repo in repos]
    if folders.keys().isdisjoint(names):
        return []
    lacking = [repo for repo in repos if repo.lower() not in folders]
    if lacking:
        option = option_name(field).removeprefix("--")
        raise InputError(
            f"The benchmark was made from {field}, and has none for {listed(lacking)}. "
            f"Pass one --{option} for each repository, in order, or --no-{option} to read them all from GitHub."
        )
    return [folders[name] for name in names]


def _transfers(old_repos: list[str], repos: list[str]) -> dict[str, str]:
    """Return the new name of each repository that is now named under another owner. The keys are in lower case."""
    old, new = {repo.lower() for repo in old_repos}, {repo.lower() for repo in repos}
    added = {repo.lower().partition("/")[2]: repo for repo in repos if repo.lower() not in old}
    return {repo: added[name] for repo in sorted(old - new) if (name := repo.partition("/")[2]) in added}


def _under_new_names(kept: SnapshotOptions, transfers: dict[str, str]) -> SnapshotOptions:
    return replace(
        kept,
        repos=[transfers.get(repo.lower(), repo) for repo in kept.repos],
        holdout_repos=[transfers.get(repo.lower(), repo) for repo in kept.holdout_repos],
    )


def _check_transferred_rules(options: SnapshotOptions, transfers: dict[str, str], folder: Path) -> None:
    """Overrides that name the old owner would silently stop counting."""
    for old, new in transfers.items():
        if old in read_rules(options, folder).repos:
            raise InputError(
                f"{Path(options.config or CONFIG_FILE).name} has settings for {old}, which {new} replaces. "
                f"If the repository was transferred, write {new} in their keys. Otherwise remove them."
            )


def check_options(options: SnapshotOptions) -> None:
    """Refuse options that do not fit together, before any history is read."""
    names = [repo.lower() for repo in options.repos]
    for repo in options.repos:
        if names.count(repo.lower()) > 1:
            raise InputError(f"{repo} is named twice. Name each repository once.")
    if options.archives and len(options.archives) != len(names):
        raise InputError(
            f"Got {counted(len(options.archives), 'archive')} for {listed(options.repos)}. "
            "Pass one --archive for each repository, in the same order, or none to read from GitHub."
        )
    for repo in options.holdout_repos:
        if repo.lower() not in names:
            raise InputError(
                f"--holdout-repo {repo} is not in the benchmark, which has {listed(options.repos)}. "
                "Add it as an OWNER/REPO, or clear the option with --no-holdout-repo."
            )
    if {repo.lower() for repo in options.holdout_repos} == set(names):
        raise InputError(
            "--holdout-repo would hold out every PR, and leave none to learn from. "
            "Add a repository that is not held out, or clear the option with --no-holdout-repo."
        )
    if options.since and options.until and options.since >= options.until:
        raise InputError("--since is not before --until, so no PR is left. Change one, or pass --no-since.")


def plan_snapshot(folder: Path, given: Mapping[str, object]) -> Plan:
    """`given` holds the fields of `SnapshotOptions` that the user set. The benchmark in `folder` supplies the rest."""
    fresh = replace(SnapshotOptions(repos=[], keep_unresolved=True, diffs=None), **given)
    if not (whole(folder) / TRUTH_FILE).exists():
        if fresh.repos:
            return Plan(fresh, [])
        if origin := origin_name():
            return Plan(replace(fresh, repos=[origin]), [f"Taking {origin}, which is this checkout's `origin`."])
        raise InputError(
            f"{folder} holds no benchmark to refresh, and this folder has no `origin` on GitHub. "
            "Name the repository: paretobot snapshot OWNER/REPO"
        )
    try:
        kept = _recall(folder, given)
    except InputError as error:
        if not fresh.repos:
            raise InputError(f"{error} To make it again, give OWNER/REPO and its options.") from None
        return Plan(fresh, [f"No options could be read from {folder}, so only the given ones count."])

    transfers = _transfers(kept.options.repos, fresh.repos)
    carried = _under_new_names(kept.options, transfers)
    options = replace(carried, **given)
    if options.until and not kept.options.until:
        raise InputError(
            f"--until makes training data, which would replace the benchmark in {folder}. "
            "Pass another --out, such as --out training."
        )
    for field in ("archives", "clones"):
        if field not in given:
            setattr(options, field, _kept_folders(carried, field, options.repos))
    _check_kept_paths(options, given, folder)
    _check_transferred_rules(options, transfers, folder)
    changes = [f"  {change}" for change in changed_options(kept.options, options)]
    notes = [*kept.notes, "These options change:", *changes] if changes else kept.notes
    return Plan(options, notes, kept.old_rules_checksum)
