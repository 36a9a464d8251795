"""The readiness of an agent's labels in words and figures."""

from collections.abc import Sequence
from typing import Final

from bot.formats.readiness import LabelProof, LabelReadiness
from bot.render.readiness.view import LabelRow, ReadinessView
from bot.render.readiness.wording import (
    IMPROVE,
    PRS_LEFT_OUT,
    describe_benchmark,
    describe_deployment,
    rounded_down,
    show_goal,
)
from bot.render.shared.text import counted, listed, one_line
from bot.render.shared.traces import warn_of_lacked

_VERDICTS: Final = {
    None: "yes",
    "input_lacked": "no",
    "prs_left_out": "no",
    "not_judged": "no, nothing to judge by",
    "too_few_prs": "no, too few PRs to tell",
    "too_imprecise": "no, wrong too often",
    "unproven_held_out": "no, the held-out PRs do not bear it out",
    "refuted": "no, refuted since it was automated",
}


def _record(right: int, judged: int) -> str:
    return f"{right:,}/{judged:,}" if judged else "-"


def _verdict(proof: LabelProof, goal: float) -> str:
    if proof.more_needed:
        return f"no, needs about {counted(proof.more_needed, 'more PR')}"
    if proof.why == "too_few_prs" and proof.right <= goal * proof.judged:
        return "no, short of the goal so far"
    return _VERDICTS[proof.why]


def _row(proof: LabelProof, goal: float) -> LabelRow:
    return LabelRow(
        name=one_line(proof.name),
        verdict=_verdict(proof, goal),
        given=f"{proof.given:,}",
        right=_record(proof.right, proof.judged),
        held_out=_record(proof.held_out_right, proof.held_out_judged),
        bound=rounded_down(proof.bound, goal) if proof.judged else "-",
    )


def _summary(found: LabelReadiness) -> str:
    if not found.proven:
        return f"no label is proven to be right {show_goal(found.goal)} of the time."
    return (
        f"{len(found.proven):,} of {counted(len(found.labels), 'label')} can be automated. Each proven label is right "
        f"at least {show_goal(found.goal)} of the time, with 95% confidence over all of them together."
    )


def _reasons(found: LabelReadiness) -> list[str]:
    if found.lacked:
        return warn_of_lacked(found.lacked)
    obstacles = {proof.why for proof in found.labels}
    if not obstacles:
        return ["The agent gave no labels. Add `labels` to its answers."]
    if obstacles == {"prs_left_out"}:
        return PRS_LEFT_OUT
    return [IMPROVE] if obstacles == {"too_imprecise"} else []


def _notes(found: LabelReadiness) -> list[str]:
    notes = [describe_benchmark(found), *describe_deployment(found.deployment, "The labels in `[automate]`")]
    if standing := sum(proof.rests_on_earlier_proof for proof in found.labels):
        notes.append(
            f"The proof of {counted(standing, 'label')} is from before that day, and stands until later PRs refute it."
        )
    if any(proof.judged for proof in found.labels):
        notes.append(
            '"At least" is what a label would prove if it were the only one. One among many needs more evidence. '
            "The PRs that a label needs are ones on which the agent gives it."
        )
    if any(proof.judged < proof.given for proof in found.labels):
        notes.append(
            "A label is judged only where people chose for themselves. One that the task already had, that a bot "
            "sets, or that your agent put on and people merely kept proves nothing. One that they took off is wrong."
        )
    if alone := [one_line(proof.name) for proof in found.labels if proof.held_out_alone]:
        which = "every label" if len(alone) == len(found.labels) > 1 else listed(alone)
        notes.append(f"Only the held-out PRs count for {which}, as the agent did better on the others.")
    return notes


def present_labels(found: LabelReadiness, leaks: Sequence[str] = ()) -> ReadinessView:
    """`leaks` are the benchmark's known leaks."""
    return ReadinessView(
        title=f"Which labels may {one_line(found.subject_id)} automate?",
        is_ready=bool(found.proven),
        summary=_summary(found),
        reasons=_reasons(found),
        notes=[*leaks, *_notes(found)],
        automate=found.automate,
        labels=[_row(proof, found.goal) for proof in found.labels],
    )
