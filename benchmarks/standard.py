"""How often an unchanged noisy agent fails over a run of merges: `python benchmarks/standard.py [RUNS]`.

Labels, harm, held-out PRs, the standard and early stopping are on in every row.
"""

import sys
from datetime import date
from random import Random
from statistics import fmean

from common import header, row
from msgspec.structs import replace
from support.builders import REF, unit

from bot.formats.base import ACTIONS
from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation, Config
from bot.formats.proposals import Proposal
from bot.formats.truth import Settled, Truth, Unresolved
from bot.scoring.automation.change import Tables
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.scoring.gate.early_stop import EarlyStop
from bot.scoring.gate.standard import is_better_than, standard_of
from bot.scoring.matching import score_units

MERGES = 30
SETTLED, UNRESOLVED = 500, 150
SHARES = [62, 16, 10, 8, 4]
FATES = {"merge": "merged", "close": "closed"}
LABELS = ["bug", "docs", "tests", "build", "wallet"]
SHA = "0" * 40
# The agent's sure closes are right about 96% of the time, and its labels 73%. The promises are about what that proves.
AUTOMATE = {"close": AutomatedCloses(confidence=0.8, precision=0.8), "labels": AutomatedLabels(LABELS[:3], 0.65)}
AT_PROMISE = "closes and labels, at their promise"
TABLES = {
    AT_PROMISE: Automation(**AUTOMATE),
    "closes and labels": Automation(**AUTOMATE),
    "the same, every PR after `since`": Automation(**AUTOMATE, since=date.min),
    "none": Automation(),
}
ROWS = [(0.15, None, AT_PROMISE), (0.15, ["close", "labels"], AT_PROMISE)]
ROWS += [(0.15, None, table) for table in TABLES if table != AT_PROMISE] + [(0.4, None, "none")]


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


def answer(rng, doubt, entry, skill):
    is_right = isinstance(entry, Settled) and rng.random() < skill
    action = entry.action if is_right else rng.choices([*ACTIONS, "abstain"], [*SHARES, 10])[0]
    labels = entry.labels if rng.random() < skill else rng.sample(LABELS, 1)
    confidence = doubt.uniform(0.6, 1) if is_right else doubt.uniform(0.3, 0.82)
    return Proposal(entry.work_unit_id, action, labels=tuple(labels), confidence=confidence)


def promising_its_mean(table, results):
    """Return the table with each promise at the precision that these runs have on average."""
    measured = [judge(result, result, tables=Tables(table, table)).comparison.unattended for result in results]
    closes, labels = (min(0.99, fmean(one.candidate.precision for one in kind)) for kind in zip(*measured, strict=True))
    return replace(table, close=replace(table.close, precision=closes), labels=replace(table.labels, precision=labels))


def stops_early(baseline, candidate, scope):
    early_stop, answers = EarlyStop(baseline, scope), {pull.work_unit_id: pull for pull in candidate.units}
    for work_unit_id in early_stop.order:
        early_stop.add(answers[work_unit_id])
    return early_stop.has_fallen


def merges(noise, scope, table, seed):
    """Return how many of a run's PRs fail at all, only against the standard, and only by a promise."""
    rng, doubt, config = Random(seed), Random(f"confidence {seed}"), Config(scope=scope)
    truth = synthetic_truth(rng)
    usual = [answer(rng, doubt, entry, 0.72) for entry in truth.truths]

    def run():
        pairs = zip(truth.truths, usual, strict=True)
        return score_units(
            truth, [answer(rng, doubt, entry, 0.4) if rng.random() < noise else said for entry, said in pairs], "a"
        )

    automation = TABLES[table]
    if table == AT_PROMISE:
        automation = promising_its_mean(automation, [run() for _ in range(5)])
    tables, baseline = Tables(automation, automation), run()
    standard, failed, by_standard, by_table = standard_of(baseline, SHA), 0, 0, 0
    for _ in range(MERGES):
        candidate = run()
        decision = decide(judge(baseline, candidate, scope=scope, standard=standard, tables=tables), "confirmed")
        failed += not decision.passes or stops_early(baseline, candidate, scope)
        failing = decision.assessed.failing
        by_standard += bool(failing) and failing == decision.assessed.below_standard
        by_table += not decision.passes and not failing
        baseline = run()
        if is_better_than(standard, baseline, config):
            standard = standard_of(baseline, SHA)
    return failed, by_standard, by_table


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 20
    header("Noise", "Scope", "Automated", "Gate fails", "Only against the standard", "Only by a promise")
    for noise, scope, table in ROWS:
        counts = zip(*(merges(noise, scope, table, seed) for seed in range(runs)), strict=True)
        row(noise, " and ".join(scope or ["none"]), table, *(f"{sum(count) / runs / MERGES:.1%}" for count in counts))
