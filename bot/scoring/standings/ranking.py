"""Ranks agents on one benchmark by the gate's score, and says which of them cannot be told apart."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Final

import numpy as np
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import ACTIONS, FORMAT_VERSION, repos_of
from bot.formats.comparison import LABELS, Scope
from bot.formats.options import known_leaks
from bot.formats.result import Result
from bot.formats.standings import Leaderboard, Standing
from bot.scoring.bill import bill_of
from bot.scoring.compare.noise import counts_by_row, counts_of_one, score_fell
from bot.scoring.compare.pairing import Pairing, pair_results
from bot.scoring.compare.verdict import compare_figures
from bot.scoring.multiclass import Tally, rescore, tally_units
from bot.scoring.rubric import Rubric
from bot.scoring.score import Counts, count_actions, f1, mean_f1
from bot.scoring.stats.chance import ALPHA
from bot.scoring.stats.permutation import seeded_random

_FLOOR_MARK: Final = "(the floor)"
_DRAWS: Final = 2000
# The mean of equal costs can differ in its last bits with their number.
_COST_DECIMALS: Final = 12


def score_interval(pairing: Pairing) -> tuple[float, float]:
    """Return the 95% interval of the candidate's score, by a seeded Bayesian bootstrap.

    Each draw gives every PR a random weight. The weights of PRs that are alike are drawn as one sum.
    """
    rows = [row for row in pairing.rows_in_score if pairing.counts["new"][row].positives]
    if not rows:
        return 0.0, 0.0
    labels = [sets.counts() for sets in pairing.labels["new"]] if pairing.labels else [Counts()] * len(pairing.compared)
    sizes = Counter((new.truth, new.answer, counts) for (_, new), counts in zip(pairing.compared, labels, strict=True))
    groups = sorted(sizes)
    weights = seeded_random().gamma([sizes[group] for group in groups], size=(_DRAWS, len(groups)))
    drawn = counts_by_row(weights @ np.array([counts_of_one(*group) for group in groups]))
    values = []
    for row in rows:
        positives = [counts.positives if row == LABELS else truth == row for truth, _, counts in groups]
        values.append(f1(drawn[row].true_positives, drawn[row].false_positives, weights @ np.array(positives)))
    low, high = np.quantile(np.mean(values, axis=0), [0.025, 0.975])
    return float(low), float(high)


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
        compare_figures(result, other, pair_results(result, other, scope), across_agents=True)
        for other in others
        if other is not result
    )
    return any(comparison.verdict == "improved" for comparison in comparisons)


def _add_cost(standing: Standing, result: Result) -> None:
    cost = bill_of(result.every_pr()).cost
    standing.asked_prs, standing.costed_prs = cost.asked_prs, cost.reported_prs
    if cost.reported_prs:
        standing.cost = cost.amount
    # A call that failed is mostly free, and must not make an agent look cheaper.
    replies = bill_of([pr for pr in result.every_pr() if pr.answer != "failed"]).cost
    if replies.reported_prs:
        standing.cost_per_pr = round(replies.amount / replies.reported_prs, _COST_DECIMALS)


def _mark_best_buys(standings: list[Standing]) -> None:
    """Prices are the same if their first two digits are. The floor is free, so a best buy must beat it."""
    offers = [(row, row.score, float(f"{row.cost_per_pr:.2g}")) for row in standings if row.cost_per_pr is not None]
    for row, score, price in offers:
        row.is_best_buy = row.beats_floor and not any(
            other_score >= score and other_price <= price and (other_score, other_price) != (score, price)
            for _, other_score, other_price in offers
        )


def _pick(standings: list[Standing]) -> str | None:
    """Of the agents that beat the floor, take the best, or the cheapest that cannot be told from it."""
    best = next((row for row in standings if row.beats_floor), None)
    if best is None:
        return None
    if best is not standings[0] or best.cost_per_pr is None:
        return best.name
    as_good = [row for row in standings if row.tied_with_best and row.is_best_buy]
    return min(as_good, key=lambda row: row.cost_per_pr or 0, default=best).name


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

    # Any of the agents could have come first, or beaten the floor, by luck. So they share the level.
    alpha = ALPHA / max(2, len(results))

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
            beats_floor=scores[name] > scores[floor_name]
            and score_fell(pair_results(entrants[name], floor, scope), alpha),
            report=rescore(entrants[name].report, tally),
        )
        _add_cost(standing, entrants[name])
        standings.append(standing)
    _mark_ties(standings, entrants, scope, alpha)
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
        pick=_pick(standings),
    )
