"""Checks the benchmark and `paretobot.toml`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Final

from bot.doctor.checkout import is_expression
from bot.doctor.findings import Finding, ok, or_else, problem, warning
from bot.formats.config import CONFIG_FILE
from bot.formats.truth import Settled
from bot.git import git
from bot.render.shared.text import counted
from bot.storage.benchmark import SNAPSHOT_FILE, attach_diffs, benchmark_files, read_snapshot, read_truth
from bot.storage.config import read_config
from bot.storage.history import HISTORY_FILE, read_histories
from bot.storage.spare import whole

_FEW_PRS: Final = 100
_OLD_DAYS: Final = 180


def uncommitted(subject: str, paths: list[Path]) -> Iterator[Finding]:
    """Object to each of these paths that a workflow would not see as it is here."""
    for path in paths:
        status = git(Path(), "--no-optional-locks", "status", "--porcelain", "--ignored", "-uall", "--", str(path))
        if status is None:
            yield problem(subject, f"{path} is not in a git repository here. Move it into yours, and commit it.")
        elif status.startswith("!!"):
            yield problem(subject, f"git ignores {path}, so a workflow cannot see it. Commit it with `git add -f`.")
        elif status.startswith(("??", "A")):
            yield problem(subject, f"{path} is not committed, so a workflow cannot see it. Commit and push it.")
        elif status:
            yield warning(subject, f"{path} has changes that a workflow cannot see. Commit and push them.")


def check_benchmark(name: str) -> Iterator[Finding]:
    if is_expression(name):
        yield warning("benchmark", f"Only a run can tell where {name} is. Check it with `paretobot score`.")
        return
    folder = Path(name)
    if whole(folder) != folder:
        yield problem("benchmark", f"A snapshot was killed while it wrote {folder}. Run `paretobot snapshot` again.")
        return
    truth = read_truth(folder)
    settled = sum(isinstance(outcome, Settled) for outcome in truth.truths)
    if settled < _FEW_PRS:
        yield warning(
            "benchmark",
            f"{folder} has only {counted(settled, 'settled PR')}, so only a large change will stand out from noise. "
            "Take a snapshot of a longer history, if there is one.",
        )
    else:
        yield ok("benchmark", f"{folder} has {counted(settled, 'settled PR')}.")
    if (folder / SNAPSHOT_FILE).exists():  # Proposals that are made elsewhere need only the truth.
        yield from _check_snapshot(folder, truth.snapshot_ref)
    files = [path for path in benchmark_files(folder) if path.exists()]
    yield from or_else(uncommitted("benchmark", files), ok("benchmark", "It is committed."))


def _check_snapshot(folder: Path, expected_checksum: str) -> Iterator[Finding]:
    snapshot = read_snapshot(folder)
    attach_diffs(snapshot, folder)
    if snapshot.snapshot_checksum != expected_checksum or not snapshot.tasks:
        yield problem("benchmark", "Its tasks and its truth are of different snapshots. Run `paretobot snapshot`.")
        return
    if (folder / HISTORY_FILE).exists():
        read_histories(folder, expected_checksum)
    yield ok("benchmark", "Its checksums match.")
    newest = max(task.frozen_at for task in snapshot.tasks)
    days = (datetime.now(UTC).date() - newest.date()).days
    age = f"Its newest PR is {counted(days, 'day')} old."
    if days > _OLD_DAYS:
        yield warning("benchmark", f"{age} Run `paretobot snapshot` again, in a PR that changes nothing else.")
    else:
        yield ok("benchmark", age)


def check_config() -> Iterator[Finding]:
    path = Path(CONFIG_FILE)
    if not path.exists():
        yield ok("config", f"There is no {path}, so the defaults apply.")
        return
    read_config(path)
    yield ok("config", f"{path} is valid.")
    yield from uncommitted("config", [path])
