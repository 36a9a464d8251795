"""How often the default gate fails on single labels, for a synthetic agent: `python benchmarks/labels.py [SEEDS]`.

Label n of the benchmark is 1/n as common as the first. The agent finds each label with a chance of its own, between 5%
and 95% unless the row says otherwise, and draws its answers afresh in each run.
"""

import sys
from random import Random

from common import header, row
from support.labelled import labelled_result

from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide

ROWS = [
    (100, 20, "the same agent", {}),
    (500, 60, "the same agent", {}),
    (500, 150, "the same agent, finding 50% of each label", {"recall": 0.5}),
    (2000, 150, "the same agent", {}),
    (500, 60, "finding 90%, the 20th label lost and the rest at 100%", {"recall": 0.9, "lost": 20}),
]


def trial(prs, labels, seed, recall=None, lost=None):
    rng = Random(seed)
    names = [f"area {rank}" for rank in range(1, labels + 1)]
    weights = [1 / rank for rank in range(1, labels + 1)]
    chances = {name: recall or rng.uniform(0.05, 0.95) for name in names}
    truths = [sorted(set(rng.choices(names, weights, k=rng.choice((1, 1, 2))))) for _ in range(prs)]

    def run(chances):
        rows = []
        for wanted in truths:
            given = {name for name in wanted if rng.random() < chances[name]}
            strays = [name for name in rng.choices(names, weights, k=rng.random() < 0.2) if chances[name]]
            rows.append((wanted, sorted({*given, *strays})))
        result = labelled_result(rows)
        for unit in result.units:
            unit.answer = "merge" if rng.random() < 0.85 else "close"
        return result

    later = {name: float(name != f"area {lost}") for name in names} if lost else chances
    outcome = judge(run(chances), run(later))
    emptied = [len(one.sides[0].right) for one in outcome.pairing.single_labels if not one.sides[1].right]
    return max(emptied, default=0) >= 3, bool(outcome.fallen_labels), not decide(outcome, "confirmed").passes


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 400
    header("PRs", "Labels", "Candidate", "A label goes from 3 or more to none", "A label fell", "Gate fails")
    for prs, labels, name, options in ROWS:
        outcomes = [trial(prs, labels, seed, **options) for seed in range(seeds)]
        row(f"{prs:,}", str(labels), name, *(f"{sum(column) / seeds:.1%}" for column in zip(*outcomes, strict=True)))
