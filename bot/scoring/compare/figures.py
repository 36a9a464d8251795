"""Every figure that the gate tests.

To add one, write a function that yields it and name that function in `SOURCES`. It is then tested against the baseline,
against the standard, on the held-out PRs and in the trend, and it appears in the comment and the JSON.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, Final, NamedTuple

import numpy as np

from bot.formats.base import ACTIONS, Answer
from bot.formats.comparison import (
    AUTOMATED,
    AVOIDED,
    BY_FATE,
    KEPT,
    LABELS,
    NET_BENEFIT,
    RIGHT_MINUS_HARMFUL,
    ROWS,
    SCORE,
    Automated,
    Metric,
    Row,
)
from bot.formats.result import Unit
from bot.formats.truth import Fate
from bot.scoring.compare.harm import effect_of, fate_of
from bot.scoring.compare.own_labels import OwnCounts
from bot.scoring.compare.pairing import SIDES, Pairing, Side
from bot.scoring.compare.single_labels import chances_of_collapse
from bot.scoring.compare.table import Count, Figure, Groups, Table, has_fallen
from bot.scoring.net_benefit import Closes, net_benefit
from bot.scoring.score import FEWEST_PRS_TO_JUDGE, FEWEST_TO_COLLAPSE, Counts, f1
from bot.scoring.stats.permutation import Array

# For each kind of automated act and each side: the acts on each of `Pairing.answered`, as (not wrong, wrong).
Acts = Mapping[Automated, Mapping[Side, Sequence[tuple[int, int]]]]


class Case(NamedTuple):
    """All that the figures read of one side's answer to one PR. An unresolved PR has an empty `truth`."""

    truth: str
    fate: Fate
    answer: Answer
    closes: Closes = Closes()
    labels: Counts = Counts()
    own_labels: OwnCounts = OwnCounts()
    automated_closes: tuple[int, int] = (0, 0)
    automated_labels: tuple[int, int] = (0, 0)


def group_prs(pairing: Pairing, acts: Acts | None = None, weights: Mapping[str, float] | None = None) -> Groups:
    """Group the PRs that both sides answered. `weights` says, by its truth, how many PRs each one stands for."""
    truths = [old.truth if isinstance(old, Unit) else "" for old, _ in pairing.answered]
    fates = [fate_of(old) for old, _ in pairing.answered]

    def columns(which: Side) -> dict[str, Sequence[Any]]:
        """Return each PR's value for the fields of `Case` that are in use. The others keep their defaults."""
        index = SIDES.index(which)
        labels = [sets.counts() for sets in pairing.labels[which]] if pairing.labels else []
        by_field: dict[str, Sequence[Any]] = {
            "truth": truths,
            "fate": fates,
            "answer": [pair[index].answer for pair in pairing.answered],
            "closes": pairing.closes[which],
            "labels": labels and labels + [Counts()] * len(pairing.unresolved),
            "own_labels": pairing.own_labels[which],
            **{kind: acts[kind][which] for kind in AUTOMATED if acts and kind in acts},
        }
        return {field: values for field, values in by_field.items() if values}

    before, after = columns("old"), columns("new")
    sizes = Counter(zip(zip(*before.values(), strict=True), zip(*after.values(), strict=True), strict=True))
    groups = {}
    for (old_values, new_values), size in sorted(sizes.items()):
        old = Case(**dict(zip(before, old_values, strict=True)))
        new = Case(**dict(zip(after, new_values, strict=True)))
        groups[old, new] = size * (weights or {}).get(old.truth, 1)
    nothing = Case("", "unknown", "silent")
    return Groups(groups or {(nothing, nothing): 0})


@cache
def _count_row(row: Row) -> Count:
    """Count a row's true positives, false positives and positives."""

    def count(case: Case) -> tuple[int, int, int]:
        if row == LABELS:
            return case.labels
        is_proposed = case.answer == row and bool(case.truth)
        return is_proposed and case.truth == row, is_proposed and case.truth != row, case.truth == row

    return count


def _share(part: Array, whole: Array) -> Array:
    return part / whole


