"""Many results side by side: agents on a leaderboard, and one agent over time."""

from datetime import date, datetime
from typing import Literal

from bot.formats.base import Format
from bot.formats.comparison import Assessment, Comparison, Row, Scope
from bot.formats.result import Report


class Standing(Format, kw_only=True, omit_defaults=False):
    """`low` to `high` is the score's 95% interval. `macroF1` covers only the answered PRs. The floor has no `rank`.

    `cost` is the sum of what the agent reported, which it did for `costedPrs` of the `askedPrs` that it replied to.
    `costPerPr` leaves out failed calls. `beatsFloor` is beyond noise. Such an agent is a best buy when no other scores
    as much for as little, and is better in one of the two. An agent is on the Pareto front when no other would read
    `improved` against it.

    `netBenefit`, `rightCloses` and `mergedPrsClosed` are given where the score uses net benefit. An agent whose net
    benefit is negative never beats the floor.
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
    beats_floor: bool = False
    is_best_buy: bool = False
    net_benefit: float | None = None
    right_closes: int | None = None
    merged_prs_closed: int | None = None
    report: Report

    @property
    def is_cost_partial(self) -> bool:
        return 0 < self.costed_prs < self.asked_prs


class Leaderboard(Format):
    """`firstDay` and `lastDay` are the dates of the benchmark's oldest and newest PRs, where the results give them.

    `pick` names the agent to use. There is none if no agent beats the floor. `wrongClose` is the cost of a wrong close,
    and is given only where the score uses net benefit.
    """

    schema_version: Literal[1]
    snapshot_ref: str
    prs: int
    standings: list[Standing]
    scope: Scope = None
    repos: list[str] = []
    first_day: date | None = None
    last_day: date | None = None
    known_leaks: list[str] = []
    pick: str | None = None
    wrong_close: float | None = None


class Rates(Format):
    """`recall` counts an unanswered PR as a miss."""

    precision: float | None
    recall: float | None


class Kept(Format):
    """The PRs that a refresh kept. For the rows in `tooFewFor`, they cannot show whether the agent changed with it."""

    prs: int
    too_few_for: list[Row]


class Point(Format):
    """`assessment` is the gate's, against the point before. There is none across a change of benchmark."""

    sha: str
    at: datetime
    run_id: int
    score: float
    benchmark_changed: bool
    report: Report
    assessment: Assessment | None = None
    rates: dict[Row, Rates] = {}
    kept: Kept | None = None


class Loss(Format):
    """A figure that is below its own best beyond noise. The commit at which the loss began is an estimate.

    `best` and `latest` are on the same `prs`, those of the benchmark that shows most of the loss. `fallElsewhere` is
    the net fall on the other benchmarks since the figure's best, and is negative for a rise. The F1 of a single label
    has its `label` and its `repo`.
    """

    metric: str
    best_sha: str
    best: float
    latest_sha: str
    latest: float
    prs: int
    fall_elsewhere: float
    began_sha: str
    began_at: datetime
    label: str | None = None
    repo: str | None = None


class Drift(Format, omit_defaults=False):
    """`comparison` is on the newest benchmark where answers changed: of its last result with its best, `bestSha`.

    `losses` holds at most one figure for each action, for all labels, for each single label, for each kind of
    automated act and for the score.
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
