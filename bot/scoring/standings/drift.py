"""Many small drops can each pass the gate and still add up.

A figure has drifted when the gate would fail the agent for its fall, within one stretch or from an earlier result to
the latest, and later stretches have not made up for it.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Final

import numpy as np

from bot.formats.comparison import SCORE, Metric
from bot.formats.config import Config
from bot.formats.standings import Drift, Loss
from bot.scoring.compare.levels import AGAINST_BASELINE, of_chosen_trend_test, of_planned_trend_test
from bot.scoring.compare.outcome import Compared
from bot.scoring.gate.assessment import assess
from bot.scoring.gate.decision import as_comparison, decide
from bot.scoring.standings.stretches import (
    Dated,
    Leg,
    Path,
    Stretch,
    compare_along,
    fall_along,
    paths_to_latest,
    split_into_stretches,
)
from bot.scoring.stats.permutation import Array

# The fall of an earlier stretch stands until later ones have made up this share of it.
_SHARE_TO_RECOVER: Final = 0.5


def _failing(outcome: Compared, config: Config) -> set[Metric]:
    return {metric for metric in assess(outcome, config.gate).failing if metric in outcome.losses}


def _from_best(paths: Sequence[Path], metric: Metric) -> Path:
    return max(paths, key=lambda path: fall_along(path, metric))


def _confirm_losses(stretches: list[Stretch], config: Config, planned_level: float) -> list[Metric]:
    """Test each stretch, and then the whole history, from its first result and from each figure's best.

    The best of many noisy runs is partly luck, so all paths that might be chosen share the other half of the level.
    """
    to_latest = paths_to_latest(stretches)
    # Each family of paths ends at one result, and comes with the path from there to the latest.
    families: list[tuple[list[Path], Path]] = [
        ([(leg,) for leg in stretch], tuple(later[0] for later in stretches[index + 1 :]))
        for index, stretch in enumerate(stretches)
    ]
    families.append((to_latest, ()))
    choices = len({path for paths, _ in families for path in paths[1:]})

    @cache
    def failing(path: Path, level: float) -> set[Metric]:
        is_known = len(path) == 1 and level == AGAINST_BASELINE
        return _failing(path[0].outcome if is_known else compare_along(path, config, level), config)

    def has_drifted(metric: Metric, paths: list[Path], since: Path) -> bool:
        recovered = max(0, -fall_along(since, metric))
        for path in (paths[0], _from_best(paths, metric)):
            level = planned_level if path is paths[0] else of_chosen_trend_test(choices)
            stands = recovered < _SHARE_TO_RECOVER * fall_along(path, metric)
            # The test at the usual level is quicker, and rules most paths out.
            if stands and metric in failing(path, AGAINST_BASELINE) and metric in failing(path, level):
                return True
        return False

    tables = (leg.outcome.table for stretch in stretches for leg in stretch)
    metrics = dict.fromkeys(metric for table in tables for metric, figure in table.items() if figure.family)
    return [metric for metric in metrics if any(has_drifted(metric, paths, since) for paths, since in families)]


def _estimate_onset(legs: list[Leg], metric: Metric) -> Dated:
    """Return the first result of the fall. `legs` has one leg from each result since the figure's best.

    It fits the shape "level, then a straight fall, then level again" by least squares, with a height of its own for
    each stretch. A sudden drop is a fall of one step. The fall must begin at a result that is below the one before it.
    """
    stretches = [list(group) for _, group in groupby(legs, key=lambda leg: leg.end.run_id)]
    candidates: dict[int, Dated] = {}
    series: list[tuple[Array, Array, int]] = []
    start = 0
    for stretch in stretches:
        results = [*(leg.start for leg in stretch), stretch[0].end]
        heights = np.array([*(leg.fall(metric) for leg in stretch), 0.0])
        candidates |= {start + i: results[i] for i in range(1, len(results)) if heights[i] < heights[i - 1]}
        series.append((start + np.arange(len(results), dtype=float), heights, stretch[0].prs))
        start += len(stretch)  # A refresh takes no step, as it leaves the agent as it was.

    def fit(first: int) -> float:
        lengths = np.arange(1, start - first + 2)[:, np.newaxis]
        covariance = variance = np.zeros(len(lengths))
        for steps, heights, prs in series:
            shapes = -np.clip((steps - first + 1) / lengths, 0, 1)
            shapes -= shapes.mean(axis=1, keepdims=True)
            covariance = covariance + prs * shapes @ heights
            variance = variance + prs * (shapes**2).sum(axis=1)
        return float(np.max(covariance / np.sqrt(variance)))

    return candidates[max(candidates, key=fit)]


def _describe_loss(to_latest: list[Path], metric: Metric) -> Loss:
    path = _from_best(to_latest, metric)
    # The few PRs that a refresh kept can show a steep fall that rests on little.
    main = max(path, key=lambda leg: leg.fall(metric) * leg.prs)
    onset = _estimate_onset([later[0] for later in to_latest[to_latest.index(path) :]], metric)
    label = next((one for one in main.outcome.pairing.single_labels if one.metric == metric), None)
    return Loss(
        metric=metric.name,
        best_sha=main.start.sha,
        best=main.outcome.value(metric, "old") or 0.0,
        latest_sha=main.end.sha,
        latest=main.outcome.value(metric, "new") or 0.0,
        prs=main.prs,
        fall_elsewhere=fall_along(tuple(leg for leg in path if leg is not main and not leg.is_refresh), metric),
        began_sha=onset.sha,
        began_at=onset.at,
        label=label.name if label else None,
        repo=label.repo if label else None,
    )


def _find_losses(stretches: list[Stretch], config: Config, planned_level: float) -> list[Loss]:
    """Return the largest confirmed loss of each subject, and of each single label."""
    to_latest = paths_to_latest(stretches)
    confirmed: dict[tuple[str, ...], list[Metric]] = {}
    for metric in _confirm_losses(stretches, config, planned_level):
        confirmed.setdefault((metric.subject, metric.repo, metric.label), []).append(metric)

    def fall(metric: Metric) -> float:
        return round(fall_along(_from_best(to_latest, metric), metric), 9)  # Of equal falls, the table's first is told.

    return [_describe_loss(to_latest, max(metrics, key=fall)) for metrics in confirmed.values()]


def find_drift(steps: Sequence[Leg], config: Config) -> Drift | None:
    """`steps` leads from each result to the next. Return None if no two results could be tested."""
    planned_level = of_planned_trend_test(sum(step.is_refresh for step in steps))
    stretches = split_into_stretches(steps, config, planned_level)
    newest = stretches[-1] if stretches else [step for step in steps if not step.is_refresh]
    if not newest:
        return None
    losses = _find_losses(stretches, config, planned_level) if stretches else []
    best = max(newest, key=lambda leg: leg.fall(SCORE))
    comparison = as_comparison(best.outcome, decide(best.outcome, "confirmed", config.gate))
    return Drift(best.start.sha, bool(losses), comparison, losses)
