"""Ranks agents on one benchmark by the gate's score, and says which of them cannot be told apart."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Final

from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import ACTIONS, repos_of
from bot.formats.options import known_leaks
from bot.formats.result import Report, Result, Unit
from bot.formats.standings import Leaderboard, Standing
from bot.scoring.chance import ALPHA
from bot.scoring.coverage import compare_with_coverage
from bot.scoring.interval import score_interval
from bot.scoring.multiclass import Tally, rescore, tally_units
from bot.scoring.noise import score_fell
from bot.scoring.pairing import pair_units
from bot.scoring.score import mean_f1, score_of

FLOOR: Final = "always-merge (the floor)"


def _check_same_benchmark(results: Mapping[str, Result]) -> None:
    (first_name, first), *others = results.items()
    for name, result in others:
        pairing = pair_units(first.units, result.units)
        is_same_snapshot = first.report.snapshot_ref == result.report.snapshot_ref
        if pairing.added or pairing.removed or pairing.relabelled or not is_same_snapshot:
            raise InputError(f"{first_name!r} and {name!r} are results of different benchmarks. Score both on one.")


def _floor(result: Result) -> Result:
    """Return the result that merging everything would get on the same PRs."""
    coverage = replace(result.report.coverage, unscorable_proposals=0)
    report = replace(result.report, subject_id=FLOOR, coverage=coverage)
    units = [Unit(unit.work_unit_id, "merge", truth=unit.truth) for unit in result.units]
    return replace(result, report=report, units=units)


def _is_dominated(report: Report, others: list[Report], tally: Tally) -> bool:
    verdicts = (compare_with_coverage(report, other, tally, across_agents=True).verdict for other in others)
    return "improved" in verdicts


def _add_cost(standing: Standing, units: list[Unit]) -> None:
    costs = [unit.call.cost for unit in units if unit.call and unit.call.cost is not None]
    standing.asked_prs = sum(unit.has_reply for unit in units)
    if costs:
        standing.cost = sum(costs)
        standing.costed_prs = len(costs)
        standing.cost_per_pr = standing.cost / len(costs)


def _mark_best_buys(standings: list[Standing]) -> None:
    offers = [(row, row.score, row.cost_per_pr) for row in standings if row.cost_per_pr is not None]
    for row, score, cost in offers:
        row.is_best_buy = not any(
            other_score >= score and other_cost <= cost and (other_score, other_cost) != (score, cost)
            for _, other_score, other_cost in offers
        )


def _mark_ties(standings: list[Standing], entrants: Mapping[str, Result], alpha: float) -> None:
    def are_tied(higher: Standing, lower: Standing) -> bool:
        return not score_fell(pair_units(entrants[higher.name].units, entrants[lower.name].units), alpha)

    for higher, lower in pairwise(standings):
        higher.tied_with_next = are_tied(higher, lower)
    best, second, *others = standings
    second.tied_with_best = best.tied_with_next
    for other in others:
        other.tied_with_best = are_tied(best, other)
    best.tied_with_best = any(row.tied_with_best for row in standings)


def rank(results: Mapping[str, Result]) -> Leaderboard:
    """Rank results by name. Always-merge is added as the floor."""
    _check_same_benchmark(results)
    first = next(iter(results.values()))
    entrants = {**results, FLOOR: _floor(first)}
    tallies = {name: tally_units(result.units) for name, result in entrants.items()}
    reports = {name: rescore(result.report, tallies[name]) for name, result in entrants.items()}
    scores = {name: score_of(tally) for name, tally in tallies.items()}

    standings = []
    for name in sorted(entrants, key=lambda name: (-scores[name], name == FLOOR, name)):
        low, high = score_interval(tallies[name])
        answered: Tally = {
            (truth, answer): count for (truth, answer), count in tallies[name].items() if answer in ACTIONS
        }
        standing = Standing(
            rank=None if name == FLOOR else 1 + sum(scores[other] > scores[name] for other in results),
            name=name,
            score=scores[name],
            low=low,
            high=high,
            macro_f1=mean_f1(answered, ACTIONS),
            on_pareto_front=not _is_dominated(reports[name], list(reports.values()), tallies[name]),
            report=reports[name],
        )
        _add_cost(standing, entrants[name].units)
        standings.append(standing)
    # Any of the agents could have come first by luck, so they share the level.
    _mark_ties(standings, entrants, ALPHA / max(2, len(results)))
    _mark_best_buys(standings)

    days = {unit.facts.frozen_on for unit in first.units if unit.facts}
    options = next((result.options for result in results.values() if result.options), None)
    return Leaderboard(
        schema_version=1,
        snapshot_ref=first.report.snapshot_ref,
        prs=len(first.units),
        standings=standings,
        repos=repos_of([unit.work_unit_id for unit in first.units]),
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        known_leaks=known_leaks(options),
    )
