"""The outcome in plain words: whether the change may be merged, and why."""

from collections.abc import Iterable
from typing import Final

from bot.formats.comparison import LABELS, SCORE, Comparison, Metric
from bot.render.text import CHOSEN_LABELS, TrustedText, code_span, counted, listed, name_rows, percent
from bot.render.unseen import describe_gains, describe_newcomers, describe_overfit, newcomers_of
from bot.scoring.assessment import Assessed, is_named, measure
from bot.scoring.gate import Decision
from bot.scoring.multiclass import tally_units
from bot.scoring.outcome import Compared, Failed, NotEvaluated, Outcome, Pending, Scored, Uncompared, is_partial
from bot.scoring.score import score_of

_ICONS: Final = {
    "better": "✅",
    "no_real_change": "➖",
    "better_labels": "✅",
    "changed_labels": "⚠️",
    "overfit": "⚠️",
    "worse_on_new_PRs": "⚠️",
    "partial": "🔎",
    "trade": "⚖️",
    "worse": "❌",
    "improved": "✅",
    "regressed": "❌",
    "unchanged": "➖",
    "not_comparable": "🚧",
    "no_baseline": "🆕",
    "baseline": "📌",
    "scored": "📌",
    "error": "💥",
    "not_evaluated": "⏸️",
    "pending": "⏳",
}


def _has_labels(metrics: list[Metric]) -> bool:
    return any(metric.subject == LABELS for metric in metrics)


def status(outcome: Outcome, decision: Decision | None) -> str:
    """Return the word that leads every display: the assessment, or else why there is none."""
    if decision and decision.assessed:
        # Labels are not in the score, so the assessment alone would call a real change in them no change.
        if isinstance(outcome, Compared) and decision.assessed.assessment == "no_real_change":
            if _has_labels(outcome.losses):
                return "changed_labels"
            if _has_labels(outcome.gains):
                return "better_labels"
        return decision.assessed.assessment
    if is_partial(outcome):
        return "partial"
    if isinstance(outcome, Compared) and decision and decision.passes:
        newcomers = newcomers_of(outcome)
        if newcomers and newcomers.is_worse:
            return "worse_on_new_PRs"
    if isinstance(outcome, Scored):
        return "baseline" if outcome.is_baseline else "scored"
    return outcome.verdict


def icon(word: str) -> TrustedText:
    return TrustedText(_ICONS[word])


def verdict_mark(outcome: Outcome) -> TrustedText:
    if isinstance(outcome, Compared) and outcome.verdict == "regressed" and not outcome.comparison.confirmed:
        return TrustedText("⚠️")
    return icon(outcome.verdict)


def name_metric(metric: Metric) -> str:
    if metric == SCORE:
        return "the score"
    figure = "F1" if metric.measure == "f1" else metric.measure
    return f"the {figure} of the {CHOSEN_LABELS}" if metric.subject == LABELS else f"{metric.subject} {figure}"


def name_metrics(metrics: Iterable[Metric]) -> str:
    """Name the actions' figures. An F1 is named only where neither of its two parts says the same already."""
    of_actions = [metric for metric in metrics if metric != SCORE]
    explained = {metric.subject for metric in of_actions if metric.measure != "f1"}
    return listed([name_metric(one) for one in of_actions if one.measure != "f1" or one.subject not in explained])


def _describe_scores(outcome: Compared) -> str:
    scores = outcome.comparison.score
    before, after = percent(scores.baseline), percent(scores.candidate)
    if before == after:
        return f"the score stays at {after}"
    if SCORE in outcome.gains:
        return f"the score rose from {before} to {after}"
    if SCORE in outcome.losses:
        return f"the score fell from {before} to {after}"
    return f"the score went from {before} to {after}, which is within noise"


def _describe_change(outcome: Compared) -> str:
    """Describe the scores, and the labels too if they moved beyond noise."""
    scores = _describe_scores(outcome)
    if not _has_labels([*outcome.losses, *outcome.gains]):
        return scores
    f1 = Metric(LABELS, "f1")
    before, after = percent(measure(outcome, f1, "old")), percent(measure(outcome, f1, "new"))
    movement = f"stays at {after}" if before == after else f"went from {before} to {after}"
    return f"{scores}, and {name_metric(f1)} {movement}"


def _summarize_partial(outcome: Compared) -> str:
    """Claim nothing about noise, since the choice of PRs can bias the test."""
    if not outcome.pairing.old:
        return "the two results have no PR in common."
    scores = outcome.comparison.score
    before, after = percent(scores.baseline), percent(scores.candidate)
    movement = f"stays at {after}" if before == after else f"went from {before} to {after}"
    return f"on the {counted(len(outcome.pairing.old), 'PR')} in common, the score {movement}."


