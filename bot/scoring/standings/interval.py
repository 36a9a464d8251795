"""How far a score could move on another sample of PRs."""

from collections import Counter
from itertools import repeat
from typing import Final

import numpy as np

from bot.formats.comparison import LABELS
from bot.scoring.compare.pairing import Pairing
from bot.scoring.net_benefit import Closes, closes_of_one, net_benefit
from bot.scoring.score import Counts, count_actions, f1
from bot.scoring.stats.permutation import seeded_random

_DRAWS: Final = 2000


def score_interval(pairing: Pairing) -> tuple[float, float]:
    """Return the 95% interval of the candidate's score, by a seeded Bayesian bootstrap.

    Each draw gives every PR a random weight. The weights of PRs that are alike are drawn as one sum.
    """
    rubric = pairing.rubric
    units = [new for _, new in pairing.compared]
    labels = [sets.counts() for sets in pairing.labels["new"]] if pairing.labels else repeat(Counts())
    closes = pairing.closes["new"] or repeat(Closes())
    settled = Counter(zip([one.truth for one in units], [one.answer for one in units], labels, closes, strict=False))
    if not settled:
        return 0.0, 0.0
    groups = sorted(settled)
    random = seeded_random()
    weights = random.gamma([settled[group] for group in groups], size=(_DRAWS, len(groups)))
    counts_of_groups = [count_actions({(truth, answer): 1}) | {LABELS: named} for truth, answer, named, _ in groups]

    values = []
    for row in pairing.rows_in_score:
        if row == "close" and rubric.uses_net_benefit:
            right, wrong, closable = (weights @ np.array([counts for *_, counts in groups])).T
            wrong_on_unresolved = sum(closes_of_one(old, new.answer).wrong for old, new in pairing.unresolved)
            wrong += random.gamma(wrong_on_unresolved, size=_DRAWS)
            values.append(net_benefit(right, wrong, closable, rubric.wrong_close))
        elif pairing.counts["new"][row].positives:
            values.append(f1(*(weights @ np.array([counts[row] for counts in counts_of_groups])).T))
    if not values:
        return 0.0, 0.0
    low, high = np.quantile(np.mean(values, axis=0), [0.025, 0.975])
    return float(low), float(high)
