"""Why an action is not ready. Each no gives one reason, the figures behind it, and one next step."""

from bot.formats.readiness import Cut, Readiness
from bot.render.readiness.wording import (
    IMPROVE,
    PRS_LEFT_OUT,
    RAISE_HOLDOUT,
    how_to_get_evidence,
    rounded_down,
    which_answers,
)
from bot.render.shared.text import counted, listed
from bot.render.shared.traces import warn_of_lacked


def _closest_cut(found: Readiness, cut: Cut) -> str:
    opening = f"It comes closest {which_answers(cut.threshold)}" if found.has_confidences else "As the agent is"
    record, bound = f"{cut.right:,} right of {cut.judged:,}", rounded_down(cut.bound, found.goal)
    if cut.bound < found.goal:
        return f"{opening}: {record} proves only {bound}."
    return (
        f"{opening}: {record} would prove {bound} if that threshold had been fixed beforehand. "
        "One that is picked from many needs more evidence."
    )


def _held_out_reasons(found: Readiness, cut: Cut) -> list[str]:
    unseen = found.held_out
    on_held_out = f"{unseen.right:,} right of {unseen.judged:,}" if unseen else "no such answer"
    record = (
        f"{which_answers(cut.threshold).capitalize()}, it has {cut.right:,} right of {cut.judged:,} on all PRs, "
        f"and {on_held_out} on the held-out ones."
    )
    if found.held_out_needed:
        enough = f"About {found.held_out_needed:,} such answers on held-out PRs would do."
        return ["There are too few held-out PRs.", f"{record} {enough}", _how_to_get_more(found) or RAISE_HOLDOUT]
    if found.looks_fitted:
        return [
            "The agent does better on the visible PRs than on the held-out ones.",
            f"{record} It may have learnt the visible PRs, or the newest PRs may differ from the older ones.",
            "Improve it on PRs that it has not seen, and ask again when there are newer PRs.",
        ]
    return ["The held-out PRs do not bear it out.", record, IMPROVE]


def _how_to_get_more(found: Readiness) -> str | None:
    """Say where the PRs that are lacking can come from, or return None if they are out of reach."""
    if found.deployment:
        return how_to_get_evidence(found.deployment)
    supply = found.supply
    if not (supply and found.more_prs):
        return None
    widen = f"widen {listed(supply.options)} in `paretobot snapshot` to take in older PRs" if supply.options else ""
    wait = f"wait about {counted(supply.months, 'month')} for new ones" if supply.months else "wait for new ones"
    steps = [step for step in (widen, wait if supply.months != 0 else "") if step]
    advice = (
        f"At this rate it would take roughly {counted(found.more_prs, 'more PR')} in the benchmark. "
        f"To get them, {', and '.join(steps)}."
    )
    if supply.options and found.held_out:
        advice += " That holds out some PRs that are visible now, which prove nothing if the agent learnt them."
    return advice


def _refutation(found: Readiness) -> list[str]:
    record = "People undid too many of the automatic closes."
    if (cut := found.control) and cut.precision < found.goal:
        record = f"The control group has {cut.right:,} right of {cut.judged:,} {which_answers(cut.threshold)}."
    return [
        "The PRs since closes became automatic refute it.",
        record,
        "Stop closing unattended until an improved agent gets a yes.",
    ]


def explain_no(found: Readiness) -> list[str]:
    """Say why no threshold qualifies."""
    if found.threshold is not None:
        return []
    if found.why == "input_lacked":
        return warn_of_lacked(found.lacked)
    if found.why == "prs_left_out":
        return PRS_LEFT_OUT
    if found.why == "unreadable_confidences":
        return [
            f"The confidence could not be read in {counted(found.unreadable_confidences, 'answer')} of {found.action}, "
            "so nobody can tell which answers a threshold would take.",
            "Make the agent give a number from 0 to 1, such as 0.95 for 95%, and run it again.",
        ]
    if found.why == "refuted":
        return _refutation(found)
    if found.why == "not_measurable" and found.deployment:
        return [
            "The PRs that people decided for themselves are too few, or too old, to tell.",
            how_to_get_evidence(found.deployment),
        ]
    if found.closest is None:
        if found.unknown_fate or found.closed_automatically:
            return ["People decided none of the PRs that the agent would close.", "Ask again on a larger benchmark."]
        return [f"The agent never proposed {found.action}. Choose another action with --action."]
    if found.why in ("fails_held_out", "unproven_held_out"):
        return _held_out_reasons(found, found.closest)
    closest = _closest_cut(found, found.closest)
    if found.why == "too_imprecise":
        return ["The agent is wrong too often.", closest, IMPROVE]
    if found.closest.precision <= found.goal:
        return ["So far the agent does no better than the goal.", closest, IMPROVE]
    out_of_reach = f"It would take more PRs than older history and a year of new ones would give. {IMPROVE}"
    return ["There are too few PRs to tell.", closest, _how_to_get_more(found) or out_of_reach]
