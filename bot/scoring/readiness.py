"""Whether one of an agent's actions can be automated, judged on every PR that the agent would meet."""

from bisect import bisect_left
from math import ceil
from typing import Final

from bot.errors import InputError
from bot.formats.base import Action
from bot.formats.readiness import Cut, Mistake, Readiness
from bot.formats.result import Answered, Result, Unit
from bot.scoring.chance import ALPHA
from bot.scoring.threshold import Step, answers_needed, find_threshold, lower_bound, steps_down

_DAYS_A_MONTH: Final = 365.25 / 12
_MOST_POINTS_ON_CURVE: Final = 100
# The surest few answers of any agent tend to be right, which says nothing of what more PRs would show.
_FEWEST_TO_FORECAST_FROM: Final = 20


def is_right(pull: Answered, action: Action) -> bool | None:
    """Say whether taking the action would have been right, or return None where nobody can know."""
    if action == "close":
        return None if pull.fate == "unknown" else pull.fate == "closed"
    return isinstance(pull, Unit) and pull.truth == action and pull.reversal is None


def _check_complete(result: Result, action: Action) -> None:
    unresolved = result.report.coverage.unresolved_excluded
    has_their_answers = any(pull.answer != "silent" for pull in result.unresolved)
    if unresolved and not has_their_answers:
        raise InputError(
            f"This result has no answers for its {unresolved:,} unresolved PRs. An automated agent would meet "
            "those too, and leaving them out flatters its precision. Run `paretobot snapshot --keep-unresolved`, "
            "and then run and score the agent again."
        )
    if action == "close" and any(pull.fate is None for pull in result.every_pr()):
        raise InputError(
            "This result does not say what became of each PR, which decides whether a close was right. "
            "Run `paretobot snapshot --keep-unresolved`, and then run and score the agent again."
        )


def _confidence(pull: Answered) -> float:
    """An answer without a confidence is taken only by a threshold of 0, which takes every answer."""
    return pull.confidence or 0.0


def _months_covered(pulls: list[Answered]) -> float | None:
    days = [pull.facts.frozen_on for pull in pulls if pull.facts]
    return ((max(days) - min(days)).days + 1) / _DAYS_A_MONTH if days else None


def _spread_out(steps: list[Step]) -> list[Step]:
    """Return few enough steps to plot, the last one included."""
    stride = max(1, ceil(len(steps) / _MOST_POINTS_ON_CURVE))
    return steps[::-stride][::-1]


def _mistakes(proposed: list[Answered], action: Action, threshold: float) -> list[Mistake]:
    wrong = [pull for pull in proposed if _confidence(pull) >= threshold and is_right(pull, action) is False]
    return [
        Mistake(
            work_unit_id=pull.work_unit_id,
            title=pull.title,
            confidence=pull.confidence,
            reason=pull.reason,
            truth=pull.truth if isinstance(pull, Unit) else None,
            was_reversed=isinstance(pull, Unit) and pull.reversal is not None,
            fate=pull.fate,
        )
        for pull in sorted(wrong, key=_confidence, reverse=True)
    ]


def _closest(steps: list[Step], goal: float) -> tuple[Step, float | None]:
    """Return the step that came nearest, and how many times as many PRs would prove it, if any number would."""
    # With a choice of thresholds, the search's first start has only half of the level.
    level = ALPHA if len(steps) == 1 else ALPHA / 2
    growth = {}
    for step in steps:
        is_telling = step.judged >= _FEWEST_TO_FORECAST_FROM or step == steps[-1]
        if is_telling and (needed := answers_needed(step, goal, level)):
            growth[step] = needed / step.judged
    if not growth:
        return max(steps, key=lower_bound), None
    nearest = min(growth, key=growth.__getitem__)
    return nearest, growth[nearest]


def assess_readiness(result: Result, action: Action, goal: float) -> Readiness:
    """Find the lowest confidence from which the action's precision is at least `goal`, with 95% confidence."""
    if not 0 < goal < 1:
        raise InputError(f"No number of PRs can prove a precision of {goal:g}. Give one between 0 and 1, such as 0.95.")
    _check_complete(result, action)
    pulls = result.every_pr()
    proposed = [pull for pull in pulls if pull.answer == action]
    confidences = sorted(_confidence(pull) for pull in proposed)
    judged = [(_confidence(pull), right) for pull in proposed if (right := is_right(pull, action)) is not None]
    steps = steps_down(judged)
    plotted = _spread_out(steps)

    def as_cut(step: Step, level: float = ALPHA) -> Cut:
        automated = len(confidences) - bisect_left(confidences, step.threshold)
        share, right = automated / len(pulls), step.judged - step.wrong
        return Cut(step.threshold, automated, share, step.judged, right, step.precision, lower_bound(step, level))

    readiness = Readiness(
        subject_id=result.report.subject_id,
        action=action,
        goal=goal,
        prs=len(pulls),
        unresolved=len(result.unresolved),
        unknown_fate=len(proposed) - len(judged),
        has_confidences=any(pull.confidence is not None for pull in proposed),
        curve=[as_cut(step) for step in plotted],
    )
    if not steps:
        readiness.why = "never_proposed"
    elif proven := find_threshold(steps, goal):
        cut = as_cut(proven.step, proven.level)
        cut.bound = max(cut.bound, goal)  # The search for the bound can stop just short of what was proven.
        months = _months_covered(pulls)
        readiness.threshold, readiness.precision, readiness.bound = cut.threshold, cut.precision, cut.bound
        readiness.automated, readiness.share = cut.automated, cut.share
        readiness.per_month = cut.automated / months if months else None
        readiness.wrong = _mistakes(proposed, action, cut.threshold)
    else:
        nearest, growth = _closest(plotted, goal)
        readiness.why = "too_few_prs" if growth else "too_imprecise"
        readiness.closest = as_cut(nearest)
        readiness.more_prs = ceil((growth - 1) * len(pulls)) if growth else None
        readiness.wrong = _mistakes(proposed, action, nearest.threshold)
    return readiness
