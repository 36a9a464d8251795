"""Ranks agents on one benchmark by the gate's score, and says which of them cannot be told apart."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Final

from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import ACTIONS, FORMAT_VERSION, repos_of
from bot.formats.comparison import Scope
from bot.formats.options import known_leaks
from bot.formats.result import Result
from bot.formats.standings import Leaderboard, Standing
from bot.scoring.bill import bill_of
from bot.scoring.chance import ALPHA
from bot.scoring.interval import score_interval
from bot.scoring.multiclass import Tally, rescore, tally_units
from bot.scoring.noise import score_fell
from bot.scoring.pairing import pair_results
from bot.scoring.rubric import Rubric
from bot.scoring.score import count_actions, mean_f1
from bot.scoring.verdict import compare_figures

_FLOOR_MARK: Final = "(the floor)"


def _check_same_benchmark(results: Mapping[str, Result]) -> None:
    (first_name, first), *others = results.items()
    for name, result in others:
        pairing = pair_results(first, result)
        is_same_snapshot = first.report.snapshot_ref == result.report.snapshot_ref
        if pairing.added or pairing.removed or pairing.relabelled or not is_same_snapshot:
            raise InputError(f"{first_name!r} and {name!r} are results of different benchmarks. Score both on one.")


def floor_of(result: Result, scope: Scope) -> Result:
    """Return the result that one answer for every PR would get, under the name that the leaderboard gives it."""
    floor = Rubric.of(result, scope).floor(result.units)
    coverage = replace(result.report.coverage, unscorable_proposals=0)
    report = replace(result.report, subject_id=f"{floor.name} {_FLOOR_MARK}", coverage=coverage)
    return replace(result, schema_version=FORMAT_VERSION, report=report, unresolved=[], units=floor.units)


def _is_dominated(result: Result, others: Iterable[Result], scope: Scope) -> bool:
    comparisons = (
        compare_figures(result, other, pair_results(result, other, scope), across_agents=True) for other in others
    )
    return any(comparison.verdict == "improved" for comparison in comparisons)


def _add_cost(standing: Standing, result: Result) -> None:
    cost = bill_of(result.every_pr()).cost
    standing.asked_prs, standing.costed_prs = cost.asked_prs, cost.reported_prs
    if cost.reported_prs:
        standing.cost, standing.cost_per_pr = cost.amount, cost.amount / cost.reported_prs


def _mark_best_buys(standings: list[Standing]) -> None:
    offers = [(row, row.score, row.cost_per_pr) for row in standings if row.cost_per_pr is not None]
    for row, score, cost in offers:
        row.is_best_buy = not any(
            other_score >= score and other_cost <= cost and (other_score, other_cost) != (score, cost)
            for _, other_score, other_cost in offers
        )


def _mark_ties(standings: list[Standing], entrants: Mapping[str, Result], scope: Scope, alpha: float) -> None:
    def are_tied(higher: Standing, lower: Standing) -> bool:
        return not score_fell(pair_results(entrants[higher.name], entrants[lower.name], scope), alpha)

    for higher, lower in pairwise(standings):
        higher.tied_with_next = are_tied(higher, lower)
    best, second, *others = standings
    second.tied_with_best = best.tied_with_next
    for other in others:
        other.tied_with_best = are_tied(best, other)
    best.tied_with_best = any(row.tied_with_best for row in standings)


def rank(results: Mapping[str, Result], scope: Scope = None) -> Leaderboard:
    """Rank results by name, and add the floor."""
    _check_same_benchmark(results)
    first = next(iter(results.values()))
    floor = floor_of(first, scope)
    floor_name = floor.report.subject_id
    entrants = {**results, floor_name: floor}
    alone = {name: pair_results(result, result, scope) for name, result in entrants.items()}
    scores = {name: pairing.score("new") for name, pairing in alone.items()}

    standings = []
    for name in sorted(entrants, key=lambda name: (-scores[name], name == floor_name, name)):
        low, high = score_interval(alone[name])
        tally = tally_units(entrants[name].units)
        answered: Tally = {(truth, answer): count for (truth, answer), count in tally.items() if answer in ACTIONS}
        standing = Standing(
            rank=None if name == floor_name else 1 + sum(scores[other] > scores[name] for other in results),
            name=name,
            score=scores[name],
            low=low,
            high=high,
            macro_f1=mean_f1(count_actions(answered), ACTIONS),
            on_pareto_front=not _is_dominated(entrants[name], entrants.values(), scope),
            report=rescore(entrants[name].report, tally),
        )
        _add_cost(standing, entrants[name])
        standings.append(standing)
    # Any of the agents could have come first by luck, so they share the level.
    _mark_ties(standings, entrants, scope, ALPHA / max(2, len(results)))
    _mark_best_buys(standings)

    days = {unit.facts.frozen_on for unit in first.units if unit.facts}
    options = next((result.options for result in results.values() if result.options), None)
    return Leaderboard(
        schema_version=1,
        snapshot_ref=first.report.snapshot_ref,
        prs=len(first.units),
        standings=standings,
        scope=scope,
        repos=repos_of([unit.work_unit_id for unit in first.units]),
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        known_leaks=known_leaks(options),
    )
