"""How often a threshold from `paretobot readiness` falls short: `python benchmarks/readiness.py [SEEDS]`.

A simulated agent proposes to close PRs. For each it has a chance of being right, and it states a confidence. As the
simulation knows every chance, it knows the true precision at any threshold. An agent that has learnt the
visible PRs closes, with full confidence, just those of them that were closed.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from common import header, row
from support.builders import hold_out_newest
from support.labelled import fated_result, labelled_result

from bot.formats.options import DEFAULT_HOLDOUT
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.readiness.labels import assess_labels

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


def steady(chance):
    """It is right this often, and always says that it is sure."""
    return lambda rng, size: (np.full(size, chance), np.ones(size))


AGENTS = {
    "calibrated": calibrated,
    "calibrated, in steps of 0.05": in_steps,
    "overconfident": overconfident,
    "overconfident, and just short at every threshold": just_short,
    "overconfident, and worst where it is surest": surest_when_wrong,
    "right 99% of the time": steady(0.99),
    "right 90% of the time": steady(0.9),
}
# Each row is an agent, and whether it has learnt the visible PRs.
ROWS = [(name, False) for name in list(AGENTS)[:-1]] + [
    (name, True) for name in ("calibrated", "overconfident, and just short at every threshold", "right 90% of the time")
]


@cache
def population(name):
    return AGENTS[name](np.random.default_rng(2**32), POPULATION)


def trial(name, has_learnt, closes, seed):
    """Return whether a threshold was given, and whether the true precision at it falls short."""
    rng = np.random.default_rng(seed)
    chances, confidences = AGENTS[name](rng, closes)
    fates = np.where(rng.random(closes) < chances, "closed", "merged").tolist()
    answers = [(1, "label", fate, "close", stated) for fate, stated in zip(fates, confidences.tolist(), strict=True)]
    held_out = round(DEFAULT_HOLDOUT * closes)
    if has_learnt:
        for place, fate in enumerate(fates[: closes - held_out]):
            answers[place] = (1, "label", fate, "close" if fate == "closed" else "merge", 1.0)
    threshold = assess_readiness(hold_out_newest(fated_result(*answers), held_out), "close", GOAL).threshold
    if threshold is None:
        return False, False
    all_chances, all_confidences = population(name)
    return True, all_chances[all_confidences >= threshold].mean() < GOAL


# The true precision of each of ten labels, and whether the agent has learnt the visible PRs.
LABELLERS = {
    "all just short": ([0.949] * 10, False),
    "five right 99% of the time, five just short": ([0.99] * 5 + [0.949] * 5, False),
    "all just short; has learnt the visible PRs": ([0.949] * 10, True),
}
LABELLED_PRS = 300


def label_trial(name, seed):
    """Return how many labels were proven, and whether any of them falls short."""
    chances, has_learnt = LABELLERS[name]
    names = np.array([f"label {number}" for number in range(len(chances))])
    wanted = [names[row].tolist() for row in np.random.default_rng(seed).random((LABELLED_PRS, len(names))) < chances]
    held_out = round(DEFAULT_HOLDOUT * LABELLED_PRS)
    learnt = LABELLED_PRS - held_out if has_learnt else 0
    rows = [(labels, labels if place < learnt else names.tolist()) for place, labels in enumerate(wanted)]
    proven = assess_labels(hold_out_newest(labelled_result(rows), held_out), GOAL).proven
    return len(proven), any(chance < GOAL for label, chance in zip(names, chances, strict=True) if label in proven)


def measure_labels(seeds):
    header(f"Ten labels, each given on {LABELLED_PRS} PRs", "Labels proven", "Any falls short")
    for name in LABELLERS:
        proven, short = np.mean([label_trial(name, seed) for seed in range(seeds)], axis=0)
        row(name, f"{proven:.1f}", f"{short:.1%}")


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 500
    header("Agent", "Closes proposed", "Gets a threshold", "True precision falls short")
    with ProcessPoolExecutor() as pool:
        for name, has_learnt in ROWS:
            for closes in (300, 2000):
                outcomes = pool.map(partial(trial, name, has_learnt, closes), range(seeds), chunksize=25)
                shares = [f"{sum(column) / seeds:.1%}" for column in zip(*outcomes, strict=True)]
                row(f"{name}; has learnt the visible PRs" if has_learnt else name, f"{closes:,}", *shares)
    print()
    measure_labels(seeds)
