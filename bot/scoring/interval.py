"""How far a score could be off, given that a benchmark's PRs are only a sample."""

from collections import Counter
from typing import Final

import numpy as np

from bot.formats.comparison import LABELS
from bot.scoring.noise import counts_by_row, counts_of_one
from bot.scoring.pairing import Pairing
from bot.scoring.permutation import seeded_random
from bot.scoring.score import Counts, f1

_DRAWS: Final = 2000


def score_interval(pairing: Pairing) -> tuple[float, float]:
    """Return the 95% interval of the candidate's score, by a seeded Bayesian bootstrap.

    Each draw gives every PR a random weight. The weights of PRs that are alike are drawn as one sum.
    """
    rows = [row for row in pairing.rows_in_score if pairing.counts["new"][row].positives]
    if not rows:
        return 0.0, 0.0
    labels = [sets.counts() for sets in pairing.labels["new"]] if pairing.labels else [Counts()] * len(pairing.compared)
    sizes = Counter((new.truth, new.answer, counts) for (_, new), counts in zip(pairing.compared, labels, strict=True))
    groups = sorted(sizes)
    weights = seeded_random().gamma([sizes[group] for group in groups], size=(_DRAWS, len(groups)))
    drawn = counts_by_row(weights @ np.array([counts_of_one(*group) for group in groups]))
    values = []
    for row in rows:
        positives = [counts.positives if row == LABELS else truth == row for truth, _, counts in groups]
        values.append(f1(drawn[row].true_positives, drawn[row].false_positives, weights @ np.array(positives)))
    low, high = np.quantile(np.mean(values, axis=0), [0.025, 0.975])
    return float(low), float(high)
