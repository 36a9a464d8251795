"""Why an action is not ready, and what would change that."""

from typing import Final

from bot.formats.readiness import Cut, Readiness, Supply
from bot.render.readiness.wording import IMPROVE, PRS_LEFT_OUT, rounded_down, which_answers
from bot.render.shared.text import counted, listed
from bot.render.shared.traces import warn_of_lacked

_WAIT_FOR_CONTROL: Final = "New evidence comes only from the control group. Ask again when it has grown."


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
    record = f"{unseen.right:,} right of {unseen.judged:,}" if unseen else "no such answer"
    reasons = [
        "The held-out PRs do not bear it out." if unseen else "Nothing held out supports it.",
        f"{which_answers(cut.threshold).capitalize()}, it has {cut.right:,} right of {cut.judged:,} on all PRs, "
        f"and {record} on the held-out ones.",
    ]
    if found.looks_fitted or found.why == "fails_held_out":
        return [
            *reasons,
            "The agent may be fitted to the visible PRs, or the newest PRs may differ from the older ones. "
            "Improve it on PRs that it has not seen, and ask again when there are newer PRs.",
        ]
    if unseen:
        return [*reasons, _forecast(found, unseen)]
    if found.deployment:
        return [*reasons, _WAIT_FOR_CONTROL]
    return [*reasons, "Too few PRs are held out. Raise --holdout in `paretobot snapshot`."]


def _how_to_get_more(supply: Supply) -> str:
    widen = f"widen {listed(supply.options)} in `paretobot snapshot` to take in older PRs" if supply.options else ""
    wait = f"wait about {counted(supply.months, 'month')} for new ones" if supply.months else "wait for new ones"
    steps = [step for step in (widen, wait if supply.months != 0 else "") if step]
    return f"To get them, {', and '.join(steps)}."


def _forecast(found: Readiness, cut: Cut) -> str:
    if found.more_prs and found.supply:
        more = counted(found.more_prs, "more PR")
        advice = f"At this rate it would take roughly {more} in the benchmark. {_how_to_get_more(found.supply)}"
        if found.supply.options and found.held_out:
            advice += " That holds out some PRs that are visible now, which prove nothing if the agent learnt them."
        return advice
    if cut.precision <= found.goal:
        return f"At this rate no number of PRs would prove it. {IMPROVE}"
    if found.deployment:
        return _WAIT_FOR_CONTROL
    return f"At this rate it would take more PRs than older history and a year of new ones would give. {IMPROVE}"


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
    if found.why == "not_measurable":
        return ["The PRs that people decided for themselves are too few, or too old, to tell.", _WAIT_FOR_CONTROL]
    if found.closest is None:
        if found.unknown_fate:
            return [f"The agent proposed {found.action} only on PRs whose fate is unknown."]
        return [f"The agent never proposed {found.action}. Choose another action with --action."]
    if found.why in ("fails_held_out", "unproven_held_out"):
        return _held_out_reasons(found, found.closest)
    closest = _closest_cut(found, found.closest)
    if found.why == "too_imprecise":
        return ["The agent is wrong too often.", closest, IMPROVE]
    return ["There are too few PRs to tell.", closest, _forecast(found, found.closest)]
