"""One agent over time. Many small drops can each pass the gate and still add up.

The latest result is compared with each earlier one, on the PRs that the two have in common, so a refresh hides nothing.
Every figure is judged against its own best. It has drifted when the gate would fail the latest result for it.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby, pairwise
from typing import Final

import numpy as np
from msgspec import Struct

from bot.formats.comparison import SCORE, Metric, Subject
from bot.formats.config import Config
from bot.formats.options import known_leaks
from bot.formats.result import Result
from bot.formats.standings import Drift, Loss, Point, Trend, Unreadable
from bot.scoring.compare.assessment import assess, measure
from bot.scoring.compare.gate import as_comparison, decide
from bot.scoring.compare.outcome import Compared
from bot.scoring.compare.verdict import compare_results
from bot.scoring.multiclass import rescore, tally_units
from bot.scoring.rubric import Rubric
from bot.scoring.stats.chance import ALPHA

# A slow slide shows most against the oldest result, and choosing that one takes no luck. So it gets half of the level.
_LEVEL_OF_OLDEST: Final = ALPHA / 2


class Dated(Struct):
    sha: str
    at: datetime
    run_id: int
    result: Result


class _Earlier(Struct):
    """An earlier result, and its comparison with the latest at the oldest one's level."""

    dated: Dated
    outcome: Compared

    def fall(self, metric: Metric) -> float:
        """Return how far the latest result is below this one. A figure that is undefined on a side did not fall."""
        before, after = measure(self.outcome, metric, "old"), measure(self.outcome, metric, "new")
        return 0.0 if before is None or after is None else before - after


def _compare(earlier: Dated, later: Dated, config: Config, alpha: float = ALPHA) -> Compared:
    """The artifacts' name says whose results these are, so the agent's id may be spelt in several ways."""
    return compare_results(earlier.result, later.result, scope=config.scope, across_agents=True, alpha=alpha)


def _failing(outcome: Compared, config: Config) -> list[Metric]:
    return [metric for metric in assess(outcome, config.gate).failing if metric in outcome.losses]


def _confirm_losses(earlier: list[_Earlier], latest: Dated, config: Config) -> set[Metric]:
    """Return the figures that fail against the oldest result, or against their own best.

    The best of many noisy runs is partly luck, so all but the oldest share the other half of the level.
    """
    oldest, *others = earlier
    confirmed = set(_failing(oldest.outcome, config))
    suspects = {metric for other in others for metric in _failing(other.outcome, config)} - confirmed
    distinct_results = len({tuple(other.outcome.pairing.cells.items()) for other in others})
    retested: dict[int, list[Metric]] = {}
    for metric in suspects:
        best = _best(others, metric).dated
        if best.run_id not in retested:
            level = (ALPHA - _LEVEL_OF_OLDEST) / distinct_results
            retested[best.run_id] = _failing(_compare(best, latest, config, level), config)
        if metric in retested[best.run_id]:
            confirmed.add(metric)
    return confirmed


def _best(earlier: list[_Earlier], metric: Metric) -> _Earlier:
    return max(earlier, key=lambda one: one.fall(metric))


def _describe_loss(earlier: list[_Earlier], latest: Dated, metric: Metric) -> Loss:
    best = _best(earlier, metric)
    since_best = earlier[next(index for index, one in enumerate(earlier) if one is best) :]
    falls = [*(one.fall(metric) for one in since_best), 0.0]
    commits = [*(one.dated.sha for one in since_best), latest.sha]
    return Loss(
        metric=metric.name,
        best_sha=best.dated.sha,
        best=measure(best.outcome, metric, "old") or 0.0,
        latest=measure(best.outcome, metric, "new") or 0.0,
        prs=sum(best.outcome.pairing.cells.values()),
        began_sha=commits[find_onset(falls)],
    )


def _find_drift(history: Sequence[Dated], config: Config) -> Drift | None:
    """Return None if no earlier result shares a PR with the latest."""
    # A result that was stored again is no new evidence.
    distinct = [next(copies) for _, copies in groupby(history, key=lambda dated: dated.result.units)]
    *before, latest = distinct if len(distinct) > 1 else history
    compared = [_Earlier(dated, _compare(dated, latest, config, _LEVEL_OF_OLDEST)) for dated in before]
    earlier = [one for one in compared if one.outcome.pairing.cells]
    if not earlier:
        return None
    largest_falls: dict[Subject, tuple[float, Metric]] = {}
    for metric in sorted(_confirm_losses(earlier, latest, config), key=Metric.place):
        fall = _best(earlier, metric).fall(metric)
        if fall > largest_falls.get(metric.subject, (0.0, metric))[0]:
            largest_falls[metric.subject] = (fall, metric)
    losses = [_describe_loss(earlier, latest, metric) for _, metric in largest_falls.values()]
    best = _best(earlier, SCORE)
    return Drift(
        best.dated.sha,
        bool(losses),
        as_comparison(best.outcome, decide(best.outcome, "confirmed", config.gate)),
        losses,
    )


def _points(history: Sequence[Dated], config: Config) -> list[Point]:
    points = []
    for dated in history:
        result = dated.result
        score = Rubric.of(result, config.scope).score(result.units)
        points.append(
            Point(dated.sha, dated.at, dated.run_id, score, False, rescore(result.report, tally_units(result.units)))
        )
    for point, (previous, dated) in zip(points[1:], pairwise(history), strict=True):
        outcome = _compare(previous, dated, config)
        if outcome.verdict == "not_comparable":
            point.benchmark_changed = True
        else:
            point.assessment = assess(outcome, config.gate).assessment
    return points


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
    latest = history[-1]
    return Trend(
        schema_version=1,
        repo=repo,
        branch=branch,
        points=_points(history, config),
        drift=_find_drift(history, config),
        unreadable=list(unreadable),
        is_stale=any((run.at, run.run_id) > (latest.at, latest.run_id) for run in unreadable),
        scope=config.scope,
        known_leaks=known_leaks(latest.result.options),
    )


def find_onset(values: Sequence[float]) -> int:
    """Return the index of the first value of the fall. The last value must be lower than the first.

    It fits the shape "level, then a straight fall, then level again" by least squares. A sudden drop is a fall of one
    step. The fall must begin at a value that is lower than the one before it.
    """
    series = np.array(values) - np.mean(values)
    steps = np.arange(len(series))
    fits = {}
    for first in range(1, len(series)):
        if values[first] >= values[first - 1]:
            continue
        lengths = np.arange(1, len(series) - first + 1)[:, np.newaxis]
        shapes = -np.clip((steps - first + 1) / lengths, 0, 1)
        shapes -= shapes.mean(axis=1, keepdims=True)
        fits[first] = np.max(shapes @ series / np.linalg.norm(shapes, axis=1))
    return max(fits, key=fits.__getitem__)