def _precision(right: Array, wrong: Array, *_: Array) -> Array:
    return right / (right + wrong)


def _recall(right: Array, _: Array, positives: Array) -> Array:
    return right / positives


def _precision_shift(old: Array, new: Array) -> Array:
    """Return the change in precision, weighted by how many proposals it rests on.

    Without the weight, a baseline that was right on its only two closes would set a standard of 100%.
    """
    before, after = old[0] + old[1], new[0] + new[1]
    shift: Array = (_precision(*new) - _precision(*old)) * np.sqrt(before * after / (before + after))
    return shift


def _collapse(right_before: int, right_after: int) -> float | None:
    """The loss of all of several right answers is never put down to noise."""
    return 0.0 if right_before >= FEWEST_TO_COLLAPSE and not right_after else None


def _merit(pairing: Pairing, groups: Groups, row: Row) -> Figure:
    """Return the figure that a row brings to the score: its F1, or the net benefit of closes that are acts."""
    rubric = pairing.rubric
    is_decisive = rubric.scope is not None and row in pairing.rows_in_score
    if row == "close" and rubric.uses_net_benefit:
        value = partial(net_benefit, wrong_close=rubric.wrong_close)
        return Figure(NET_BENEFIT, groups, lambda case: case.closes, value, is_decisive=is_decisive, counts_as="f1")
    return Figure(Metric(row, "f1"), groups, _count_row(row), f1, is_decisive=is_decisive, is_protected=row == LABELS)


def score_figure(pairing: Pairing, groups: Groups) -> Figure:
    """The score is the mean of the rows' merits, each of which follows from three counts."""
    merits = [_merit(pairing, groups, row) for row in pairing.rows_in_score]
    merits = [one for one in merits if one.metric == NET_BENEFIT or one.sums["old"][2]]

    def count(case: Case) -> list[float]:
        return [number for merit in merits for number in merit.count(case)] or [0]

    def value(*sums: Array) -> Any:
        values = [merit.value(*sums[3 * index : 3 * index + 3]) for index, merit in enumerate(merits)]
        return sum(values) / len(values) if values else sums[0]

    return Figure(SCORE, groups, count, value, is_decisive=True)


def _rows(pairing: Pairing, groups: Groups) -> Iterator[Figure]:
    """Each row's rates. An unanswered PR is a miss, so abstaining is a loss only where the agent was right."""
    for row in ROWS:
        old, new, count = pairing.counts["old"][row], pairing.counts["new"][row], _count_row(row)
        is_tested = pairing.rubric.covers(row) and old.positives > 0
        rates = partial(Figure, groups=groups, count=count, family="main" if is_tested else None)
        yield rates(Metric(row, "precision"), value=_precision, shift=_precision_shift)
        collapse = _collapse(old.true_positives, new.true_positives)
        yield rates(Metric(row, "recall"), value=_recall, chance_of_collapse=collapse)
        if old.positives:
            yield rates(Metric(row, "f1"), value=f1, family=None)  # Where F1 is the merit, that replaces this.
        if is_tested or (row == "close" and pairing.rubric.uses_net_benefit):
            yield _merit(pairing, groups, row)


def _coverage(pairing: Pairing, groups: Groups) -> Iterator[Figure]:
    """Coverage is there for floors. Its loss is tested as one of recall. Under a scope, silence is an answer."""

    def count(action: str, case: Case) -> tuple[int, int]:
        is_answered = case.answer in ACTIONS or pairing.rubric.scope is not None
        return case.truth == action and is_answered, case.truth == action

    for action in ACTIONS:
        yield Figure(Metric(action, "coverage"), groups, partial(count, action), _share, family=None)


def _count_effects(row: Row, case: Case) -> tuple[int, int, int, int]:
    """Count the proposals that were right, those that were harmful, all proposals, and the PRs.

    Labels are harmful on a PR if most are wrong. They are judged only where maintainers chose some, since many PRs
    never get the labels that would fit.
    """
    if row == LABELS:
        right, wrong, wanted = case.labels
        effect = None if not (wanted and right + wrong) else "harmful" if wrong > right else "right"
    else:
        effect = effect_of(row, case.answer, case.fate)
    return effect == "right", effect == "harmful", effect is not None, 1


