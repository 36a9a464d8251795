"""Splits an agent's history into stretches, each on one benchmark, and joins them again.

Figures of different PRs are never compared. A refresh changes only the benchmark, so the results on either side of it
are of one agent, and what it lost over several stretches is the sum of what it lost in each.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.comparison import Metric
from bot.formats.config import Config
from bot.formats.result import Result
from bot.scoring.automation.change import Tables
from bot.scoring.compare.levels import AGAINST_BASELINE
from bot.scoring.compare.outcome import Compared
from bot.scoring.compare.table import find_movements
from bot.scoring.compare.verdict import compare_results


class Dated(Struct):
    sha: str
    at: datetime
    run_id: int
    result: Result


class Leg(Struct, eq=False):
    """Two results, and their comparison on the PRs that both have."""

    start: Dated
    end: Dated
    outcome: Compared

    @property
    def is_refresh(self) -> bool:
        return self.outcome.verdict == "not_comparable"

    @property
    def prs(self) -> int:
        return sum(self.outcome.pairing.cells.values())

    def fall(self, metric: Metric) -> float:
        """Return how far the end is below the start. A figure that is undefined on a side did not fall."""
        before, after = self.outcome.value(metric, "old"), self.outcome.value(metric, "new")
        return 0.0 if before is None or after is None else before - after


# A leg from each earlier result of a stretch to its last, oldest first.
Stretch = list[Leg]
# Legs of successive stretches.
Path = tuple[Leg, ...]


def _compare(earlier: Result, later: Result, config: Config, alpha: float = AGAINST_BASELINE) -> Compared:
    """The artifacts' name says whose results these are, so the agent's id may be spelt in several ways."""
    return compare_results(
        earlier,
        later,
        scope=config.scope,
        wrong_close=config.gate.wrong_close,
        tables=Tables(config.automate, config.automate),
        across_agents=True,
        alpha=alpha,
    )


def leg_between(start: Dated, end: Dated, config: Config) -> Leg:
    return Leg(start, end, _compare(start.result, end.result, config))


def _stretch_of(results: list[Dated], config: Config) -> Stretch:
    # A result that was stored again is no new evidence.
    *earlier, last = (next(copies) for _, copies in groupby(results, key=lambda dated: dated.result.units))
    return [leg_between(dated, last, config) for dated in earlier]


def _agent_changed(refresh: Leg, alpha: float) -> bool:
    if not (refresh.outcome.losses or refresh.outcome.gains):  # The stricter test is slower, and would find nothing.
        return False
    movements = find_movements(refresh.outcome.table, alpha)
    return bool(movements.losses or movements.gains)


def split_into_stretches(steps: Sequence[Leg], config: Config, alpha: float) -> list[Stretch]:
    """Return the stretches in which some answer changed. `steps` leads from each result to the next.

    Where the PRs that a refresh kept show at level `alpha` that the agent did change, they are a stretch of their own.
    """
    stretches: list[Stretch] = []
    for is_refresh, group in groupby(steps, key=lambda step: step.is_refresh):
        legs = list(group)
        if is_refresh:
            stretches += [[leg] for leg in legs if _agent_changed(leg, alpha)]
        else:
            stretches.append(_stretch_of([legs[0].start, *(leg.end for leg in legs)], config))
    return [stretch for stretch in stretches if stretch]


def paths_to_latest(stretches: Sequence[Stretch]) -> list[Path]:
    """Return a path from each earlier result: to the end of its stretch, and then through every later stretch."""
    return [
        (leg, *(later[0] for later in stretches[index + 1 :]))
        for index, stretch in enumerate(stretches)
        for leg in stretch
    ]


def fall_along(path: Path, metric: Metric) -> float:
    return sum(leg.fall(metric) for leg in path)


def _pool(results: list[Result]) -> Result:
    """Return one result with the PRs of all. A PR that is in several of them is kept apart for each."""
    pooled = replace(results[-1], units=[], unresolved=[])
    for index, result in enumerate(results):
        pooled.units += [replace(pr, work_unit_id=f"{pr.work_unit_id}.{index}") for pr in result.units]
        pooled.unresolved += [replace(pr, work_unit_id=f"{pr.work_unit_id}.{index}") for pr in result.unresolved]
    return pooled


def compare_along(path: Path, config: Config, alpha: float) -> Compared:
    """Compare the legs' starts with their ends in one paired test, which is thus stratified by benchmark."""
    starts, ends = [leg.outcome.baseline for leg in path], [leg.outcome.candidate for leg in path]
    return _compare(_pool(starts), _pool(ends), config, alpha)
