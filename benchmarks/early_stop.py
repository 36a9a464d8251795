"""Which changes are stopped early, on real history: `python benchmarks/early_stop.py`."""

from statistics import median

from common import SHARED, header, row
from noise import simulated_results
from support.changes import decisions, read_changes

from bot.scoring.compare.verdict import judge
from bot.scoring.gate.early_stop import EarlyStop

SEEDS = 1200


def calls_made(outcome):
    early_stop = EarlyStop(outcome.baseline)
    answers = {unit.work_unit_id: unit for unit in outcome.candidate.units}
    for calls, work_unit_id in enumerate(early_stop.order, 1):
        early_stop.add(answers[work_unit_id])
        if early_stop.has_fallen:
            return calls
    return len(answers)


def same_noisy_agent(seed):
    return judge(*simulated_results(500, seed, noise=0.15))


def report(name, outcomes):
    calls = [calls_made(outcome) for outcome in outcomes]
    stops = [made < len(outcome.baseline.units) for made, outcome in zip(calls, outcomes, strict=True)]
    fails = [not decision.passes for decision in decisions(outcomes)]
    altered = sum(stop and not fail for stop, fail in zip(stops, fails, strict=True))
    row(name, len(calls), sum(fails), sum(stops), altered, f"{median(calls):.0f}", f"{sum(calls) / len(calls):.0f}")


if __name__ == "__main__":
    changes = read_changes(SHARED / "vectors/agent-changes.jsonl", 0.3)
    header("Changes", "Count", "Fail on all PRs", "Stopped", "Stopped, but would pass", "Median calls", "Mean calls")
    report("Worse", changes["reversed"])
    report("Better", changes["better"])
    report("Trades", changes["trade"])
    report("The same noisy agent", [same_noisy_agent(seed) for seed in range(SEEDS)])
