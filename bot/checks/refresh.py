"""Tells a refresh of the benchmark from a change that could hide a regression behind one."""

from pathlib import PurePosixPath

from bot.checks.baseline import Baseline
from bot.checks.target import Target
from bot.errors import ForbiddenError, NotFoundError
from bot.formats.config import CONFIG_FILE
from bot.github.repository import Repository
from bot.storage.benchmark import TRUTH_FILE, is_benchmark_file


def _changed_paths(repo: Repository, target: Target, baseline: Baseline | None) -> list[str] | None:
    """Return what the target changes, or None where GitHub cannot list all of it."""
    if target.is_group and not (baseline and baseline.is_of_the_base_itself):
        landed = repo.merge_base(target.base_branch, target.base_sha)
        if landed != target.base_sha:  # The group holds the PRs ahead of it in the queue too.
            return repo.paths_between(landed, target.head_sha)
    return None if target.number is None else repo.changed_paths(target.number)


def _is_written_by_snapshot(path: str, benchmark: str) -> bool:
    folder = PurePosixPath(benchmark.removesuffix(TRUTH_FILE))
    changed = PurePosixPath(path)
    return changed.is_relative_to(folder) and is_benchmark_file(str(changed.relative_to(folder)))


def is_refresh(repo: Repository, target: Target, baseline: Baseline | None, benchmark: str) -> bool:
    """Say whether the target changes nothing but `paretobot.toml` and the files that `snapshot` writes.

    `benchmark` is a path from the repository's root. The baseline's own is preferred, as a fork could name any folder.
    """
    try:
        paths = _changed_paths(repo, target, baseline)
    except (ForbiddenError, NotFoundError):  # The verdict stands without the excuse.
        return False
    if not paths:
        return False
    if baseline and baseline.benchmark and not PurePosixPath(baseline.benchmark).is_absolute():
        benchmark = baseline.benchmark
    return all(path == CONFIG_FILE or _is_written_by_snapshot(path, benchmark) for path in paths)
