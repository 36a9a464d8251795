"""One agent over time: each result's figures, and any drift."""

from collections.abc import Sequence
from itertools import pairwise

from bot.errors import InputError
from bot.formats.comparison import ROWS, Row
from bot.formats.config import Config
from bot.formats.options import known_leaks
from bot.formats.standings import Kept, Point, Rates, Trend, Unreadable
from bot.scoring.binary import precision, rate
from bot.scoring.compare.pairing import Pairing, pair_results
from bot.scoring.gate.assessment import assess
from bot.scoring.multiclass import rescore, tally_units
from bot.scoring.score import FEWEST_PRS_TO_JUDGE
from bot.scoring.standings.drift import find_drift
from bot.scoring.standings.stretches import Dated, Leg, leg_between
from bot.scoring.unscorable import why_unscorable


def _rates_by_row(alone: Pairing) -> dict[Row, Rates]:
    """Return the figures that the gate tests, so that a chart agrees with the loss that is told above it."""
    rates = {}
    for row in filter(alone.rubric.covers, ROWS):
        right, wrong, positives = alone.counts["new"][row]
        if wrong or positives:
            rates[row] = Rates(precision(right, wrong), rate(right, positives))
    return rates


def _kept(refresh: Leg, alone: Pairing) -> Kept:
    """`alone` is the result after the refresh, which decides the rows that matter."""
    counts = refresh.outcome.pairing.counts["old"]
    return Kept(refresh.prs, [row for row in alone.rows_in_score if counts[row].positives < FEWEST_PRS_TO_JUDGE])


def _point(dated: Dated, step: Leg | None, config: Config) -> Point:
    """`step` leads to this result from the one before."""
    result = dated.result
    alone = pair_results(result, result, config.scope, config.gate.wrong_close)
    return Point(
        sha=dated.sha,
        at=dated.at,
        run_id=dated.run_id,
        score=alone.rubric.score(result.every_pr()),
        benchmark_changed=step is not None and step.is_refresh,
        report=rescore(result.report, tally_units(result.units)),
        assessment=assess(step.outcome, config.gate).assessment if step and not step.is_refresh else None,
        rates=_rates_by_row(alone),
        kept=_kept(step, alone) if step and step.is_refresh else None,
    )


def trace(
    repo: str,
    branch: str,
    history: Sequence[Dated],
    unreadable: Sequence[Unreadable] = (),
    config: Config | None = None,
) -> Trend:
    """`history` is oldest first. It may be empty only if some result is unreadable."""
    config = config or Config()
    if not history:
        return Trend(1, repo, branch, [], None, list(unreadable), is_stale=True)
    if reason := why_unscorable(*(dated.result for dated in history)):
        raise InputError(f"There is no score to follow over time. {reason}")
    latest = history[-1]
    steps = [leg_between(start, end, config) for start, end in pairwise(history)]
    return Trend(
        schema_version=1,
        repo=repo,
        branch=branch,
        points=[_point(dated, step, config) for dated, step in zip(history, [None, *steps], strict=True)],
        drift=find_drift(steps, config),
        unreadable=list(unreadable),
        is_stale=any((run.at, run.run_id) > (latest.at, latest.run_id) for run in unreadable),
        scope=config.scope,
        known_leaks=known_leaks(latest.result.options),
    )
