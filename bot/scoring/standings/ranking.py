"""Ranks agents on one benchmark by the gate's score, and says which of them cannot be told apart."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from itertools import pairwise
from typing import Final

from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import ACTIONS, FORMAT_VERSION, repos_of
from bot.formats.comparison import Scope
from bot.formats.config import WRONG_CLOSE
from bot.formats.options import known_leaks
from bot.formats.result import Result
from bot.formats.standings import Leaderboard, Standing
from bot.scoring.bill import Total, bill_of
from bot.scoring.compare.figures import score_fell
from bot.scoring.compare.pairing import Pairing, pair_under
from bot.scoring.compare.verdict import compare_figures
from bot.scoring.multiclass import Tally, rescore, tally_units
from bot.scoring.net_benefit import Closes, has_fates, net_benefit, sum_closes
from bot.scoring.rubric import Rubric, default_scope
from bot.scoring.score import count_actions, mean_f1
from bot.scoring.standings.interval import score_interval
from bot.scoring.stats.chance import ALPHA
from bot.scoring.unscorable import why_unscorable

_FLOOR_MARK: Final = "(the floor)"
# The mean of equal costs can differ in its last bits with their number.
_COST_DECIMALS: Final = 12


def _check_same_benchmark(results: Mapping[str, Result]) -> None:
    (first_name, first), *others = results.items()
    for name, result in others:
        pairing = pair_under(Rubric(), first, result)
        is_same_snapshot = first.report.snapshot_ref == result.report.snapshot_ref
        if pairing.added or pairing.removed or pairing.relabelled or not is_same_snapshot:
            raise InputError(f"{first_name!r} and {name!r} are results of different benchmarks. Score both on one.")


def shared_rubric(results: Collection[Result], scope: Scope, wrong_close: float = WRONG_CLOSE) -> Rubric:
    """Return the one rubric that marks all the agents, so that their scores can be compared."""
    rubric = Rubric.of(next(iter(results)), scope or default_scope(results), wrong_close)
    return replace(rubric, knows_fates=all(has_fates(result.every_pr()) for result in results))


def _pair(baseline: Result, candidate: Result, rubric: Rubric) -> Pairing:
    return pair_under(rubric.with_labels_of(baseline, candidate), baseline, candidate)


def floor_of(results: Collection[Result], rubric: Rubric) -> Result:
    """Return the result that one answer for every PR would get, under the name that the leaderboard gives it."""
    result = next(iter(results))
    floor = rubric.floor(result.units)
    coverage = replace(result.report.coverage, unscorable_proposals=0)
    report = replace(result.report, subject_id=f"{floor.name} {_FLOOR_MARK}", coverage=coverage)
    # An agent's wrong closes of unresolved PRs count against it only where the floor has those PRs too.
    pulls = max((one.unresolved for one in results), key=len) if rubric.uses_net_benefit else []
    unresolved = [replace(pull, answer="abstain", labels=(), call=None) for pull in pulls]
    return replace(result, schema_version=FORMAT_VERSION, report=report, unresolved=unresolved, units=floor.units)


def _is_dominated(result: Result, others: Iterable[Result], rubric: Rubric) -> bool:
    comparisons = (
        compare_figures(result, other, _pair(result, other, rubric), across_agents=True)
        for other in others
        if other is not result
    )
    return any(comparison.verdict == "improved" for comparison in comparisons)


def _add_closes(standing: Standing, closes: Closes, wrong_close: float) -> None:
    """Good labels can lift the score of a harmful closer above the floor, but that agent must not be the pick."""
    standing.right_closes, standing.merged_prs_closed = closes.right, closes.wrong
    standing.net_benefit = net_benefit(*closes, wrong_close)
    standing.beats_floor = standing.beats_floor and standing.net_benefit >= 0


def _add_cost(standing: Standing, result: Result) -> None:
    cost = bill_of(result.every_pr()).cost
    standing.asked_prs, standing.costed_prs = cost.asked_prs, cost.reported_prs
    if cost.reported_prs:
        standing.cost = cost.amount
    # A call that failed is mostly free, and must not make an agent look cheaper.
    replies = bill_of([pr for pr in result.every_pr() if pr.answer != "failed"]).cost
    if replies.reported_prs:
        standing.cost_per_pr = round(replies.amount / replies.reported_prs, _COST_DECIMALS)


def _has_comparable_cost(row: Standing) -> bool:
    """A cost that is known for few PRs is shown, but decides nothing."""
    return row.cost_per_pr is not None and Total(row.cost or 0, row.costed_prs, row.asked_prs).is_representative


def _mark_best_buys(standings: list[Standing]) -> None:
    """Prices are the same if their first two digits are. The floor is free, so a best buy must beat it."""
    offers = [(row, row.score, float(f"{row.cost_per_pr:.2g}")) for row in standings if _has_comparable_cost(row)]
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
    if best is not standings[0] or not _has_comparable_cost(best):
        return best.name
    as_good = [row for row in standings if row.tied_with_best and row.is_best_buy]
    return min(as_good, key=lambda row: row.cost_per_pr or 0, default=best).name


def _mark_ties(standings: list[Standing], is_ahead: Callable[[str, str], bool]) -> None:
    def are_tied(higher: Standing, lower: Standing) -> bool:
        return not is_ahead(higher.name, lower.name)

    for higher, lower in pairwise(standings):
        higher.tied_with_next = are_tied(higher, lower)
    best, *others = standings
    for other in others:
        other.tied_with_best = are_tied(best, other)
    best.tied_with_best = any(row.tied_with_best for row in standings)


def rank(results: Mapping[str, Result], scope: Scope = None, wrong_close: float = WRONG_CLOSE) -> Leaderboard:
    """Rank results by name, and add the floor."""
    _check_same_benchmark(results)
    if reason := why_unscorable(*results.values()):
        raise InputError(f"There is nothing to rank. {reason} `paretobot compare` shows where two results differ.")
    first = next(iter(results.values()))
    rubric = shared_rubric(results.values(), scope, wrong_close)
    floor = floor_of(results.values(), rubric)
    floor_name = floor.report.subject_id
    entrants = {**results, floor_name: floor}
    alone = {name: _pair(result, result, rubric) for name, result in entrants.items()}
    scores = {name: pairing.score("new") for name, pairing in alone.items()}

    # Any of the agents could have come first, or beaten the floor, by luck. So they share the level.
    alpha = ALPHA / max(2, len(results))

    @cache
    def is_ahead(higher: str, lower: str) -> bool:
        """Say whether one entrant's score is above another's beyond noise."""
        return score_fell(_pair(entrants[higher], entrants[lower], rubric), alpha)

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
            on_pareto_front=not _is_dominated(entrants[name], entrants.values(), rubric),
            beats_floor=scores[name] > scores[floor_name] and is_ahead(name, floor_name),
            report=rescore(entrants[name].report, tally),
        )
        _add_cost(standing, entrants[name])
        if rubric.uses_net_benefit:
            _add_closes(standing, sum_closes(alone[name].closes["new"]), wrong_close)
        standings.append(standing)
    _mark_ties(standings, is_ahead)
    _mark_best_buys(standings)

    days = {unit.facts.frozen_on for unit in first.units if unit.facts}
    options = next((result.options for result in results.values() if result.options), None)
    return Leaderboard(
        schema_version=1,
        snapshot_ref=first.report.snapshot_ref,
        prs=len(first.units),
        standings=standings,
        scope=rubric.scope,
        wrong_close=wrong_close if rubric.uses_net_benefit else None,
        repos=repos_of([unit.work_unit_id for unit in first.units]),
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        known_leaks=known_leaks(options),
        pick=_pick(standings),
    )
