"""How often the weekly sample has the rest asked, for a simulated agent: `python benchmarks/weekly.py [WEEKS]`."""

import sys
from random import Random

from common import header, row
from msgspec.structs import replace
from standard import TABLES, answer, synthetic_truth

from bot.formats.config import Config
from bot.formats.proposals import Call
from bot.formats.truth import Settled
from bot.scoring.automation.change import Tables
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.scoring.gate.sample import find_move
from bot.scoring.matching import score_units
from bot.scoring.order import SAMPLE_SIZE, weekly_sample

CONFIG = Config(automate=TABLES["closes and labels"])
# Each row has the agent's noise, the share of its answers that decay, and what becomes of those.
ROWS = {
    "Unchanged, noise 0.02": (0.02, 0, None),
    "Unchanged, noise 0.15": (0.15, 0, None),
    "Unchanged, noise 0.4": (0.4, 0, None),
    "Half of the answers become `merge`": (0.15, 0.5, lambda said: replace(said, answer="merge")),
    "A fifth of the answers become `merge`": (0.15, 0.2, lambda said: replace(said, answer="merge")),
    "Half of the closes are lost": (
        0.15,
        0.5,
        lambda said: replace(said, answer=said.answer.replace("close", "merge")),
    ),
    "A third of the labels are lost": (0.15, 1 / 3, lambda said: replace(said, labels=())),
    "Every confidence falls by 0.2": (0.15, 1, lambda said: replace(said, confidence=said.confidence - 0.2)),
}


def week(seed, noise, share, decay):
    """Return the fall of the score, whether the sample moved, and whether a run of every PR would fail."""
    rng = Random(seed)
    truth = synthetic_truth(rng)
    truth.truths = [entry for entry in truth.truths if isinstance(entry, Settled)]
    usual = [answer(rng, rng, entry, 0.72) for entry in truth.truths]

    def ask():
        pairs = zip(truth.truths, usual, strict=True)
        answers = [answer(rng, rng, entry, 0.4) if rng.random() < noise else said for entry, said in pairs]
        return [replace(said, call=Call("key")) for said in answers]

    baseline = score_units(truth, ask(), "a")
    later = [decay(said) if rng.random() < share else said for said in ask()]
    chosen = set(weekly_sample(baseline, seed))
    sample = score_units(truth, [said for said in later if said.work_unit_id in chosen], "a")
    whole = judge(baseline, score_units(truth, later, "a"), tables=Tables(CONFIG.automate, CONFIG.automate))
    fall = whole.pairing.score("old") - whole.pairing.score("new")
    return fall, find_move(baseline, sample, CONFIG) is not None, not decide(whole, "confirmed").passes


if __name__ == "__main__":
    weeks = int(sys.argv[1]) if sys.argv[1:] else 150
    header("Agent", "Score falls by", "The rest are asked", "Mean calls", "A full run would fail")
    for name, agent in ROWS.items():
        outcomes = [week(seed, *agent) for seed in range(weeks)]
        fall, moved, fails = (sum(column) / weeks for column in zip(*outcomes, strict=True))
        row(name, f"{fall:.2f}", f"{moved:.0%}", f"{SAMPLE_SIZE + moved * (500 - SAMPLE_SIZE):.0f}", f"{fails:.0%}")
