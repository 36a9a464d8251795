"""What `paretobot snapshot` says of the benchmark that it wrote."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from bot.formats.base import ACTIONS, repo_of
from bot.formats.truth import Settled, Truth, Unresolved
from bot.render.shared.text import counted, listed
from bot.snapshots.freeze import Benchmark


def _section(heading: str, counts: list[tuple[str, int]]) -> list[str]:
    if not counts:
        return []
    total = sum(count for _, count in counts)
    return [f"\n{heading}: {total:,}", *(f"{count:>9,}  {what}" for what, count in counts)]


def _held_out(benchmark: Benchmark, settled: list[Settled]) -> list[tuple[str, int]]:
    totals = Counter(repo_of(entry.work_unit_id) for entry in settled)
    held_out = Counter(repo_of(entry.work_unit_id) for entry in settled if entry.held_out)
    rows = []
    for repo, start in benchmark.held_out_from.items():
        which = "all of it" if held_out[repo] == totals[repo] else f"from {start:%Y-%m-%d} on"
        rows.append((f"of {repo}, {which}", held_out[repo]))
    return rows


def _training_advice(truth: Truth) -> list[str]:
    if truth.frozen_at is None or (truth.options and truth.options.until):
        return []
    start = datetime.fromisoformat(truth.frozen_at)
    return [
        f"\nFor training data that is clear of this benchmark, take a snapshot with --until {start:%Y-%m-%d} "
        "and another --out. If the history has too little before that date, shorten this one with --limit or --since."
    ]


def summarize(benchmark: Benchmark, out: Path) -> str:
    snapshot, entries = benchmark.snapshot, benchmark.truth.truths
    repos = snapshot.repositories()
    settled = [entry for entry in entries if isinstance(entry, Settled)]
    actions = Counter(entry.action for entry in settled)
    unresolved = Counter(entry.why for entry in entries if isinstance(entry, Unresolved))
    lines = [f"Wrote {counted(len(snapshot.tasks), 'task')} of {listed(repos)} to {out}."]
    if len(repos) > 1:
        lines += _section("Tasks", list(Counter(repo_of(task.work_unit_id) for task in snapshot.tasks).items()))
    lines += _section("Settled", [(action, actions[action]) for action in ACTIONS])
    lines += _section("Held out, so scored but not shown one by one", _held_out(benchmark, settled))
    lines += _section("Unresolved, so not scored", unresolved.most_common())
    lines += _section("Left out", benchmark.left_out.most_common())
    return "\n".join([*lines, *_training_advice(benchmark.truth)])
