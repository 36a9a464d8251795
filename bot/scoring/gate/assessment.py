"""The assessment: whether a change is better, worse or a trade, by the repository's `[gate]` settings."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from bot.formats.comparison import KEPT, LABELS, OWN_METRICS, SCORE, SINGLE, Assessment, BrokenFloor, Metric
from bot.formats.config import GatePolicy
from bot.scoring.binary import precision, rate, shift
from bot.scoring.compare.outcome import Compared, labels_named
from bot.scoring.compare.pairing import SIDES, Side, side
from bot.scoring.multiclass import action_coverage, score_actions
from bot.scoring.score import f1, sum_counts

# Why a loss is not outweighed.
Objection = Literal["collapsed", "label_fell", "no_gain", "overfit", "f1_fell", "worse_labels", "protected"]


class Assessed(Struct, kw_only=True):
    """Each confirmed loss in a row stands, is outweighed or is not watched.

    `failing` holds every figure that fails the default gate. `below_standard` holds those that fail it only against
    the standard.
    """

    assessment: Assessment
    standing: dict[Metric, Objection]
    outweighed: list[Metric]
    unwatched: list[Metric]
    broken_floors: list[BrokenFloor]
    below_standard: list[Metric]
    failing: list[Metric]


def _is_named(metric: Metric, names: Iterable[str]) -> bool:
    """Say whether a list in `[gate]` names the metric. A loss of coverage is tested as one of recall.

    A single label's fall is one of F1.
    """
    spellings = {metric.subject, metric.name}
    if metric.measure == "recall":
        spellings.add(f"{metric.subject}.coverage")
    if metric == SINGLE:
        spellings.add(f"{LABELS}.f1")
    return not spellings.isdisjoint(names)


def is_watched(metric: Metric, policy: GatePolicy) -> bool:
    return policy.watch is None or _is_named(metric, policy.watch)


def measure(outcome: Compared, metric: Metric, which: Side) -> float | None:
    """Return a metric's value on one side. Recall and F1 count an unanswered PR as a miss."""
    pairing = outcome.pairing
    if metric.subject == "score":
        return pairing.score(which)
    if metric == SINGLE:
        fallen = [label.counts(SIDES.index(which)) for label in outcome.fallen_labels]
        return f1(*sum_counts(fallen)) if fallen else None
    if metric in OWN_METRICS:
        own = pairing.own_totals(which)
        return (
            rate(own.kept_given, own.kept) if metric == KEPT else rate(own.unwanted - own.unwanted_given, own.unwanted)
        )
    counts = pairing.counts[which][metric.subject]
    if metric.measure == "precision":
        return precision(counts.true_positives, counts.false_positives)
    if metric.measure == "coverage" and metric.subject != "labels":
        scores = score_actions(side(pairing.cells, which), silence_is_no=pairing.rubric.scope is not None)
        return action_coverage(scores[metric.subject], counts.positives)
    if metric.measure == "recall":
        return rate(counts.true_positives, counts.positives)
    return f1(*counts) if counts.positives else None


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


def _trades_own_labels_well(outcome: Compared) -> bool:
    """Say whether a labeller gained beyond noise on one side, makes fewer mistakes in all, and still does its job."""
    old, new = outcome.pairing.own_totals("old"), outcome.pairing.own_totals("new")
    return any(gain in OWN_METRICS for gain in outcome.gains) and new.mistakes < old.mistakes and new.kept_given > 0


def _objection(loss: Metric, outcome: Compared, policy: GatePolicy) -> Objection | None:
    """Precision may be traded for recall within an action, if the score gains by it. One action never for another."""
    if loss in OWN_METRICS:
        return None if _trades_own_labels_well(outcome) and not _is_named(loss, policy.protect) else "worse_labels"
    if loss.subject in outcome.comparison.collapsed_actions:
        return "collapsed"
    if loss == SINGLE and outcome.gains and SCORE not in outcome.losses:
        return "label_fell"
    if SCORE not in outcome.gains:
        return "no_gain"
    if any(metric.measure == "f1" and metric.subject != LABELS for metric in outcome.losses):
        return "f1_fell"
    if loss.subject == LABELS and (loss.measure == "f1" or LABELS in outcome.new_harms):
        return "worse_labels"
    if _is_named(loss, policy.protect):
        return "protected"
    return "overfit" if _is_overfit(outcome) else None


def _counts_as_loss(loss: Metric, outcome: Compared, policy: GatePolicy) -> bool:
    """An action's first proposals are held against a change only where the action is protected."""
    is_new_harm = loss.measure == "precision" and loss.subject in outcome.new_harms and loss.subject != LABELS
    return is_watched(loss, policy) and (not is_new_harm or _is_named(loss, policy.protect))


def _has_lowered(outcome: Compared, metric: Metric, against_standard: Compared) -> bool:
    """Harm has no figure of its own, so a change has lowered it by making more wrong proposals."""
    if metric == SINGLE:
        return any(one.has_lower_f1 for one in labels_named(outcome.pairing, against_standard.comparison.fallen_labels))
    harmed = {Metric(harm.row, "precision"): outcome.harm.get(harm.row) for harm in against_standard.comparison.harms}
    if own := harmed.get(metric):
        return own.candidate.prs - own.candidate.right > own.baseline.prs - own.baseline.right
    return shift(measure(outcome, metric, "old"), measure(outcome, metric, "new")) < 0


def _below_standard(outcome: Compared, policy: GatePolicy) -> list[Metric]:
    if outcome.standard is None:
        return []
    against = outcome.standard.outcome
    return [metric for metric in assess(against, policy).failing if _has_lowered(outcome, metric, against)]


def assess(outcome: Compared, policy: GatePolicy) -> Assessed:
    standing, outweighed, unwatched = {}, [], []
    for loss in outcome.losses:
        if loss == SCORE:
            continue
        if not _counts_as_loss(loss, outcome, policy):
            unwatched.append(loss)
        elif objection := _objection(loss, outcome, policy):
            standing[loss] = objection
        else:
            outweighed.append(loss)
    broken_floors = _broken_floors(outcome, policy)
    held_out_losses = [loss for loss in outcome.held_out_losses if is_watched(loss, policy)]

    assessment: Assessment
    if SCORE in outcome.losses or held_out_losses:
        assessment = "worse"
    elif standing or broken_floors or outcome.unsafe:
        assessment = "trade" if outcome.pairing.score("new") > outcome.pairing.score("old") else "worse"
    elif _is_overfit(outcome):
        assessment = "overfit"
    elif SCORE in outcome.gains:
        assessment = "better"
    else:
        assessment = "no_real_change"

    failing = [*standing, *(Metric.parse(floor.metric) for floor in broken_floors)]
    failing += [loss for loss in outcome.losses if loss == SCORE and is_watched(loss, policy)]
    failing += held_out_losses
    below_standard = [metric for metric in _below_standard(outcome, policy) if metric not in failing]
    return Assessed(
        assessment=assessment,
        standing=standing,
        outweighed=outweighed,
        unwatched=unwatched,
        broken_floors=broken_floors,
        below_standard=below_standard,
        failing=[*failing, *below_standard],
    )
