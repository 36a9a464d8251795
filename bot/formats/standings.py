"""Many results side by side: agents on a leaderboard, and one agent over time."""

from datetime import datetime
from typing import Literal

from bot.formats.base import Format
from bot.formats.comparison import Comparison
from bot.formats.result import Report


class Standing(Format):
    """`score` is macro F1 times coverage, and `low` to `high` its 95% interval. The floor has no `rank`."""

    rank: int | None
    name: str
    score: float
    low: float
    high: float
    macro_f1: float
    on_pareto_front: bool
    tied_with_next: bool
    cost: float | None
    report: Report


class Leaderboard(Format):
    schema_version: Literal[1]
    snapshot_ref: str
    prs: int
    standings: list[Standing]
    known_leaks: list[str] = []


class Point(Format):
    sha: str
    at: datetime
    run_id: int
    score: float
    benchmark_changed: bool
    report: Report


class Drift(Format):
    """The latest result against the best earlier one on the same benchmark."""

    best_sha: str
    confirmed: bool
    comparison: Comparison


class Trend(Format):
    schema_version: Literal[1]
    repo: str
    branch: str
    points: list[Point]
    drift: Drift | None
