"""Many results side by side: agents on a leaderboard, and one agent over time."""

from datetime import date, datetime
from typing import Literal

from bot.formats.base import Format
from bot.formats.comparison import Assessment, Comparison, Scope
from bot.formats.result import Report


class Standing(Format, kw_only=True, omit_defaults=False):
    """`low` to `high` is the score's 95% interval. `macroF1` covers only the answered PRs. The floor has no `rank`.

    `cost` is the sum of what the agent reported, which it did for `costedPrs` of the `askedPrs` that it replied to.
    An agent is a best buy when no other scores as much for as little, and is better in one of the two. It is on the
    Pareto front when no other would read `improved` against it.
    """

    rank: int | None
    name: str
    score: float
    low: float
    high: float
    macro_f1: float
    on_pareto_front: bool
    tied_with_best: bool = False
    tied_with_next: bool = False
    cost: float | None = None
    cost_per_pr: float | None = None
    costed_prs: int = 0
    asked_prs: int = 0
    is_best_buy: bool = False
    report: Report

    @property
    def is_cost_partial(self) -> bool:
        return 0 < self.costed_prs < self.asked_prs


class Leaderboard(Format):
    """`firstDay` and `lastDay` are the dates of the benchmark's oldest and newest PRs, where the results give them."""

    schema_version: Literal[1]
    snapshot_ref: str
    prs: int
    standings: list[Standing]
    scope: Scope = None
    repos: list[str] = []
    first_day: date | None = None
    last_day: date | None = None
    known_leaks: list[str] = []


class Point(Format):
    """`assessment` is the gate's, against the point before. There is none across a change of benchmark."""

    sha: str
    at: datetime
    run_id: int
    score: float
    benchmark_changed: bool
    report: Report
    assessment: Assessment | None = None


class Loss(Format):
    """A figure that is below its own best beyond noise. Both values are on the `prs` that the two results share."""

    metric: str
    best_sha: str
    best: float
    latest: float
    prs: int
    began_sha: str


class Drift(Format, omit_defaults=False):
    """`comparison` is of the latest result with the earlier one that had the best score, which is `bestSha`.

    `losses` holds at most one figure for each action, for the labels and for the score.
    """

    best_sha: str
    confirmed: bool
    comparison: Comparison
    losses: list[Loss] = []


class Unreadable(Format):
    """A run whose stored result is damaged."""

    sha: str
    at: datetime
    run_id: int
    cause: str


class Trend(Format):
    """`isStale` is true when the newest run's result is unreadable, so that nothing here is known to be current."""

    schema_version: Literal[1]
    repo: str
    branch: str
    points: list[Point]
    drift: Drift | None
    unreadable: list[Unreadable] = []
    is_stale: bool = False
    scope: Scope = None
    known_leaks: list[str] = []
