"""The assessment: whether a change is better, worse or a trade, by the repository's `[gate]` settings."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from bot.formats.base import ACTIONS
from bot.formats.comparison import AUTOMATED, OWN_METRICS, RIGHT_MINUS_HARMFUL, SCORE, Assessment, BrokenFloor, Metric
from bot.formats.config import GatePolicy
from bot.scoring.compare.outcome import Compared
from bot.scoring.compare.pairing import SIDES
from bot.scoring.compare.table import Figure
from bot.scoring.score import mean_f1

# Why a loss is not outweighed.
Objection = Literal["collapsed", "no_gain", "f1_fell", "protected", "overfit"]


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
    """Say whether a list in `[gate]` names the metric. A loss of coverage is tested as one of recall."""
    spellings = {metric.subject, f"{metric.subject}.{metric.measure}"}
    if metric.measure == "recall":
        spellings.add(f"{metric.subject}.coverage")
    return not spellings.isdisjoint(names)


def _as_in_settings(figure: Figure) -> Metric:
    return Metric(figure.metric.subject, figure.counts_as or figure.metric.measure)


def is_watched(metric: Metric, policy: GatePolicy) -> bool:
    """What runs unattended is always watched."""
    return policy.watch is None or metric.subject in AUTOMATED or _is_named(metric, policy.watch)


def _is_protected(figure: Figure, policy: GatePolicy) -> bool:
    return figure.is_protected or _is_named(_as_in_settings(figure), policy.protect)


def _can_fail(figure: Figure, policy: GatePolicy) -> bool:
    """An action's first proposals are held against a change only where the action is protected."""
    is_of_first_proposals = figure.metric.measure == RIGHT_MINUS_HARMFUL
    return is_watched(_as_in_settings(figure), policy) and (_is_protected(figure, policy) or not is_of_first_proposals)


def _broken_floors(outcome: Compared, policy: GatePolicy) -> list[BrokenFloor]:
    """A floor is broken by ending below both it and the baseline. A baseline without a value excuses nothing."""
    broken = []
    for name, floor in policy.floors.items():
        metric = Metric.parse(name)
        before, after = (outcome.value(metric, which) for which in SIDES)
        if metric == SCORE:  # A floor on the score is one on the mean F1, even where net benefit is scored.
            before, after = (mean_f1(outcome.pairing.counts[which], outcome.pairing.rows_in_score) for which in SIDES)
        if after is not None and after < floor and (before is None or after < before):
            broken.append(BrokenFloor(name, floor, after))
    return broken


def _is_overfit(outcome: Compared) -> bool:
    held_out = outcome.comparison.held_out
    return held_out is not None and held_out.is_overfit


def _is_paid_for(loss: Metric, outcome: Compared) -> bool:
    """Say whether something rose beyond noise that can pay for this loss.

    That is the score or, under a scope, the loss's own row. A deployed labeller's labels are not in the score. Their
    two figures pay for each other if there are fewer mistakes in all.
    """
    if loss in OWN_METRICS:
        old, new = (outcome.pairing.own_totals(which) for which in SIDES)
        return any(gain in OWN_METRICS for gain in outcome.gains) and new.mistakes < old.mistakes
    return any(outcome.table[gain].is_decisive and gain.subject in ("score", loss.subject) for gain in outcome.gains)


def _objection(loss: Metric, outcome: Compared, policy: GatePolicy) -> Objection | None:
    """Precision may be traded for recall within an action, if the score gains by it. One action never for another."""
    figure = outcome.table[loss]
    if figure.chance_of_collapse is not None and not loss.label:
        return "collapsed"
    if not _is_paid_for(loss, outcome):
        return "no_gain"
    lost = (_as_in_settings(outcome.table[metric]) for metric in outcome.losses)
    if any(metric.measure == "f1" and metric.subject in ACTIONS for metric in lost):
        return "f1_fell"
    if _is_protected(figure, policy):
        return "protected"
    return "overfit" if _is_overfit(outcome) else None


def _below_standard(outcome: Compared, policy: GatePolicy) -> list[Metric]:
    against = assess(outcome.standard.outcome, policy).failing if outcome.standard else []
    return [metric for metric in against if outcome.has_lowered(metric)]


def assess(outcome: Compared, policy: GatePolicy) -> Assessed:
    standing, outweighed, unwatched = {}, [], []
    for loss in outcome.losses:
        if loss == SCORE:
            continue
        if not _can_fail(outcome.table[loss], policy):
            unwatched.append(loss)
        elif objection := _objection(loss, outcome, policy):
            standing[loss] = objection
        else:
            outweighed.append(loss)
    broken_floors = _broken_floors(outcome, policy)
    held_out_losses = [loss for loss in outcome.held_out_losses if _can_fail(outcome.table[loss], policy)]

    assessment: Assessment
    if SCORE in outcome.losses or held_out_losses:
        assessment = "worse"
    elif standing or broken_floors or outcome.unsafe:
        assessment = "trade" if outcome.pairing.score("new") > outcome.pairing.score("old") else "worse"
    elif _is_overfit(outcome):
        assessment = "overfit"
    elif any(outcome.table[gain].is_decisive for gain in outcome.gains):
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
