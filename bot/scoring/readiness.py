"""Whether one of an agent's actions can be automated, judged on every PR that the agent would meet."""

from bisect import bisect_left
from math import ceil
from typing import Final

from bot.errors import InputError
from bot.formats.base import MAX_FAILED_SHARE, Action
from bot.formats.readiness import Cut, Mistake, Readiness
from bot.formats.result import Answered, Result, Unit
from bot.scoring.chance import ALPHA, chance_of_so_few
from bot.scoring.scorable import silent_share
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


def _count_missing_unresolved(result: Result) -> int:
    """Count the unresolved PRs whose answer is not known. Silence is an answer from an agent that often keeps it."""
    keeps_silent = bool(result.units) and silent_share(result) > MAX_FAILED_SHARE
    missing = ("failed",) if keeps_silent else ("failed", "silent")
    return sum(pull.answer in missing for pull in result.unresolved)


def _check_complete(result: Result, action: Action) -> None:
    if result.partial:
        raise InputError(
            "This result is of a partial try, and readiness needs every PR. "
            "Run `paretobot eval` without --sample, --pr or --wrong."
        )
    unresolved = result.report.coverage.unresolved_excluded
    has_their_answers = any(pull.answer != "silent" for pull in result.unresolved)
    if unresolved and not has_their_answers:
        raise InputError(
            f"This result has no answers for its {unresolved:,} unresolved PRs. An automated agent would meet "
            "those too, and leaving them out flatters its precision. Run `paretobot snapshot --keep-unresolved`, "
            "and then run and score the agent again."
        )
    missing = _count_missing_unresolved(result)
    if missing > MAX_FAILED_SHARE * len(result.every_pr()):
        raise InputError(
            f"For {missing:,} of the {len(result.unresolved):,} unresolved PRs, the call failed or there is no answer, "
            "and leaving them out flatters the agent's precision. Run and score the agent again on every task. "
            "Where it means to do nothing, it should answer `abstain`."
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


def _as_mistake(pull: Answered) -> Mistake:
    return Mistake(
        work_unit_id=pull.work_unit_id,
        title=pull.title,
        confidence=pull.confidence,
        reason=pull.reason,
        truth=pull.truth if isinstance(pull, Unit) else None,
        was_reversed=isinstance(pull, Unit) and pull.reversal is not None,
        fate=pull.fate,
    )


class _Answers:
    """The answers that propose one action, among some PRs."""

    def __init__(self, pulls: list[Answered], action: Action) -> None:
        self.prs = len(pulls)
        self.proposed = [pull for pull in pulls if pull.answer == action]
        self.judged = [(pull, right) for pull in self.proposed if (right := is_right(pull, action)) is not None]
        self.steps = steps_down((_confidence(pull), right) for pull, right in self.judged)
        self._confidences = sorted(_confidence(pull) for pull in self.proposed)

    def cut(self, step: Step, level: float = ALPHA) -> Cut:
        automated = len(self._confidences) - bisect_left(self._confidences, step.threshold)
        share, right = automated / self.prs, step.judged - step.wrong
        return Cut(step.threshold, automated, share, step.judged, right, step.precision, lower_bound(step, level))

    def step_at(self, threshold: float) -> Step | None:
        """Return the answers that a threshold takes, or None if it takes none."""
        taken = [step for step in self.steps if step.threshold >= threshold]
        return taken[-1]._replace(threshold=threshold) if taken else None

    def wrong_at(self, threshold: float) -> list[Answered]:
        wrong = [pull for pull, right in self.judged if not right and _confidence(pull) >= threshold]
        return sorted(wrong, key=_confidence, reverse=True)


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


def _falls_short(cut: Cut, goal: float) -> bool:
    """Say whether a cut's precision is below the goal beyond noise."""
    return chance_of_so_few(cut.right, cut.judged, goal) <= ALPHA


def _grant(readiness: Readiness, cut: Cut, months: float | None) -> None:
    readiness.threshold = cut.threshold
    readiness.precision = cut.precision
    readiness.bound = max(cut.bound, readiness.goal)  # The search for the bound can stop just short of what was proven.
    readiness.automated = cut.automated
    readiness.share = cut.share
    readiness.per_month = cut.automated / months if months else None


def assess_readiness(result: Result, action: Action, goal: float, *, reveal: bool = False) -> Readiness:
    """Find the lowest confidence from which the action's precision is at least `goal`, with 95% confidence.

    With `reveal`, the mistakes on held-out PRs are listed like the others.
    """
    if not 0 < goal < 1:
        raise InputError(f"No number of PRs can prove a precision of {goal:g}. Give one between 0 and 1, such as 0.95.")
    _check_complete(result, action)
    pulls = result.every_pr()
    answers = _Answers(pulls, action)
    plotted = _spread_out(answers.steps)
    readiness = Readiness(
        subject_id=result.report.subject_id,
        action=action,
        goal=goal,
        prs=len(pulls),
        unresolved=len(result.unresolved),
        unknown_fate=len(answers.proposed) - len(answers.judged),
        has_confidences=any(pull.confidence is not None for pull in answers.proposed),
        curve=[answers.cut(step) for step in plotted],
    )
    if not answers.steps:
        readiness.why = "never_proposed"
        return readiness

    if proven := find_threshold(answers.steps, goal):
        cut = answers.cut(proven.step, proven.level)
        held_out = _Answers([pull for pull in pulls if pull.held_out], action)
        if step := held_out.step_at(cut.threshold):
            readiness.held_out = held_out.cut(step)
        if readiness.held_out and _falls_short(readiness.held_out, goal):
            readiness.why, readiness.closest = "fails_held_out", cut
        else:
            _grant(readiness, cut, _months_covered(pulls))
    else:
        nearest, growth = _closest(plotted, goal)
        readiness.closest = cut = answers.cut(nearest)
        readiness.why = "too_few_prs" if growth else "too_imprecise"
        readiness.more_prs = ceil((growth - 1) * len(pulls)) if growth else None
    wrong = answers.wrong_at(cut.threshold)
    readiness.wrong = [_as_mistake(pull) for pull in wrong if reveal or not pull.held_out]
    readiness.wrong_held_out = len(wrong) - len(readiness.wrong)
    return readiness
