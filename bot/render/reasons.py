"""The lines below the summary: what moved beyond noise, and what the gate made of it."""

from bot.formats.comparison import LABELS, SCORE, Metric
from bot.render.metrics import name_metric, name_metrics
from bot.render.sentences import status, summarize_unseen
from bot.render.text import TrustedText, code_span, listed, name_rows, percent
from bot.render.unseen import describe_gains, describe_newcomers, newcomers_of
from bot.scoring.assessment import Assessed, is_named
from bot.scoring.gate import Decision
from bot.scoring.outcome import Compared, Outcome


def _explain_standing(outcome: Compared, assessed: Assessed, decision: Decision) -> str:
    sentence = f"Fell beyond noise: {name_metrics(assessed.standing)}."
    if collapsed := outcome.comparison.collapsed_actions:
        return f"{sentence} No right answer is left for {name_rows(collapsed)}."
    if assessed.assessment != "trade" or SCORE not in outcome.gains:
        return sentence
    if any(loss.measure == "f1" and loss.subject != LABELS for loss in outcome.losses):
        return f"{sentence} A gain in one action never pays for a loss in another."
    if Metric(LABELS, "f1") in assessed.standing:
        return f"{sentence} A higher score never pays for worse labels."
    protected = [loss for loss in assessed.standing if is_named(loss, decision.policy.protect)]
    return f"{sentence} The gate protects {name_metrics(protected)}, so no gain pays for that."


def _reasons_in_parts(outcome: Compared, decision: Decision | None) -> list[str]:
    """Say what the figures for the whole benchmark hide, unless the summary has said it."""
    comparison = outcome.comparison
    lines = []
    if losses := outcome.held_out_losses:
        fell = name_metrics(losses) or name_metric(SCORE)
        lines.append(f"Fell beyond noise on the held-out PRs: {fell}.")
    fallen = listed([code_span(one.repo) for one in comparison.repositories if one.fell])
    if fallen and (comparison.score.candidate or 0) > (comparison.score.baseline or 0):
        lines.append(f"The score rose on the whole, but fell beyond noise in {fallen}.")
    elif fallen and SCORE not in outcome.losses:
        lines.append(f"The score fell beyond noise in {fallen}.")
    if summarize_unseen(outcome, decision):
        return lines
    if newcomers := newcomers_of(outcome):
        sentence = describe_newcomers(outcome, newcomers, decision)
        lines.append(sentence[0].upper() + sentence[1:])
    if comparison.held_out and (gains := describe_gains(comparison.held_out)):
        lines.append(gains)
    return lines


def write_reasons(outcome: Outcome, decision: Decision | None) -> list[TrustedText]:
    """Say what moved beyond noise, and what the gate made of each loss."""
    if not isinstance(outcome, Compared) or status(outcome, decision) == "partial":
        return []
    lines = []
    assessed = decision.assessed if decision else None
    if decision and assessed:
        if assessed.standing:
            lines.append(_explain_standing(outcome, assessed, decision))
        for floor in assessed.broken_floors:
            name = name_metric(Metric.parse(floor.metric))
            lines.append(f"Below its floor of {percent(floor.floor)}: {name}, at {percent(floor.value)}.")
    elif fell := name_metrics(outcome.losses):
        lines.append(f"Fell beyond noise: {fell}.")
    is_overfit = outcome.comparison.held_out is not None and outcome.comparison.held_out.is_overfit
    if not is_overfit and (rose := name_metrics(outcome.gains)):
        lines.append(f"Rose beyond noise: {rose}.")
    if assessed and assessed.outweighed:
        lines.append(f"Fell beyond noise, but outweighed by the higher score: {name_metrics(assessed.outweighed)}.")
    if assessed and assessed.unwatched:
        lines.append(f"Fell beyond noise, but not watched by the gate: {name_metrics(assessed.unwatched)}.")
    return [TrustedText(line) for line in (*lines, *_reasons_in_parts(outcome, decision))]
