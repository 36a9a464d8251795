"""Prompts for a refresh of the benchmark, as only a refresh tests what `[automate]` promises on new PRs."""

from datetime import UTC, datetime
from pathlib import Path
from shlex import quote
from typing import Final

from bot.formats.config import Automation
from bot.storage.benchmark import read_truth
from bot.storage.history import HISTORY_FILE, read_histories
from bot.storage.spare import whole

_MAX_AGE_DAYS: Final = 60


def _made_at(benchmark: Path) -> datetime | None:
    """Return when the benchmark was read from GitHub. One without a history is dated by its last PR's window."""
    truth = read_truth(benchmark)
    if benchmark.is_dir() and (whole(benchmark) / HISTORY_FILE).exists():
        return min(history.captured_at for history in read_histories(benchmark, truth.snapshot_ref).values())
    return datetime.fromisoformat(truth.horizon_end).astimezone(UTC) if truth.horizon_end else None


def ask_for_refresh(benchmark: Path, automation: Automation | None) -> str | None:
    """Return what to tell the user if acts are automated and the benchmark is too old to watch over them."""
    if not (automation and (automation.close or automation.labels)):
        return None
    made_at = _made_at(benchmark)
    if made_at is None or (days := (datetime.now(UTC) - made_at).days) <= _MAX_AGE_DAYS:
        return None
    return (
        f"The benchmark is {days:,} days old, and only one of at most {_MAX_AGE_DAYS} days can show that automation "
        f"still keeps its promise. Run `paretobot snapshot --out {quote(str(benchmark))}`, and open a PR with what "
        "it writes."
    )
