"""The one scorer and the one comparator. Both are binary and know nothing of pull requests."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

from msgspec import Struct

from bot.errors import InputError
from bot.formats.comparison import Axis, Movement, ScoreComparison
from bot.formats.result import Score

T = TypeVar("T")


class Case(Struct, Generic[T]):
    """A labelled example that stands for `count` identical ones."""

    rule_id: str
    positive: bool
    payload: T
    count: int = 1


def rate(part: float, whole: float) -> float | None:
    """Return the share, or None where there is nothing to divide by."""
    return part / whole if whole else None


def precision(true_positive: int, false_positive: int) -> float | None:
    return rate(true_positive, true_positive + false_positive)


def recall(true_positive: int, false_negative: int) -> float | None:
    return rate(true_positive, true_positive + false_negative)


def score_backtest(rule_id: str, cases: Iterable[Case[T]], classify: Callable[[Case[T]], bool]) -> Score:
    """Count how `classify` does on the cases that have this rule id."""
    counts: Counter[tuple[bool, bool]] = Counter()
    for case in cases:
        if case.rule_id == rule_id:
            counts[bool(case.positive), bool(classify(case))] += case.count
    tp, fp = counts[True, True], counts[False, True]
    tn, fn = counts[False, False], counts[True, False]
    return Score(rule_id, tp + fp + tn + fn, tp, fp, tn, fn, precision(tp, fp), recall(tp, fn))


def shift(before: float | None, after: float | None) -> float:
    """Return how far an axis moved. One that is undefined on either side did not move."""
    return 0.0 if before is None or after is None else after - before


def pareto_floor(any_regressed: bool, any_improved: bool) -> Movement:
    """Anything that regressed decides the verdict, whatever improved: a trade is not a win."""
    if any_regressed:
        return "regressed"
    return "improved" if any_improved else "unchanged"


def compare_backtest_scores(
    baseline: Score, candidate: Score, more_shifts: Mapping[Axis, float] | None = None
) -> ScoreComparison:
    """Judge precision, recall and any further axis: lower regresses, higher improves."""
    if baseline.rule_id != candidate.rule_id:
        raise InputError(f"Cannot compare scores of different rules: {baseline.rule_id!r} and {candidate.rule_id!r}.")
    shifts: dict[Axis, float] = {
        "precision": shift(baseline.precision, candidate.precision),
        "recall": shift(baseline.recall, candidate.recall),
        **(more_shifts or {}),
    }
    regressed = [axis for axis, moved in shifts.items() if moved < 0]
    improved = [axis for axis, moved in shifts.items() if moved > 0]
    return ScoreComparison(baseline.rule_id, regressed, improved, pareto_floor(bool(regressed), bool(improved)))
