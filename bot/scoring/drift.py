"""One agent over time. Many small drops can each pass the gate and still add up."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from bot.formats.result import Result
from bot.formats.standings import Drift, Point, Trend
from bot.scoring.chance import ALPHA
from bot.scoring.multiclass import rescore, tally_units
from bot.scoring.ranking import is_same_benchmark, rank_score
from bot.scoring.verdict import compare_results


class Dated(Struct):
    sha: str
    at: datetime
    run_id: int
    result: Result


def trace(repo: str, branch: str, history: Sequence[Dated]) -> Trend:
    """`history` is oldest first, and not empty."""
    points = []
    for index, dated in enumerate(history):
        tally = tally_units(dated.result.units)
        changed = index > 0 and not is_same_benchmark(history[index - 1].result, dated.result)
        report = rescore(dated.result.report, tally)
        points.append(Point(dated.sha, dated.at, dated.run_id, rank_score(tally), changed, report))
    latest = history[-1].result
    earlier = [index for index, dated in enumerate(history[:-1]) if is_same_benchmark(dated.result, latest)]
    if not earlier:
        return Trend(1, repo, branch, points, None)
    best = history[max(earlier, key=lambda index: points[index].score)]
    # The best of many noisy runs is partly luck, so the level is shared among all that could have been picked.
    comparison = compare_results(best.result, latest, alpha=ALPHA / len(earlier)).comparison
    return Trend(1, repo, branch, points, Drift(best.sha, bool(comparison.confirmed_losses), comparison))
