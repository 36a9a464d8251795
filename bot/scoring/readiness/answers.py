"""An agent's proposals of one action, counted at any threshold."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping

from bot.formats.base import Action
from bot.formats.readiness import Cut
from bot.formats.result import Answered
from bot.scoring.readiness.threshold import Step, lower_bound, steps_down
from bot.scoring.stats.chance import ALPHA


def confidence_of(pull: Answered) -> float:
    """An answer without a confidence is taken only by a threshold of 0, which takes every answer."""
    return pull.confidence or 0.0


class Answers:
    """The answers that propose one action, among some PRs. `evidence` says where it would have been right."""

    def __init__(self, pulls: list[Answered], action: Action, evidence: Mapping[str, bool]) -> None:
        self.prs = len(pulls)
        self.called_for = sum(evidence.get(pull.work_unit_id, False) for pull in pulls)
        self.proposed = [pull for pull in pulls if pull.answer == action]
        self.judged = [(pull, evidence[pull.work_unit_id]) for pull in self.proposed if pull.work_unit_id in evidence]
        self.steps = steps_down((confidence_of(pull), right) for pull, right in self.judged)
        self._confidences = sorted(confidence_of(pull) for pull in self.proposed)

    def cut(self, step: Step, level: float = ALPHA) -> Cut:
        automated = len(self._confidences) - bisect_left(self._confidences, step.threshold)
        share = automated / self.prs
        return Cut(step.threshold, automated, share, step.judged, step.right, step.precision, lower_bound(step, level))

    def step_at(self, threshold: float) -> Step:
        """Return the answers that a threshold takes, which may be none."""
        taken = bisect_right(self.steps, -threshold, key=lambda step: -step.threshold)
        return self.steps[taken - 1]._replace(threshold=threshold) if taken else Step(threshold, 0, 0)

    def unjudged_at(self, threshold: float) -> list[Answered]:
        """Return the answers that a threshold takes, and that are not known to be right or wrong."""
        judged = {pull.work_unit_id for pull, _ in self.judged}
        return [pull for pull in self.proposed if pull.work_unit_id not in judged and confidence_of(pull) >= threshold]

    def taken_at(self, threshold: float, *, right: bool) -> list[Answered]:
        """Return the right or the wrong answers that a threshold takes, the surest first."""
        taken = [pull for pull, was_right in self.judged if was_right == right and confidence_of(pull) >= threshold]
        return sorted(taken, key=confidence_of, reverse=True)
