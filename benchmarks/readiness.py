"""How often a threshold from `paretobot readiness` falls short: `python benchmarks/readiness.py [SEEDS]`.

A simulated agent proposes to close PRs. For each it has a chance of being right, and it states a confidence. As the
simulation knows every chance, it knows the true precision at any threshold.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from common import header, row
from support.labelled import fated_result

from bot.scoring.readiness import assess_readiness

GOAL = 0.95
POPULATION = 1_000_000


def calibrated(rng, size):
    chance = rng.beta(4, 0.5, size)
    return chance, chance


def in_steps(rng, size):
    """A model that states its confidence in steps of 0.05."""
    chance, _ = calibrated(rng, size)
    return chance, np.round(chance * 20) / 20


def overconfident(rng, size):
    """It misjudges each PR, and is wrong about three times as often as it says."""
    chance, _ = calibrated(rng, size)
    return chance, 1 - (1 - chance) / 3 * rng.uniform(0, 2, size)


def just_short(rng, size):
    """The hardest case: it always says 95% or more, and is right 94.9% of the time whatever it says."""
    return np.full(size, GOAL - 0.001), rng.uniform(0.95, 1, size)


def surest_when_wrong(rng, size):
    """It is right 97% of the time, but only 80% on the tenth of the PRs on which it is surest."""
    confidence = rng.uniform(0.9, 1, size)
    return np.where(confidence > 0.99, 0.8, 0.97), confidence


AGENTS = {
    "calibrated": calibrated,
    "calibrated, in steps of 0.05": in_steps,
    "overconfident": overconfident,
    "overconfident, and just short at every threshold": just_short,
    "overconfident, and worst where it is surest": surest_when_wrong,
}


@cache
def population(name):
    return AGENTS[name](np.random.default_rng(2**32), POPULATION)


def trial(name, closes, seed):
    """Return whether a threshold was given, and whether the true precision at it falls short."""
    rng = np.random.default_rng(seed)
    chances, confidences = AGENTS[name](rng, closes)
    fates = np.where(rng.random(closes) < chances, "closed", "merged").tolist()
    answers = [(1, "label", fate, "close", stated) for fate, stated in zip(fates, confidences.tolist(), strict=True)]
    threshold = assess_readiness(fated_result(*answers), "close", GOAL).threshold
    if threshold is None:
        return False, False
    all_chances, all_confidences = population(name)
    return True, all_chances[all_confidences >= threshold].mean() < GOAL


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 1000
    header("Agent", "Closes proposed", "Gets a threshold", "True precision falls short")
    with ProcessPoolExecutor() as pool:
        for name in AGENTS:
            for closes in (300, 2000):
                outcomes = pool.map(partial(trial, name, closes), range(seeds), chunksize=25)
                row(name, f"{closes:,}", *(f"{sum(column) / seeds:.1%}" for column in zip(*outcomes, strict=True)))
