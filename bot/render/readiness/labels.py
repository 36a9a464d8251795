"""The readiness of an agent's labels in words and figures."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from bot.formats.readiness import LabelProof, LabelReadiness
from bot.render.readiness.view import LabelRow, ReadinessView
from bot.render.readiness.wording import (
    IMPROVE,
    PRS_LEFT_OUT,
    RAISE_HOLDOUT,
    describe_benchmark,
    describe_deployment,
    how_to_get_evidence,
    rounded_down,
    show_goal,
)
from bot.render.shared.text import counted, listed, one_line
from bot.render.shared.traces import warn_of_lacked

_MORE_PRS: Final = "Take in more PRs with `paretobot snapshot`, or wait for new ones."


class _No(NamedTuple):
    """Why one label is not proven, in a few words, and the next step."""

    reason: str
    step: str


def _record(right: int, judged: int) -> str:
    return f"{right:,}/{judged:,}" if judged else "-"


def _explain(proof: LabelProof, found: LabelReadiness) -> _No:
    more_evidence = how_to_get_evidence(found.deployment) if found.deployment else None
    if proof.why == "refuted":
        return _No("refuted since it was automated", "Take it out of `[automate]` until an improved agent gets a yes.")
    if proof.why == "not_judged":
        return _No("nothing to judge by", more_evidence or "Ask again when people have chosen that label themselves.")
    if proof.why == "too_imprecise":
        return _No("wrong too often", IMPROVE)
    if proof.held_out_needed:
        return _No(f"too few held-out PRs (about {proof.held_out_needed:,} would do)", more_evidence or RAISE_HOLDOUT)
    if proof.more_needed:
        return _No(f"needs about {counted(proof.more_needed, 'more PR')}", more_evidence or _MORE_PRS)
    if proof.right <= found.goal * proof.judged:
        return _No("no better than the goal so far", IMPROVE)
    if proof.held_out_judged and proof.held_out_right <= found.goal * proof.held_out_judged:
        return _No("the held-out PRs do not bear it out", IMPROVE)
    return _No("too few PRs to tell", more_evidence or _MORE_PRS)


def _verdict(proof: LabelProof, found: LabelReadiness) -> str:
    if proof.why in ("input_lacked", "prs_left_out"):  # The reason is the same for every label, and is given once.
        return "no"
    return f"no, {_explain(proof, found).reason}" if proof.why else "yes"


def _row(proof: LabelProof, found: LabelReadiness) -> LabelRow:
    return LabelRow(
        name=one_line(proof.name),
        verdict=_verdict(proof, found),
        given=f"{proof.given:,}",
        right=_record(proof.right, proof.judged),
        held_out=_record(proof.held_out_right, proof.held_out_judged),
        bound=rounded_down(proof.bound, found.goal) if proof.judged else "-",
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
    if not found.labels:
        return ["The agent gave no labels. Add `labels` to its answers."]
    if found.proven:
        return []
    closest = max(found.labels, key=lambda proof: proof.bound)
    if closest.why == "prs_left_out":
        return PRS_LEFT_OUT
    no = _explain(closest, found)
    return [f'The closest label is "{one_line(closest.name)}": {no.reason}.', no.step]


def _notes(found: LabelReadiness) -> list[str]:
    notes = [describe_benchmark(found)]
    notes += describe_deployment(found.deployment, "The labels in `[automate]`", is_ready=bool(found.proven))
    if standing := sum(proof.rests_on_earlier_proof for proof in found.labels):
        notes.append(
            f"The proof and the figures of {counted(standing, 'label')} are from before that day. "
            "They stand until later PRs refute them."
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
        labels=[_row(proof, found) for proof in found.labels],
    )
