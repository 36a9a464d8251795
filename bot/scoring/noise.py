"""Which movements between two results are beyond chance.

Each action's precision, recall and F1 are tested, and so is the score. Recall counts an unanswered PR as a miss here,
so abstaining is a loss where the agent was right, and changes nothing where it was wrong.
"""

from collections.abc import Mapping
from functools import cache
from typing import Final

import numpy as np
from msgspec import Struct

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import SCORE, Metric
from bot.scoring.chance import ALPHA
from bot.scoring.multiclass import score_actions, support
from bot.scoring.pairing import Pairing, side
from bot.scoring.permutation import Array, draws_for, rises_beyond_noise, swap_at_random
from bot.scoring.score import f1

# Of all gains, the gate acts on the score's alone. So the score's test gets this share of the level for gains.
_SCORE_SHARE_OF_ALPHA: Final = 0.8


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


def _shifts(pairing: Pairing, draws: int) -> dict[Metric, Array]:
    """Return each metric's observed shift, followed by its shift under each draw."""
    old_rows = np.array([counts_of_one(truth, old) for truth, old, _ in pairing.cells])
    new_rows = np.array([counts_of_one(truth, new) for truth, _, new in pairing.cells])
    old_totals, new_totals = swap_at_random(old_rows, new_rows, list(pairing.cells.values()), draws)
    old_counts, new_counts = counts_by_action(old_totals), counts_by_action(new_totals)
    tally = side(pairing.cells, "old")

    shifts = {}
    for action in ACTIONS:
        old, new, prs = old_counts[action], new_counts[action], support(tally, action)
        if prs:
            old_f1 = f1(old.true_positives, old.false_positives, prs)
            new_f1 = f1(new.true_positives, new.false_positives, prs)
            shifts[Metric(action, "precision")] = _precision_shift(old, new)
            shifts[Metric(action, "recall")] = (new.true_positives - old.true_positives) / prs
            shifts[Metric(action, "f1")] = new_f1 - old_f1
    in_score = [shifts[Metric(action, "f1")] for action in pairing.actions_in_score if support(tally, action)]
    shifts[SCORE] = np.sum(in_score, axis=0) / max(1, len(in_score))
    return shifts


def _find_gains(shifts: Mapping[Metric, Array], alpha: float) -> set[Metric]:
    """Test the score first. The others get what is left of the level, or all of it if the score's rise stands."""
    score_alpha = _SCORE_SHARE_OF_ALPHA * alpha
    gains = rises_beyond_noise({SCORE: shifts[SCORE]}, score_alpha)
    others = {metric: shift for metric, shift in shifts.items() if metric != SCORE}
    return gains | rises_beyond_noise(others, alpha if gains else alpha - score_alpha)


def confirm_movements(pairing: Pairing, alpha: float = ALPHA) -> Movements:
    """Return what fell and what rose beyond noise, each direction at `alpha` across everything that is tested."""
    if all(old == new for _, old, new in pairing.cells):
        return Movements(set(), set())
    shifts = _shifts(pairing, draws_for(alpha))
    falls = {metric: -shift for metric, shift in shifts.items()}
    return Movements(losses=rises_beyond_noise(falls, alpha), gains=_find_gains(shifts, alpha))
