"""The assessment: whether a change is better, worse or a trade, by the repository's `[gate]` settings."""

from collections.abc import Iterable

from msgspec import Struct

from bot.formats.comparison import LABELS, SCORE, Assessment, BrokenFloor, Measure, Metric
from bot.formats.config import GatePolicy
from bot.formats.result import Score
from bot.scoring.coverage import action_coverage
from bot.scoring.multiclass import score_actions, support
from bot.scoring.outcome import Compared
from bot.scoring.pairing import Side, side
from bot.scoring.score import f1


class Assessed(Struct):
    """Each confirmed loss in an action is in one of the three lists. Only one that stands fails the gate."""

    assessment: Assessment
    standing: list[Metric]
    outweighed: list[Metric]
    unwatched: list[Metric]
    broken_floors: list[BrokenFloor]


def is_named(metric: Metric, names: Iterable[str]) -> bool:
    """Say whether a list in `[gate]` names the metric. A loss of coverage is tested as one of recall."""
    spellings = {metric.subject, metric.name}
    if metric.measure == "recall":
        spellings.add(f"{metric.subject}.coverage")
    return not spellings.isdisjoint(names)


def is_watched(metric: Metric, policy: GatePolicy) -> bool:
    return policy.watch is None or is_named(metric, policy.watch)


def _measure_score(score: Score, positives: int, figure: Measure) -> float | None:
    if figure == "precision":
        return score.precision
    if not positives:
        return None
    if figure == "coverage":
        return action_coverage(score, positives)
    if figure == "recall":
        return score.true_positive / positives
    return f1(score.true_positive, score.false_positive, positives)


def measure(outcome: Compared, metric: Metric, which: Side) -> float | None:
    """Return a metric's value on one side. Recall and F1 count an unanswered PR as a miss."""
    if metric.subject == "score":
        scores = outcome.comparison.score
        return scores.baseline if which == "old" else scores.candidate
    if metric.subject == "labels":
        labels = outcome.comparison.labels
        if labels is None:
            return None
        score = (labels.baseline if which == "old" else labels.candidate).overall
        return _measure_score(score, score.true_positive + score.false_negative, metric.measure)
    tally = side(outcome.pairing.cells, which)
    return _measure_score(score_actions(tally)[metric.subject], support(tally, metric.subject), metric.measure)


def _broken_floors(outcome: Compared, policy: GatePolicy) -> list[BrokenFloor]:
    """A floor is broken by ending below both it and the baseline. A baseline without a value excuses nothing."""
    broken = []
    for name, floor in policy.floors.items():
        metric = Metric.parse(name)
        before, after = measure(outcome, metric, "old"), measure(outcome, metric, "new")
        if after is not None and after < floor and (before is None or after < before):
            broken.append(BrokenFloor(name, floor, after))
    return broken


def _is_overfit(outcome: Compared) -> bool:
    held_out = outcome.comparison.held_out
    return held_out is not None and held_out.is_overfit


def _may_be_outweighed(loss: Metric, outcome: Compared, policy: GatePolicy) -> bool:
    """Precision may be traded for recall within an action, if the score gains by it. One action never for another."""
    an_f1_fell = any(metric.measure == "f1" and metric.subject != LABELS for metric in outcome.losses)
    if SCORE not in outcome.gains or _is_overfit(outcome) or an_f1_fell or loss == Metric(LABELS, "f1"):
        return False
    return loss.subject not in outcome.comparison.collapsed_actions and not is_named(loss, policy.protect)


def assess(outcome: Compared, policy: GatePolicy) -> Assessed:
    standing, outweighed, unwatched = [], [], []
    for loss in outcome.losses:
        if loss == SCORE:
            continue
        if not is_watched(loss, policy):
            unwatched.append(loss)
        elif _may_be_outweighed(loss, outcome, policy):
            outweighed.append(loss)
        else:
            standing.append(loss)
    broken_floors = _broken_floors(outcome, policy)

    scores = outcome.comparison.score
    assessment: Assessment
    if SCORE in outcome.losses or any(is_watched(loss, policy) for loss in outcome.held_out_losses):
        assessment = "worse"
    elif standing or broken_floors:
        assessment = "trade" if (scores.candidate or 0) > (scores.baseline or 0) else "worse"
    elif _is_overfit(outcome):
        assessment = "overfit"
    elif SCORE in outcome.gains:
        assessment = "better"
    else:
        assessment = "no_real_change"
    return Assessed(assessment, standing, outweighed, unwatched, broken_floors)
