"""How far a score could be off, given that a benchmark's PRs are only a sample."""

from typing import Final

import numpy as np

from bot.scoring.failures import without_stray_failures
from bot.scoring.multiclass import Tally, support
from bot.scoring.noise import counts_by_action, counts_of_one
from bot.scoring.permutation import seeded_random
from bot.scoring.score import actions_in_score, f1

_DRAWS: Final = 2000


def score_interval(tally: Tally) -> tuple[float, float]:
    """Return the score's 95% interval, by a seeded Bayesian bootstrap.

    Each draw gives every PR a random weight. The PRs of one cell of the tally are alike, so their weights are drawn
    as one sum.
    """
    kept = without_stray_failures(tally)
    actions = [action for action in actions_in_score(tally) if support(kept, action)]
    if not actions:
        return 0.0, 0.0
    cells = sorted(cell for cell, count in kept.items() if count)
    weights = seeded_random().gamma([kept[cell] for cell in cells], size=(_DRAWS, len(cells)))
    counts = counts_by_action(weights @ np.array([counts_of_one(*cell) for cell in cells]))
    values = []
    for action in actions:
        prs = weights @ np.array([truth == action for truth, _ in cells])
        values.append(f1(counts[action].true_positives, counts[action].false_positives, prs))
    low, high = np.quantile(np.mean(values, axis=0), [0.025, 0.975])
    return float(low), float(high)