def _summarize_unseen(outcome: Compared, decision: Decision | None) -> str | None:
    """Return the summary where it is the unseen PRs that gave the leading word."""
    word, held_out, newcomers = status(outcome, decision), outcome.comparison.held_out, newcomers_of(outcome)
    if word == "overfit" and held_out:
        return f"{describe_overfit(held_out)}."
    if word == "worse" and held_out and outcome.held_out_losses:
        return f"the change does harm on the held-out PRs: {describe_overfit(held_out)}."
    if word == "worse_on_new_PRs" and newcomers:
        return describe_newcomers(outcome, newcomers, decision)
    return None


def _summarize(outcome: Outcome) -> str:
    match outcome:
        case Failed():
            return "scoring failed, so this commit has no verdict."
        case NotEvaluated():
            return "the agent could not answer, as this run gets no secrets and so no model key."
        case Pending():
            return "this commit has no result yet."
        case Scored(candidate=result):
            score = f"the score is {percent(score_of(outcome.tally))} on {counted(len(result.units), 'PR')}."
            return f"{score} Pull requests on this commit are compared with it." if outcome.is_baseline else score
        case Uncompared(baseline=baseline, candidate=known):
            cause = "the baseline cannot be read" if baseline.is_unreadable else "there is no result to compare with"
            alone = f" This commit scores {percent(score_of(tally_units(known.units)))}." if known else ""
            return f"{cause}.{alone}"
    if is_partial(outcome):
        return _summarize_partial(outcome)
    change = outcome.comparison.benchmark_change
    if change is None:
        return f"{_describe_change(outcome)}."
    if not change.common:
        return "the benchmark changed, and no PR is left in common."
    return f"the benchmark changed. On the {counted(change.common, 'PR')} in common, {_describe_change(outcome)}."


def summary(outcome: Outcome, decision: Decision | None = None) -> TrustedText:
    """Return the sentence that follows the leading word."""
    on_unseen = _summarize_unseen(outcome, decision) if isinstance(outcome, Compared) else None
    return TrustedText(on_unseen or _summarize(outcome))


def _rule(decision: Decision) -> str:
    is_bad = decision.assessed is not None and decision.assessed.assessment in ("worse", "trade")
    if not decision.passes:
        is_strict = decision.fail_on == "any" and decision.assessed is not None and not is_bad
        return "The check fails, because fail-on is any." if is_strict else "The check fails."
    if decision.accepted:
        return "The check passes, because a maintainer accepted this."
    if decision.waiver == "refresh":
        return "The check passes, because this is only a refresh."
    if decision.waiver == "first_run":
        return "The check passes, because the base has never run paretobot."
    if decision.fail_on == "never" and (is_bad or decision.assessed is None):
        return "The check passes, because fail-on is never."
    if is_bad:
        return "The check passes, because the gate does not watch the score."
    return "The check passes."


def ruling(decision: Decision | None) -> TrustedText:
    """Say whether the check passes, and why if that is not what the leading word suggests."""
    return TrustedText(_rule(decision) if decision else "")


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
    if _summarize_unseen(outcome, decision):
        return lines
    if newcomers := newcomers_of(outcome):
        sentence = describe_newcomers(outcome, newcomers, decision)
        lines.append(sentence[0].upper() + sentence[1:])
    if comparison.held_out and (gains := describe_gains(comparison.held_out)):
        lines.append(gains)
    return lines


def reasons(outcome: Outcome, decision: Decision | None) -> list[TrustedText]:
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


def _explain_verdict(comparison: Comparison) -> str:
    if comparison.regressed_actions:
        noise = "" if comparison.confirmed_losses else ", but within noise"
        return f"a figure is lower for {name_rows(comparison.regressed_actions)}{noise}."
    if comparison.improved_actions:
        return f"a figure is higher for {name_rows(comparison.improved_actions)}, and none is lower."
    return "no row moved." if comparison.labels else "no action moved."


def headline(outcome: Outcome) -> TrustedText:
    """Return the sentence that follows the Pareto verdict's word."""
    if not isinstance(outcome, Compared) or not outcome.pairing.old:
        return summary(outcome)
    sentence = _explain_verdict(outcome.comparison)
    return TrustedText(f"on the PRs in common, {sentence}" if outcome.comparison.benchmark_change else sentence)
