"""The outcome in plain words: its summary, and whether the change may be merged."""

from collections.abc import Iterable
from typing import Final

from bot.formats.comparison import (
    AUTOMATED,
    AVOIDED,
    BY_FATE,
    KEPT,
    LABELS,
    OWN_METRICS,
    RIGHT_MINUS_HARMFUL,
    SCORE,
    HeldOut,
    Metric,
    Newcomers,
    Part,
)
from bot.render.outcome.rows import describe_result
from bot.render.shared.text import (
    DISPLAY_NAMES,
    TrustedText,
    code_span,
    counted,
    describe_movement,
    describe_score,
    listed,
    name_rows,
    percent,
)
from bot.scoring.compare.outcome import (
    Compared,
    Failed,
    NotEvaluated,
    Outcome,
    Pending,
    Scored,
    Uncompared,
    has_several_repos,
    is_partial,
    rubric_of,
)
from bot.scoring.compare.pairing import SIDES
from bot.scoring.compare.single_labels import SingleLabel
from bot.scoring.gate.decision import Decision
from bot.scoring.gate.status import Status
from bot.scoring.net_benefit import sum_closes

ICONS: Final[dict[Status, str]] = {
    "better": "✅",
    "no_real_change": "➖",
    "better_labels": "✅",
    "changed_labels": "⚠️",
    "overfit": "⚠️",
    "worse_on_new_PRs": "⚠️",
    "partial": "🔎",
    "stopped_early": "❌",
    "trade": "⚖️",
    "worse": "❌",
    "below_the_standard": "❌",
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

# Any other figure is named after its row and its measure.
FIGURE_NAMES: Final = {
    SCORE: "the score",
    BY_FATE: "close precision by what became of the PRs",
    Metric("close", RIGHT_MINUS_HARMFUL): "the balance of right and harmful closes",
    Metric("merge", RIGHT_MINUS_HARMFUL): "the balance of right and harmful merges",
    Metric(LABELS, RIGHT_MINUS_HARMFUL): "the balance of rightly and wrongly labelled PRs",
    Metric("automated_closes", "precision"): "the precision of the automated closes",
    Metric("automated_labels", "precision"): "the precision of the automated labels",
    KEPT: "the share of kept labels that it gives",
    AVOIDED: "the share of unwanted labels that it avoids",
}


def _movement(part: Part, kind: str) -> str:
    movement = describe_movement(part.accuracy.baseline, part.accuracy.candidate)
    return f"{movement} on the {counted(part.prs, f'{kind} PR')}"


def describe_overfit(held_out: HeldOut) -> str:
    return f"accuracy {_movement(held_out.visible, 'visible')}, but {_movement(held_out.held_out, 'held-out')}"


def describe_newcomers(outcome: Compared, newcomers: Newcomers, decision: Decision | None) -> str:
    """Return a sentence that starts in lower case."""
    is_refresh = decision is not None and decision.waiver == "refresh"
    is_unchanged = is_refresh and all(old == new for _, old, new in outcome.pairing.cells)
    return (
        f"the {'unchanged agent' if is_unchanged else 'agent'} is right on {percent(newcomers.new_accuracy)} of the "
        f"{counted(newcomers.new_prs, 'new PR')}, against {percent(newcomers.old_accuracy)} of the "
        f"{counted(newcomers.old_prs, 'old one')}{', which is lower beyond noise' if newcomers.is_worse else ''}."
    )


def _name_label(label: SingleLabel, outcome: Compared) -> str:
    return code_span(label.name) + (f" in {code_span(label.repo)}" if has_several_repos(outcome) else "")


def _describe_fall(label: SingleLabel, outcome: Compared) -> str:
    (old_right, old_wrong, prs), (right, wrong, _) = label.counts(0), label.counts(1)
    falls = []
    if right < old_right:
        falls.append(f"fell from {old_right:,} of {counted(prs, 'PR')} to {f'{right:,}' if right else 'none'}")
    if wrong > old_wrong:
        falls.append(f"is wrong on {counted(wrong, 'PR')} (was {old_wrong:,})")
    others = len(outcome.fallen_labels) - 1
    more = f" ({counted(others, 'other label')} fell too)" if others else ""
    return f"the label {_name_label(label, outcome)} {listed(falls)}{more}"


def name_metric(metric: Metric) -> str:
    if metric in FIGURE_NAMES:
        return FIGURE_NAMES[metric]
    figure = "F1" if metric.measure == "f1" else metric.measure.replace("_", " ")
    if metric.subject in DISPLAY_NAMES:
        return f"the {figure} of {name_rows([metric.subject])}"
    return f"{metric.subject} {figure}"


def name_labels(metrics: Iterable[Metric], outcome: Compared) -> list[str]:
    """Name the single label among these figures, or count them if there are several."""
    named = set(metrics)
    labels = [label for label in outcome.pairing.single_labels if label.metric in named]
    if len(labels) > 1:
        return [counted(len(labels), "single label")]
    return [f"the label {_name_label(label, outcome)}" for label in labels]


def name_metrics(metrics: Iterable[Metric], outcome: Compared) -> str:
    """Name the rows' figures, and leave out those that say the same as another.

    Precision says what harm would, and either part of an F1 says what the F1 would. The score and the automated acts
    have sentences of their own.
    """
    metrics = list(metrics)
    of_rows = [one for one in metrics if one != SCORE and one.subject not in AUTOMATED and not one.label]

    def is_said_already(metric: Metric) -> bool:
        others = [one for one in of_rows if one.subject == metric.subject and one != metric]
        if outcome.table[metric].counts_as == "precision":
            return Metric(metric.subject, "precision") in others
        return metric.measure == "f1" and bool(others)

    return listed([name_metric(one) for one in of_rows if not is_said_already(one)] + name_labels(metrics, outcome))


def verdict_mark(outcome: Outcome) -> TrustedText:
    if isinstance(outcome, Compared) and outcome.verdict == "regressed" and not outcome.comparison.confirmed:
        return TrustedText("⚠️")
    return TrustedText(ICONS[outcome.verdict])


def _write_scores(outcome: Compared) -> list[str]:
    pairing = outcome.pairing
    return [describe_score(pairing.score(which), sum_closes(pairing.closes[which])) for which in SIDES]


def _describe_scores(outcome: Compared) -> str:
    before, after = _write_scores(outcome)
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
    if outcome.fallen_labels:
        fall = _describe_fall(outcome.fallen_labels[0], outcome)
        return f"{scores}, and {fall}" if SCORE in outcome.losses else f"{fall}. {scores[0].upper()}{scores[1:]}"
    moved = next((metric for metric in (*outcome.losses, *outcome.gains) if metric.subject == LABELS), None)
    if moved is None or (moved not in OWN_METRICS and outcome.comparison.scope == [LABELS]):
        return scores
    shown = moved if moved in OWN_METRICS else Metric(LABELS, "f1")
    movement = describe_movement(outcome.value(shown, "old"), outcome.value(shown, "new"))
    return f"{scores}, and {name_metric(shown)} {movement}"


def _summarize_partial(outcome: Compared) -> str:
    """Claim nothing about noise, since the choice of PRs can bias the test."""
    if not outcome.pairing.old:
        return "the two results have no PR in common."
    before, after = _write_scores(outcome)
    movement = f"stays at {after}" if before == after else f"went from {before} to {after}"
    if outcome.candidate.is_stopped:
        asked = f"{len(outcome.pairing.old):,} of {counted(len(outcome.baseline.units), 'PR')}"
        return f"{asked} were asked, and on those the score {movement}."
    return f"on the {counted(len(outcome.pairing.old), 'PR')} in common, the score {movement}."


def summarize_unseen(outcome: Compared, decision: Decision | None, status: Status) -> str | None:
    """Return the summary where it is the unseen PRs that gave the status."""
    held_out, newcomers = outcome.comparison.held_out, outcome.newcomers
    if status == "overfit" and held_out:
        return f"{describe_overfit(held_out)}."
    if status == "worse" and held_out and outcome.held_out_losses:
        return f"the change does harm on the held-out PRs: {describe_overfit(held_out)}."
    if status == "worse_on_new_PRs" and newcomers:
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
            score = f"the score is {describe_result(result, rubric_of(outcome))} on {counted(len(result.units), 'PR')}."
            return f"{score} Pull requests on this commit are compared with it." if outcome.is_baseline else score
        case Uncompared(baseline=baseline, candidate=known):
            cause = "the baseline cannot be read" if baseline.is_unreadable else "there is no result to compare with"
            alone = f" This commit scores {describe_result(known, rubric_of(outcome))}." if known else ""
            return f"{cause}.{alone}"
    if is_partial(outcome):
        return _summarize_partial(outcome)
    change = outcome.comparison.benchmark_change
    if change is None:
        return f"{_describe_change(outcome)}."
    if not change.common:
        return "the benchmark changed, and no PR is left in common."
    return f"the benchmark changed. On the {counted(change.common, 'PR')} in common, {_describe_change(outcome)}."


def summary(outcome: Outcome, decision: Decision | None, status: Status) -> TrustedText:
    """Return the sentence that follows the status."""
    on_unseen = summarize_unseen(outcome, decision, status) if isinstance(outcome, Compared) else None
    return TrustedText(on_unseen or _summarize(outcome))


def ruling(decision: Decision) -> str:
    """Say whether the check passes, and why if that is not what the status suggests."""
    is_bad = decision.assessed is not None and (
        decision.assessed.assessment in ("worse", "trade") or bool(decision.assessed.below_standard)
    )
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


def _explain_verdict(outcome: Compared) -> str:
    comparison, pairing = outcome.comparison, outcome.pairing
    if comparison.regressed_actions:
        noise = "" if comparison.confirmed_losses else ", but within noise"
        return f"a figure is lower for {name_rows(comparison.regressed_actions)}{noise}."
    lower = sum(label.is_lower for label in (*pairing.single_labels, *pairing.single_own_labels))
    exception = f", but {counted(lower, 'single label')} {'is' if lower == 1 else 'are'} lower" if lower else ""
    if comparison.improved_actions:
        others = ", and none in the table is lower" if comparison.confirmed_losses else ", and none is lower"
        return f"a figure is higher for {name_rows(comparison.improved_actions)}{exception or others}."
    return f"no {'row' if comparison.labels else 'action'} moved{exception}."


def headline(outcome: Outcome) -> TrustedText:
    """Return the sentence that follows the Pareto verdict's word."""
    if not isinstance(outcome, Compared) or not outcome.pairing.old:
        return TrustedText(_summarize(outcome))
    sentence = _explain_verdict(outcome)
    return TrustedText(f"on the PRs in common, {sentence}" if outcome.comparison.benchmark_change else sentence)
