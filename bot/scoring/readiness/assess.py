"""Whether one of an agent's actions can be automated, judged on every PR that the agent would meet."""

from bisect import bisect_left, bisect_right
from math import ceil
from typing import Final

from bot.errors import InputError
from bot.formats.base import Action
from bot.formats.readiness import Closers, Cut, Mistake, Readiness
from bot.formats.result import Answered, Result, Unit
from bot.scoring.readiness.basis import benchmark_of, check_question, leaves_out_prs
from bot.scoring.readiness.forecast import find_supply, prs_a_month
from bot.scoring.readiness.threshold import (
    HELD_OUT_LEVEL,
    Step,
    answers_needed,
    falls_short,
    lower_bound,
    proven_steps,
    proves,
    steps_down,
)
from bot.scoring.stats.chance import ALPHA, hypergeometric_tail
from bot.scoring.visibility import hidden_ids

_MOST_POINTS_ON_CURVE: Final = 100
# The surest few answers of any agent tend to be right, which says nothing of what more PRs would show.
_FEWEST_TO_FORECAST_FROM: Final = 20
_CLOSED_BY_AUTHOR: Final = "closed by its author"


def is_right(pull: Answered, action: Action) -> bool | None:
    """Say whether taking the action would have been right, or return None where nobody can know."""
    if action == "close":
        return None if pull.fate == "unknown" else pull.fate == "closed"
    return isinstance(pull, Unit) and pull.truth == action and pull.reversal is None


def _check_fates(result: Result, action: Action) -> None:
    if action == "close" and any(pull.fate is None for pull in result.every_pr()):
        raise InputError(
            "This result does not say what became of each PR, which decides whether a close was right. "
            "Run `paretobot snapshot --keep-unresolved`, and then run and score the agent again."
        )


def _confidence(pull: Answered) -> float:
    """An answer without a confidence is taken only by a threshold of 0, which takes every answer."""
    return pull.confidence or 0.0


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


def _is_closed_by_author(pull: Answered) -> bool | None:
    """Without the last closer or the author, only a close within the horizon tells. Otherwise this is None."""
    if pull.evidence and pull.evidence.fate_by and pull.facts:
        return pull.evidence.fate_by == pull.facts.author_login
    if isinstance(pull, Unit) and pull.truth == "close":
        return False
    return True if pull.evidence and pull.evidence.because == _CLOSED_BY_AUTHOR else None


def _count_closers(closed: list[Answered]) -> Closers:
    by_author = [_is_closed_by_author(pull) for pull in closed]
    return Closers(by_author.count(False), by_author.count(True), by_author.count(None))


class _Answers:
    """The answers that propose one action, among some PRs."""

    def __init__(self, pulls: list[Answered], action: Action) -> None:
        self.prs = len(pulls)
        self.called_for = sum(bool(is_right(pull, action)) for pull in pulls)
        self.proposed = [pull for pull in pulls if pull.answer == action]
        self.judged = [(pull, right) for pull in self.proposed if (right := is_right(pull, action)) is not None]
        self.steps = steps_down((_confidence(pull), right) for pull, right in self.judged)
        self._confidences = sorted(_confidence(pull) for pull in self.proposed)

    def cut(self, step: Step, level: float = ALPHA) -> Cut:
        automated = len(self._confidences) - bisect_left(self._confidences, step.threshold)
        share = automated / self.prs
        return Cut(step.threshold, automated, share, step.judged, step.right, step.precision, lower_bound(step, level))

    def step_at(self, threshold: float) -> Step:
        """Return the answers that a threshold takes, which may be none."""
        taken = bisect_right(self.steps, -threshold, key=lambda step: -step.threshold)
        return self.steps[taken - 1]._replace(threshold=threshold) if taken else Step(threshold, 0, 0)

    def taken_at(self, threshold: float, *, right: bool) -> list[Answered]:
        """Return the right or the wrong answers that a threshold takes, the surest first."""
        taken = [pull for pull, was_right in self.judged if was_right == right and _confidence(pull) >= threshold]
        return sorted(taken, key=_confidence, reverse=True)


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


def _looks_fitted(answers: _Answers, held_out: _Answers, threshold: float) -> bool:
    """Say whether precision or recall is higher on the visible PRs beyond noise, by Fisher's exact test."""
    every, unseen = answers.step_at(threshold), held_out.step_at(threshold)
    visible_called_for = answers.called_for - held_out.called_for
    precision_p = hypergeometric_tail(unseen.wrong, every.wrong, unseen.judged, every.judged)
    recall_p = hypergeometric_tail(every.right - unseen.right, every.right, visible_called_for, answers.called_for)
    return min(precision_p, recall_p) <= ALPHA / 2


def _forecast(readiness: Readiness, growth: float, result: Result) -> None:
    """Record how many more PRs that growth takes, if they can be had."""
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


def _explain_no_proof(readiness: Readiness, answers: _Answers, held_out: _Answers, result: Result) -> Cut:
    """Record why all PRs together prove no threshold, and return the closest cut."""
    nearest, growth = _closest(_spread_out(answers.steps), readiness.goal)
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


def _decide(readiness: Readiness, answers: _Answers, held_out: _Answers, result: Result) -> Cut:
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
        if unseen.judged and not readiness.looks_fitted and (growth := _growth(unseen, goal, HELD_OUT_LEVEL)):
            _forecast(readiness, growth, result)
    return cut


def assess_readiness(result: Result, action: Action, goal: float, *, hidden: set[str] | None = None) -> Readiness:
    """Find the lowest confidence from which the action's precision is at least `goal`, with 95% confidence.

    Mistakes on the `hidden` PRs, by default those that the result holds out, are counted but not listed.
    """
    check_question(result, goal)
    _check_fates(result, action)
    pulls = result.every_pr()
    answers = _Answers(pulls, action)
    readiness = Readiness(
        subject_id=result.report.subject_id,
        benchmark=benchmark_of(result),
        action=action,
        goal=goal,
        prs=len(pulls),
        unresolved=len(result.unresolved),
        unknown_fate=len(answers.proposed) - len(answers.judged),
        has_confidences=any(pull.confidence is not None for pull in answers.proposed),
        unreadable_confidences=sum(
            bool(pull.call and pull.call.has_unreadable_confidence) for pull in answers.proposed
        ),
    )
    if leaves_out_prs(result):
        readiness.why = "prs_left_out"
        return readiness
    if readiness.unreadable_confidences:
        readiness.why = "unreadable_confidences"
        return readiness
    if not answers.steps:
        readiness.why = "never_proposed"
        return readiness

    readiness.curve = [answers.cut(step) for step in _spread_out(answers.steps)]
    held_out = _Answers([pull for pull in pulls if pull.held_out], action)
    threshold = _decide(readiness, answers, held_out, result).threshold
    unseen = held_out.step_at(threshold)
    readiness.held_out = held_out.cut(unseen) if unseen.judged else None
    if action == "close":
        readiness.closers = _count_closers(answers.taken_at(threshold, right=True))
    wrong = answers.taken_at(threshold, right=False)
    hidden = hidden_ids(pulls) if hidden is None else hidden
    readiness.wrong = [_as_mistake(pull) for pull in wrong if pull.work_unit_id not in hidden]
    readiness.wrong_held_out = len(wrong) - len(readiness.wrong)
    return readiness
