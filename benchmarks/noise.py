"""How often the default gate fails, on a simulated noisy agent: `python benchmarks/noise.py [SEEDS]`."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from common import header, row, simulator
from support.builders import hold_out_newest

from bot.runs.evaluate import evaluate
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide

ROWS = [
    *(
        (prs, f"the same agent, noise {noise}", {"noise": noise})
        for prs in (100, 500, 2000)
        for noise in (0.02, 0.15, 0.4)
    ),
    (500, "the same agent, 30% held out", {"held_out": 0.3}),
    (500, "40% of closes broken", {"break_closes": 0.4}),
    (500, "20% of closes broken", {"break_closes": 0.2}),
    (2000, "20% of closes broken", {"break_closes": 0.2}),
    (500, "40% of closes fixed", {"break_closes": 0.4, "swap": True}),
    (500, "the same agent, 2% of calls failing", {"failing": 0.02}),
]


@cache
def quick_simulator():
    """Return the simulator, with a cache for its lines: most of its time goes into encoding the same ones again."""
    simulate = simulator()
    simulate.__globals__["proposal"] = cache(simulate.__globals__["proposal"])
    return simulate


def simulated_results(prs, seed, **options):
    with TemporaryDirectory() as name:
        folder = Path(name)
        quick_simulator()(folder, prs, seed, **options)
        return [evaluate(folder / "truth.json", [folder / f"{side}.jsonl"]) for side in ("baseline", "candidate")]


def trial(prs, seed, swap=False, failing=0.0, held_out=0.0, **options):
    results = simulated_results(prs, seed, **options)
    for unit in Random(seed).sample(results[1].units, int(prs * failing)):
        unit.answer = "failed"
    hold_out_newest(results[0], int(prs * held_out))
    outcome = judge(*(reversed(results) if swap else results))
    decision = decide(outcome, "confirmed")
    return (
        outcome.verdict == "regressed",
        not decision.passes,
        decision.assessed.assessment == "better",
        "close" in outcome.comparison.confirmed_gains,
    )


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 1000
    header("PRs", "Candidate", "Reads `regressed`", "Gate fails", "Reads `better`", "`close` is a confirmed gain")
    with ProcessPoolExecutor() as pool:
        for prs, name, options in ROWS:
            outcomes = pool.map(partial(trial, prs, **options), range(seeds), chunksize=25)
            row(f"{prs:,}", name, *(f"{sum(column) / seeds:.1%}" for column in zip(*outcomes, strict=True)))
