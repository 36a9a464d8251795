"""The lines below the summary: what moved beyond noise, and what the gate made of it."""

from typing import Final

from bot.formats.comparison import AUTOMATED, OWN_METRICS, SCORE, Harm, HeldOut, Metric, Part
from bot.render.outcome.sentences import (
    describe_newcomers,
    describe_overfit,
    name_labels,
    name_metric,
    name_metrics,
    summarize_unseen,
)
from bot.render.shared.text import TrustedText, code_span, counted, describe_movement, listed, name_rows, percent
from bot.scoring.compare.outcome import AgainstStandard, Compared, Outcome
from bot.scoring.gate.assessment import Objection
from bot.scoring.gate.decision import Decision
from bot.scoring.gate.status import Status

# Where losses stand for several reasons, the first of these is given.
_OBJECTIONS: Final[dict[Objection, str]] = {
    "collapsed": "No right answer is left for {rows}.",
    "f1_fell": "A gain in one action never pays for a loss in another.",
    "protected": "The gate protects {figures}, so no gain pays for that.",
    "overfit": "A gain that is overfit pays for no loss.",
}
_HARMS: Final = {
    "merge": "It would merge {harmful} that were closed in the end (was {was}), and {right} that were merged.",
    "labels": "Most of its labels are wrong on {harmful} that maintainers labelled (was {was}), and right on {right}.",
}


def _explain_objections(objections: dict[Metric, Objection], outcome: Compared) -> str:
    sentence = f"Fell beyond noise: {name_metrics(objections, outcome)}."
    for objection, words in _OBJECTIONS.items():
        if losses := [loss for loss in objections if objections[loss] == objection]:
            rows = name_rows(dict.fromkeys(loss.subject for loss in losses))
            return f"{sentence} {words.format(rows=rows, figures=name_metrics(losses, outcome))}"
    return sentence


def _describe_harm(harm: Harm) -> str:
    now = harm.candidate
    return _HARMS[harm.row].format(
        harmful=counted(now.harmful, "PR"), was=f"{harm.baseline.harmful:,}", right=f"{now.right:,}"
    )


def _describe_wrong_closes(outcome: Compared) -> list[str]:
    """Say how many merged PRs the agent would have closed, which is what an owner cares about most."""
    counts = outcome.comparison.merged_prs_closed
    before, after = (counts.baseline, counts.candidate) if counts else (0, 0)
    for harm in outcome.comparison.harms:
        if harm.row == "close":
            before, after = harm.baseline.harmful, harm.candidate.harmful
    was = "as before" if before == after else f"was {before:,}"
    return [f"It would have closed {counted(after, 'PR')} that maintainers merged ({was})."] if before or after else []


def _explain_standard(standard: AgainstStandard, metrics: list[Metric]) -> list[str]:
    against = standard.outcome
    falls = [
        f"{name_metric(metric)} {describe_movement(against.value(metric, 'old'), against.value(metric, 'new'))}"
        for metric in metrics
        if not metric.label
    ]
    falls += [f"{name} fell" for name in name_labels(metrics, against)]
    return [
        f"Small losses have added up since {standard.sha[:7]}, the standard, and this change adds to them: "
        f"{listed(falls)}."
    ]


def _gain(part: Part) -> str:
    points = 100 * ((part.accuracy.candidate or 0) - (part.accuracy.baseline or 0))
    return f"{points:+.1f}".replace("-", "−") if points else "±0.0"


def _describe_gains(held_out: HeldOut) -> str | None:
    """Return one line with the gain on each part, or None where neither moved."""
    visible, hidden = held_out.visible, held_out.held_out
    if held_out.is_overfit:
        return f"Overfit: {describe_overfit(held_out)}."
    if all(part.accuracy.baseline == part.accuracy.candidate for part in (visible, hidden)):
        return None
    return f"Accuracy: {_gain(visible)} points on the visible PRs, {_gain(hidden)} on the {hidden.prs:,} held out."


def _reasons_in_parts(outcome: Compared, decision: Decision | None, status: Status) -> list[str]:
    """Say what the figures for the whole benchmark hide, unless the summary has said it."""
    comparison = outcome.comparison
    lines = []
    if losses := outcome.held_out_losses:
        fell = name_metrics(losses, outcome) or name_metric(SCORE)
        lines.append(f"Fell beyond noise on the held-out PRs: {fell}.")
    fallen = listed([code_span(one.repo) for one in comparison.repositories if one.fell])
    if fallen and (comparison.score.candidate or 0) > (comparison.score.baseline or 0):
        lines.append(f"The score rose on the whole, but fell beyond noise in {fallen}.")
    elif fallen and SCORE not in outcome.losses:
        lines.append(f"The score fell beyond noise in {fallen}.")
    if summarize_unseen(outcome, decision, status):
        return lines
    if newcomers := outcome.newcomers:
        sentence = describe_newcomers(outcome, newcomers, decision)
        lines.append(sentence[0].upper() + sentence[1:])
    if comparison.held_out and (gains := _describe_gains(comparison.held_out)):
        lines.append(gains)
    return lines


def write_reasons(outcome: Outcome, decision: Decision | None, status: Status) -> list[TrustedText]:
    """Say what moved beyond noise, and what the gate made of each loss."""
    if not isinstance(outcome, Compared) or status in ("partial", "stopped_early"):
        return []
    lines = _describe_wrong_closes(outcome)
    assessed = decision.assessed if decision else None
    if assessed:
        # The automated acts have lines of their own.
        if standing := {loss: why for loss, why in assessed.standing.items() if loss.subject not in AUTOMATED}:
            lines.append(_explain_objections(standing, outcome))
        lines += [_describe_harm(harm) for harm in outcome.comparison.harms if harm.row != "close"]
        below_standard = [metric for metric in assessed.below_standard if metric.subject not in AUTOMATED]
        if outcome.standard and below_standard:
            lines += _explain_standard(outcome.standard, below_standard)
        for floor in assessed.broken_floors:
            name = name_metric(Metric.parse(floor.metric))
            lines.append(f"Below its floor of {percent(floor.floor)}: {name}, at {percent(floor.value)}.")
    elif fell := name_metrics(outcome.losses, outcome):
        lines.append(f"Fell beyond noise: {fell}.")
    is_overfit = outcome.comparison.held_out is not None and outcome.comparison.held_out.is_overfit
    if not is_overfit and (rose := name_metrics(outcome.gains, outcome)):
        lines.append(f"Rose beyond noise: {rose}.")
    if assessed and assessed.outweighed:
        gain = "fewer mistakes in all" if set(assessed.outweighed) <= set(OWN_METRICS) else "the higher score"
        lines.append(f"Fell beyond noise, but outweighed by {gain}: {name_metrics(assessed.outweighed, outcome)}.")
    if assessed and assessed.unwatched:
        lines.append(f"Fell beyond noise, but not watched by the gate: {name_metrics(assessed.unwatched, outcome)}.")
    return [TrustedText(line) for line in (*lines, *_reasons_in_parts(outcome, decision, status))]