def _harm(pairing: Pairing, groups: Groups) -> Iterator[Figure]:
    """Harm is counted by what became of each PR in the end, unresolved ones included, and whatever the scope.

    A baseline with few right proposals has no precision to lose. There, harmful proposals must not outgrow right ones.
    """

    def count_closes(case: Case) -> tuple[int, int]:
        right, _, proposed, _ = _count_effects("close", case)
        return right, proposed - right

    def balance(right: Array, harmful: Array, _: Array, prs: Array) -> Array:
        return (right - harmful) / prs

    yield Figure(BY_FATE, groups, count_closes, _precision, _precision_shift, is_guard=True, counts_as="precision")
    rows: list[Row] = ["merge", "close", LABELS] if pairing.labels else ["merge", "close"]
    for row in rows:
        metric, count = Metric(row, RIGHT_MINUS_HARMFUL), partial(_count_effects, row)
        figure = Figure(
            metric, groups, count, balance, is_protected=row == LABELS, is_guard=True, counts_as="precision"
        )
        if figure.sums["old"][0] >= FEWEST_PRS_TO_JUDGE:
            figure.family = None
        yield figure


def _single_labels(pairing: Pairing, _: Groups) -> Iterator[Figure]:
    """The F1 of each label of each repository, so that other labels cannot hide its fall in their total."""
    collapses = chances_of_collapse(pairing.single_labels)
    for label in pairing.single_labels:
        if label.wanted:
            groups, chance = Groups(label.cells()), collapses.get(label.metric)
            yield Figure(label.metric, groups, tuple, f1, family="labels", is_protected=True, chance_of_collapse=chance)


def _own_labels(pairing: Pairing, groups: Groups) -> Iterator[Figure]:
    """Of a deployed labeller's labels: the share of kept ones that are given, and of unwanted ones that are not."""

    def count_kept(case: Case) -> tuple[int, int]:
        return case.own_labels.kept_given, case.own_labels.kept

    def count_avoided(case: Case) -> tuple[int, int]:
        return case.own_labels.unwanted - case.own_labels.unwanted_given, case.own_labels.unwanted

    if pairing.own_labels["old"]:
        collapse = _collapse(*(pairing.own_totals(which).kept_given for which in SIDES))
        yield Figure(KEPT, groups, count_kept, _share, chance_of_collapse=collapse)
        yield Figure(AVOIDED, groups, count_avoided, _share)


def _automated_acts(_: Pairing, groups: Groups) -> Iterator[Figure]:
    """The share of the unattended acts that are not known to be wrong."""

    def count(kind: Automated, case: Case) -> tuple[int, int]:
        return case.automated_closes if kind == "automated_closes" else case.automated_labels

    def shift(old: Array, new: Array) -> Array:
        """The number of wrong acts must move with their share, so doing less with the same mistakes is no loss."""
        moved = _precision_shift(old, new)
        return np.where(moved * (new[1] - old[1]) < 0, moved, 0.0)

    for kind in AUTOMATED:
        metric = Metric(kind, "precision")
        figure = Figure(metric, groups, partial(count, kind), _precision, shift, is_protected=True, is_guard=True)
        if any(sums.any() for sums in figure.sums.values()):
            yield figure


SOURCES: Final[list[Callable[[Pairing, Groups], Iterator[Figure]]]] = [
    _rows,
    _coverage,
    _harm,
    _own_labels,
    _single_labels,
    _automated_acts,
]


def make_table(pairing: Pairing, acts: Acts | None = None) -> Table:
    groups = group_prs(pairing, acts)
    figures = [figure for source in SOURCES for figure in source(pairing, groups)]
    return {figure.metric: figure for figure in (*figures, score_figure(pairing, groups))}


def score_fell(pairing: Pairing, alpha: float) -> bool:
    """Test the score alone."""
    return has_fallen(score_figure(pairing, group_prs(pairing)), alpha)
