"""Grants a threshold that all PRs prove and the held-out ones bear out, or records why there is none."""

from math import ceil
from typing import Final

from bot.formats.readiness import Cut, Readiness
from bot.formats.result import Result
from bot.scoring.readiness.answers import Answers
from bot.scoring.readiness.forecast import find_supply, prs_a_month
from bot.scoring.readiness.threshold import (
    HELD_OUT_LEVEL,
    Step,
    answers_needed,
    falls_short,
    held_out_needed,
    is_more_precise_where_visible,
    lower_bound,
    proven_steps,
    proves,
)
from bot.scoring.stats.chance import ALPHA, hypergeometric_tail

_MOST_POINTS_ON_CURVE: Final = 100
# The surest few answers of any agent tend to be right, which says nothing of what more PRs would show.
_FEWEST_TO_FORECAST_FROM: Final = 20


def spread_out(steps: list[Step]) -> list[Step]:
    """Return few enough steps to plot, the last one included."""
    stride = max(1, ceil(len(steps) / _MOST_POINTS_ON_CURVE))
    return steps[::-stride][::-1]


def _growth(step: Step, goal: float, level: float) -> float | None:
    """Return how many times as many answers like these would prove the goal, or None if no number would."""
    needed = answers_needed(step, goal, level)
    return max(needed, step.judged + 1) / step.judged if needed else None


def _closest(steps: list[Step], goal: float) -> tuple[Step, float | None]:
    """Return the step that came nearest, and its growth."""
    # With a choice of thresholds, the search's first start has only half of the level.
    level = ALPHA if len(steps) == 1 else ALPHA / 2
    telling = [step for step in steps if step.judged >= _FEWEST_TO_FORECAST_FROM]
    growths = {step: growth for step in telling if (growth := _growth(step, goal, level))}
    nearest = min(growths, key=growths.__getitem__) if growths else max(steps, key=lower_bound)
    return nearest, _growth(nearest, goal, level)


def _looks_fitted(answers: Answers, held_out: Answers, threshold: float) -> bool:
    """Say whether precision or recall is higher on the visible PRs beyond noise, by Fisher's exact test."""
    every, unseen = answers.step_at(threshold), held_out.step_at(threshold)
    visible_called_for = answers.called_for - held_out.called_for
    recall_p = hypergeometric_tail(every.right - unseen.right, every.right, visible_called_for, answers.called_for)
    return is_more_precise_where_visible(every, unseen) or recall_p <= ALPHA / 2


def _forecast(readiness: Readiness, growth: float, result: Result) -> None:
    """Record how many more PRs that growth takes, if they can be had."""
    if readiness.deployment:  # New PRs no longer add evidence at the pace at which they come.
        return
    wanted = max(1, ceil((growth - 1) * readiness.prs))
    readiness.supply = find_supply(result, wanted)
    readiness.more_prs = wanted if readiness.supply else None


def _grant(readiness: Readiness, cut: Cut, result: Result) -> None:
    readiness.threshold = cut.threshold
    readiness.precision = cut.precision
    readiness.bound = max(cut.bound, readiness.goal)  # The search for the bound can stop just short of what was proven.
    readiness.automated = cut.automated
    readiness.share = cut.share
    pace = prs_a_month(result.every_pr())
    readiness.per_month = cut.share * pace if pace else None


def _explain_no_proof(readiness: Readiness, answers: Answers, held_out: Answers, result: Result) -> Cut:
    """Record why all PRs together prove no threshold, and return the closest cut."""
    nearest, growth = _closest(spread_out(answers.steps), readiness.goal)
    readiness.closest = answers.cut(nearest)
    readiness.looks_fitted = _looks_fitted(answers, held_out, nearest.threshold)
    if falls_short(nearest, readiness.goal):
        readiness.why = "too_imprecise"
    elif growth and readiness.looks_fitted:  # Older PRs would only move learnt ones among the held-out.
        readiness.why = "unproven_held_out"
    else:
        readiness.why = "too_few_prs"
        if growth:
            if held_out.prs and (needed := answers_needed(nearest, readiness.goal, HELD_OUT_LEVEL)):
                growth = max(growth, needed * answers.prs / (nearest.judged * held_out.prs))
            _forecast(readiness, growth, result)
    return readiness.closest


def decide(readiness: Readiness, answers: Answers, held_out: Answers, result: Result) -> Cut:
    """Grant a threshold, or record why not. Return the cut that qualified, or else the closest one."""
    goal = readiness.goal
    proven = proven_steps(answers.steps, goal)
    if not proven:
        return _explain_no_proof(readiness, answers, held_out, result)
    supported = proven
    if held_out.prs:
        supported = [one for one in proven if proves(held_out.step_at(one.step.threshold), goal, HELD_OUT_LEVEL)]
    cut = answers.cut(*(supported or proven)[0])
    readiness.looks_fitted = _looks_fitted(answers, held_out, cut.threshold)
    if supported and not readiness.looks_fitted:
        if held_out.prs:
            cut.bound = min(cut.bound, lower_bound(held_out.step_at(cut.threshold), HELD_OUT_LEVEL))
        _grant(readiness, cut, result)
    elif alone := proven_steps(held_out.steps, goal):
        cut = held_out.cut(*alone[0])
        readiness.held_out_alone = True
        _grant(readiness, cut, result)
    else:
        unseen = held_out.step_at(cut.threshold)
        readiness.why = "fails_held_out" if falls_short(unseen, goal) else "unproven_held_out"
        readiness.closest = cut
        if not readiness.looks_fitted:
            readiness.held_out_needed = held_out_needed(answers.step_at(cut.threshold), unseen, goal)
        if readiness.held_out_needed and unseen.judged:
            _forecast(readiness, readiness.held_out_needed / unseen.judged, result)
    return cut
