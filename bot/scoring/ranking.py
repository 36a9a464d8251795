"""Ranks agents on one benchmark by macro F1 times coverage, which answering one easy PR cannot win."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import pairwise
from random import Random
from statistics import fmean
from typing import Final, TypeVar

from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.options import known_leaks
from bot.formats.result import Report, Result
from bot.formats.standings import Leaderboard, Standing
from bot.scoring.coverage import compare_with_coverage
from bot.scoring.multiclass import Tally, always_merge, realized, rescore, score_actions, tally_units
from bot.scoring.pairing import pair_units, side

K = TypeVar("K")

FLOOR: Final = "always-merge (the floor)"
_DRAWS: Final = 1000
_WEIGHT: Final = 1000


def _f1_and_coverage(tally: Tally) -> tuple[float, float]:
    scores = realized(score_actions(tally))
    if not scores:
        return 0.0, 0.0
    f1 = fmean(2 * s.true_positive / (2 * s.true_positive + s.false_positive + s.false_negative) for s in scores)
    return f1, scores[0].case_count / sum(tally.values())


def rank_score(tally: Tally) -> float:
    f1, coverage = _f1_and_coverage(tally)
    return f1 * coverage


def _interval(counts: Mapping[K, int], statistic: Callable[[dict[K, int]], float]) -> tuple[float, float]:
    """A seeded 95% Bayesian bootstrap. The PRs of a cell are alike, so one draw weighs them all."""
    rng, cells = Random(0), [(cell, counts[cell]) for cell in sorted(counts, key=str) if counts[cell]]
    values = sorted(
        statistic({cell: round(rng.gammavariate(count, _WEIGHT)) + 1 for cell, count in cells}) for _ in range(_DRAWS)
    )
    return values[_DRAWS // 40], values[-1 - _DRAWS // 40]


def _are_tied(better: Result, worse: Result) -> bool:
    paired = pair_units(better.units, worse.units)
    cells = Counter((old.truth, old.answer, new.answer) for old, new in zip(paired.old, paired.new, strict=True))
    low, _ = _interval(cells, lambda drawn: rank_score(side(drawn, "old")) - rank_score(side(drawn, "new")))
    return low <= 0


def is_same_benchmark(first: Result, second: Result) -> bool:
    if first.report.snapshot_ref != second.report.snapshot_ref:
        return False
    paired = pair_units(first.units, second.units)
    return not (paired.added or paired.removed or paired.relabelled)


def _is_dominated(report: Report, others: list[Report], tally: Tally) -> bool:
    return any(
        compare_with_coverage(report, other, tally, across_agents=True).verdict == "improved" for other in others
    )


def rank(results: Mapping[str, Result]) -> Leaderboard:
    (first_name, first), *others = results.items()
    for name, result in others:
        if not is_same_benchmark(first, result):
            raise InputError(f"{first_name!r} and {name!r} are results of different benchmarks. Score both on one.")
    floor_report = rescore(replace(first.report, subject_id=FLOOR), always_merge(tally_units(first.units)))
    floor_report.coverage.unscorable_proposals = 0
    entrants = {
        **results,
        FLOOR: replace(first, report=floor_report, units=[replace(u, answer="merge", call=None) for u in first.units]),
    }
    tallies = {name: tally_units(result.units) for name, result in entrants.items()}
    reports = {name: rescore(result.report, tallies[name]) for name, result in entrants.items()}
    scores = {name: rank_score(tally) for name, tally in tallies.items()}
    order = sorted(entrants, key=lambda name: (-scores[name], name == FLOOR, name))
    tied = {better for better, worse in pairwise(order) if _are_tied(entrants[better], entrants[worse])}
    standings = []
    for name in order:
        costs = [unit.call.cost for unit in entrants[name].units if unit.call and unit.call.cost is not None]
        standings.append(
            Standing(
                None if name == FLOOR else 1 + sum(scores[other] > scores[name] for other in results),
                name,
                scores[name],
                *_interval(tallies[name], rank_score),
                macro_f1=_f1_and_coverage(tallies[name])[0],
                on_pareto_front=not _is_dominated(reports[name], list(reports.values()), tallies[name]),
                tied_with_next=name in tied,
                cost=sum(costs) if costs else None,
                report=reports[name],
            )
        )
    options = next((result.options for result in results.values() if result.options), None)
    return Leaderboard(1, first.report.snapshot_ref, len(first.units), standings, known_leaks(options))
