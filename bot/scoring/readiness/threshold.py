"""Finds the lowest threshold of confidence at which a precision is proven. It knows nothing of pull requests.

Trying every threshold and keeping the best would spend the guarantee. So thresholds are tested in a fixed order, from
the highest down, and the first one that fails ends the sequence. One early mistake would then end everything, so the
sequence starts afresh at a few places, which share the level between them. Those places follow from the confidences
alone, and never from which answers were right. This is Wiens' fallback procedure, over exact binomial tests.
"""

from collections import Counter
from collections.abc import Iterable
from math import ceil, log
from typing import Final, NamedTuple

from bot.scoring.stats.chance import ALPHA, binomial_cdf, hypergeometric_tail

# The held-out PRs must prove the goal alone, at this level. At ALPHA, few benchmarks would be large enough for a yes.
HELD_OUT_LEVEL: Final = 0.25
_MOST_STARTS: Final = 4
# A start lies at least this many times as deep in the answers as the one before it.
_LEAST_GROWTH: Final = 3
_BISECTIONS: Final = 20
_MOST_ANSWERS_FORECAST: Final = 1_000_000


class Step(NamedTuple):
    """The answers whose confidence is `threshold` or more, and how many of them were wrong."""

    threshold: float
    judged: int
    wrong: int

    @property
    def right(self) -> int:
        return self.judged - self.wrong

    @property
    def precision(self) -> float:
        return self.right / self.judged


class Proven(NamedTuple):
    """The step that qualified, and the level at which it was tested."""

    step: Step
    level: float


def steps_down(answers: Iterable[tuple[float, bool]]) -> list[Step]:
    """Return a step for each distinct confidence, the highest first. An answer is (confidence, is right)."""
    counts = Counter(answers)
    steps = []
    judged = wrong = 0
    for confidence in sorted({confidence for confidence, _ in counts}, reverse=True):
        judged += counts[confidence, True] + counts[confidence, False]
        wrong += counts[confidence, False]
        steps.append(Step(confidence, judged, wrong))
    return steps


def p_value(step: Step, goal: float) -> float:
    """Return the chance of so few mistakes, if the precision were just the goal."""
    return binomial_cdf(step.wrong, step.judged, 1 - goal)


def proves(step: Step, goal: float, level: float) -> bool:
    return p_value(step, goal) <= level


def is_more_precise_where_visible(every: Step, held_out: Step) -> bool:
    """Say whether precision is higher on the visible PRs beyond noise, by Fisher's exact test."""
    return hypergeometric_tail(held_out.wrong, every.wrong, held_out.judged, every.judged) <= ALPHA / 2


def falls_short(step: Step, goal: float) -> bool:
    """Say whether a step's precision is below the goal beyond noise."""
    return binomial_cdf(step.right, step.judged, goal) <= ALPHA


def lower_bound(step: Step, level: float = ALPHA) -> float:
    """Return the highest precision that a step proves at this level, which is Clopper and Pearson's bound."""
    proven, unproven = 0.0, step.precision
    for _ in range(_BISECTIONS):
        middle = (proven + unproven) / 2
        if middle > 0 and proves(step, middle, level):
            proven = middle
        else:
            unproven = middle
    return proven


def _starts(steps: list[Step], goal: float, level: float) -> list[Step]:
    """The first start is the first step that could pass at this level, if it had no mistake."""
    depth: float = ceil(log(level) / log(goal))
    growth = max(_LEAST_GROWTH, (steps[-1].judged / depth) ** (1 / _MOST_STARTS))
    starts: list[Step] = []
    for step in steps:
        if step.judged >= depth and len(starts) < _MOST_STARTS:
            starts.append(step)
            depth = step.judged * growth
    return starts


def _levels(steps: list[Step], goal: float) -> dict[Step, float]:
    """Share out the level. The first start gets half of it, or all of it if there is room for no other."""
    starts = _starts(steps, goal, ALPHA / 2)
    if len(starts) < 2:
        return dict.fromkeys(_starts(steps, goal, ALPHA)[:1], ALPHA)
    first, *later = starts
    return {first: ALPHA / 2} | dict.fromkeys(later, ALPHA / 2 / len(later))


def proven_steps(steps: list[Step], goal: float) -> list[Proven]:
    """Return the steps whose precision is at least `goal`, lowest first, with 95% confidence over the whole search."""
    if not steps:
        return []
    levels = _levels(steps, goal)
    proven = []
    level = 0.0
    for step in steps:
        level += levels.get(step, 0.0)
        if level > 0 and proves(step, goal, level):
            proven.append(Proven(step, level))
        else:
            level = 0.0
    return proven[::-1]


def answers_needed(step: Step, goal: float, level: float) -> int | None:
    """Return roughly how many answers as precise as these would prove the goal, or None if no number would."""
    if step.precision <= goal:
        return None
    judged = 0
    while judged <= _MOST_ANSWERS_FORECAST:
        judged += max(1, judged // 100)
        if proves(Step(step.threshold, judged, ceil(judged * step.wrong / step.judged)), goal, level):
            return judged
    return None


def held_out_needed(every: Step, held_out: Step, goal: float) -> int | None:
    """Return roughly how many held-out answers would bear the goal out, or None if they are wrong too often for that.

    Where there are none yet, they are taken to be as precise as the others.
    """
    needed = answers_needed(held_out if held_out.judged else every, goal, HELD_OUT_LEVEL)
    return max(needed, held_out.judged + 1) if needed else None
