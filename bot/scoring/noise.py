"""Which movements between two results are beyond chance.

Each action's precision, recall and F1 are tested, and so are the score and the labels. Recall counts an unanswered
PR as a miss here, so abstaining is a loss where the agent was right, and changes nothing where it was wrong.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Final, NamedTuple

import numpy as np
from msgspec import Struct

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import LABELS, SCORE, Metric, Row
from bot.scoring.chance import ALPHA
from bot.scoring.label_pairs import LabelPairs
from bot.scoring.labels import LabelCounts
from bot.scoring.multiclass import score_actions, support
from bot.scoring.pairing import Pairing, side
from bot.scoring.permutation import Array, draws_for, rises_beyond_noise, swap_at_random
from bot.scoring.score import f1

# Of all gains, the gate acts on the score's alone. So the score's test gets this share of the level for gains.
_SCORE_SHARE_OF_ALPHA: Final = 0.8


_NO_LABELS: Final = LabelCounts(0, 0, 0)


class _Group(NamedTuple):
    """What some PRs have in common. A PR's action and its labels trade sides together."""

    truth: Action
    old: Answer
    new: Answer
    old_labels: LabelCounts = _NO_LABELS
    new_labels: LabelCounts = _NO_LABELS


class Movements(Struct):
    losses: set[Metric]
    gains: set[Metric]


class Counts(Struct):
    """One action's counts on one side. Each array holds the observed count, and then the count under each draw."""

    true_positives: Array
    false_positives: Array

    @property
    def proposed(self) -> Array:
        return self.true_positives + self.false_positives


@cache
def counts_of_one(truth: Action, answer: Answer) -> list[int]:
    """Return what one PR adds to the true and the false positives of each action in turn."""
    counts = []
    for score in score_actions({(truth, answer): 1}).values():
        counts += [score.true_positive, score.false_positive]
    return counts


def counts_by_action(totals: Array) -> dict[Action, Counts]:
    """Name the columns of sums of `counts_of_one`."""
    return {action: Counts(totals[:, 2 * index], totals[:, 2 * index + 1]) for index, action in enumerate(ACTIONS)}


def _precision_shift(old: Counts, new: Counts) -> Array:
    """Return the change in precision, weighted by how well it is known.

    Without the weight, a baseline that was right on its only two closes would set a standard of 100%. A side that
    never proposes the action gives a weight of 0.
    """
    old_precision = old.true_positives / np.maximum(old.proposed, 1)
    new_precision = new.true_positives / np.maximum(new.proposed, 1)
    weight = np.sqrt(old.proposed * new.proposed / np.maximum(old.proposed + new.proposed, 1))
    shift: Array = (new_precision - old_precision) * weight
    return shift


def _row_shifts(row: Row, old: Counts, new: Counts, positives: int) -> dict[Metric, Array]:
    if not positives:
        return {}
    old_f1 = f1(old.true_positives, old.false_positives, positives)
    new_f1 = f1(new.true_positives, new.false_positives, positives)
    return {
        Metric(row, "precision"): _precision_shift(old, new),
        Metric(row, "recall"): (new.true_positives - old.true_positives) / positives,
        Metric(row, "f1"): new_f1 - old_f1,
    }


def _group(pairing: Pairing, label_counts: LabelPairs | None) -> dict[_Group, int]:
    if label_counts is None:
        return {_Group(*cell): count for cell, count in pairing.cells.items()}
    groups = Counter(
        _Group(old.truth, old.answer, new.answer, *counts)
        for (old, new), counts in zip(pairing.compared(), label_counts, strict=True)
    )
    return dict(sorted(groups.items()))


def _columns(truth: Action, answer: Answer, labels: LabelCounts) -> list[int]:
    """The labels' true and false positives follow those of the actions."""
    return [*counts_of_one(truth, answer), labels.true_positives, labels.false_positives]


def _shifts(pairing: Pairing, groups: Mapping[_Group, int], draws: int) -> dict[Metric, Array]:
    """Return each metric's observed shift, followed by its shift under each draw."""
    old_rows = np.array([_columns(group.truth, group.old, group.old_labels) for group in groups])
    new_rows = np.array([_columns(group.truth, group.new, group.new_labels) for group in groups])
    old_totals, new_totals = swap_at_random(old_rows, new_rows, list(groups.values()), draws)
    old_counts, new_counts = counts_by_action(old_totals), counts_by_action(new_totals)
    tally = side(pairing.cells, "old")

    shifts: dict[Metric, Array] = {}
    for action in ACTIONS:
        shifts |= _row_shifts(action, old_counts[action], new_counts[action], support(tally, action))
    wanted = sum(group.old_labels.wanted * count for group, count in groups.items())
    old_labels, new_labels = (Counts(totals[:, -2], totals[:, -1]) for totals in (old_totals, new_totals))
    shifts |= _row_shifts(LABELS, old_labels, new_labels, wanted)
    in_score = [shifts[Metric(action, "f1")] for action in pairing.actions_in_score if support(tally, action)]
    shifts[SCORE] = np.sum(in_score, axis=0) / max(1, len(in_score))
    return shifts


def _find_gains(shifts: Mapping[Metric, Array], alpha: float) -> set[Metric]:
    """Test the score first. The others get what is left of the level, or all of it if the score's rise stands."""
    score_alpha = _SCORE_SHARE_OF_ALPHA * alpha
    gains = rises_beyond_noise({SCORE: shifts[SCORE]}, score_alpha)
    others = {metric: shift for metric, shift in shifts.items() if metric != SCORE}
    return gains | rises_beyond_noise(others, alpha if gains else alpha - score_alpha)


def confirm_movements(pairing: Pairing, alpha: float = ALPHA, label_counts: LabelPairs | None = None) -> Movements:
    """Return what fell and what rose beyond noise, each direction at `alpha` across everything that is tested."""
    groups = _group(pairing, label_counts)
    if all(group.old == group.new and group.old_labels == group.new_labels for group in groups):
        return Movements(set(), set())
    shifts = _shifts(pairing, groups, draws_for(alpha))
    falls = {metric: -shift for metric, shift in shifts.items()}
    return Movements(losses=rises_beyond_noise(falls, alpha), gains=_find_gains(shifts, alpha))


def score_fell(pairing: Pairing, alpha: float) -> bool:
    """Test the score alone."""
    if all(old == new for _, old, new in pairing.cells):
        return False
    shifts = _shifts(pairing, _group(pairing, None), draws_for(alpha))
    return bool(rises_beyond_noise({SCORE: -shifts[SCORE]}, alpha))
