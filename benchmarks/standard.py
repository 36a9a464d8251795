"""How often an unchanged noisy agent fails over a run of merges: `python benchmarks/standard.py [RUNS]`."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random

from common import header, row
from support.builders import REF, unit

from bot.formats.base import ACTIONS
from bot.formats.config import Config
from bot.formats.proposals import Proposal
from bot.formats.truth import Settled, Truth, Unresolved
from bot.scoring.compare.gate import decide
from bot.scoring.compare.standard import is_better_than, standard_of
from bot.scoring.compare.verdict import judge
from bot.scoring.matching import score_units

MERGES = 30
SETTLED, UNRESOLVED = 500, 150
SHARES = [62, 16, 10, 8, 4]
FATES = {"merge": "merged", "close": "closed"}
LABELS = ["bug", "docs", "tests", "build", "wallet"]
SHA = "0" * 40


def synthetic_truth(rng):
    entries = []
    for number in range(SETTLED + UNRESOLVED):
        action = rng.choices(ACTIONS, SHARES)[0]
        evidence = {
            "fate": FATES.get(action) or rng.choice(["merged", "merged", "closed", "open"]),
            "labels": rng.sample(LABELS, rng.choice([0, 1, 1, 2])),
            "held_out": 0.7 * SETTLED <= number < SETTLED,
        }
        entries.append(
            Settled(unit(number), action, **evidence) if number < SETTLED else Unresolved(unit(number), **evidence)
        )
    return Truth(schema_version=2, snapshot_ref=REF, truths=entries)


def answer(rng, entry, skill):
    is_right = isinstance(entry, Settled) and rng.random() < skill
    action = entry.action if is_right else rng.choices([*ACTIONS, "abstain"], [*SHARES, 10])[0]
    labels = entry.labels if rng.random() < skill else rng.sample(LABELS, 1)
    return Proposal(entry.work_unit_id, action, labels=tuple(labels))


def merges(noise, scope, seed):
    """Return how many of a run's PRs fail at all, and how many fail only against the standard."""
    rng, config = Random(seed), Config(scope=scope)
    truth = synthetic_truth(rng)
    usual = [answer(rng, entry, 0.72) for entry in truth.truths]

    def run():
        pairs = zip(truth.truths, usual, strict=True)
        return score_units(
            truth, [answer(rng, entry, 0.4) if rng.random() < noise else said for entry, said in pairs], "a"
        )

    baseline = run()
    standard, failed, by_standard = standard_of(baseline, SHA), 0, 0
    for _ in range(MERGES):
        decision = decide(judge(baseline, run(), scope=scope, standard=standard), "confirmed")
        failed += not decision.passes
        by_standard += not decision.passes and decision.assessed.failing == decision.assessed.below_standard
        baseline = run()
        if is_better_than(standard, baseline, config):
            standard = standard_of(baseline, SHA)
    return failed, by_standard


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    header("Noise", "Scope", "Gate fails", "Only against the standard")
    with ProcessPoolExecutor() as pool:
        for noise, scope in ((0.15, None), (0.4, None), (0.15, ["close", "labels"])):
            counts = zip(*pool.map(partial(merges, noise, scope), range(runs)), strict=True)
            row(noise, " and ".join(scope or ["none"]), *(f"{sum(count) / runs / MERGES:.1%}" for count in counts))
