"""The status of an outcome: the word that leads every display of it."""

from typing import Literal

from bot.formats.comparison import LABELS, Assessment, Metric, Verdict
from bot.scoring.compare.outcome import Compared, Outcome, Scored, is_partial, is_stopped
from bot.scoring.gate.assessment import Assessed
from bot.scoring.gate.decision import Decision

Status = Literal[
    Assessment,
    Verdict,
    "below_the_standard",
    "better_labels",
    "changed_labels",
    "worse_on_new_PRs",
    "partial",
    "stopped_early",
    "baseline",
    "scored",
    "error",
    "not_evaluated",
    "pending",
]


def has_labels(metrics: list[Metric]) -> bool:
    return any(metric.subject == LABELS for metric in metrics)


def _assessed_status(outcome: Compared, assessed: Assessed) -> Status:
    if assessed.below_standard and assessed.assessment not in ("worse", "trade"):
        return "below_the_standard"
    # Labels are not in the score, so the assessment alone would call a real change in them no change.
    if assessed.assessment == "no_real_change":
        if has_labels(outcome.losses):
            return "changed_labels"
        if has_labels(outcome.gains):
            return "better_labels"
    return assessed.assessment


def status_of(outcome: Outcome, decision: Decision | None) -> Status:
    """Return the assessment, or else why there is none. `decision` is None if no gate applies."""
    if isinstance(outcome, Compared) and decision:
        if decision.assessed:
            return _assessed_status(outcome, decision.assessed)
        if decision.passes and outcome.newcomers and outcome.newcomers.is_worse:
            return "worse_on_new_PRs"
    if is_stopped(outcome):
        return "stopped_early"
    if is_partial(outcome):
        return "partial"
    if isinstance(outcome, Scored):
        return "baseline" if outcome.is_baseline else "scored"
    return outcome.verdict
