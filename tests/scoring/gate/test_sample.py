from random import Random

import pytest
from support.builders import REF, unit

from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation, Config
from bot.formats.proposals import Call, Proposal
from bot.formats.truth import Settled, Truth, Unresolved
from bot.scoring.gate.sample import find_move
from bot.scoring.matching import score_units
from bot.scoring.order import weekly_sample

TRUTHS = ["merge"] * 400 + ["close"] * 60 + ["hold"] * 25 + ["label"] * 15
AUTOMATED = Config(
    automate=Automation(close=AutomatedCloses(confidence=0.9, precision=0.8), labels=AutomatedLabels(["bug"], 0.6))
)


def scored(change=lambda said: None, only=None, ref=REF):
    """Return the result of an agent that is right until `change` edits its answers."""
    entries = [Settled(unit(number), action, labels=["bug"]) for number, action in enumerate(TRUTHS)]
    answers = [Proposal(one.work_unit_id, one.action, "", Call("key", model="a"), ("bug",), 0.95) for one in entries]
    for said in answers:
        change(said)
    truth = Truth(schema_version=2, snapshot_ref=ref, truths=entries)
    return score_units(truth, [said for said in answers if only is None or said.work_unit_id in only], "agent")


def move(change, seed=1, baseline=None, ref=REF):
    baseline = baseline or scored()
    return find_move(baseline, scored(change, set(weekly_sample(baseline, seed)), ref), AUTOMATED)


def sets(name, value, answer=None):
    return lambda said: setattr(said, name, value) if answer in (None, said.answer) else None


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (sets("reason", "other words"), None),
        (sets("answer", "merge"), "figures"),
        (sets("answer", "merge", "hold"), "figures"),
        (sets("labels", ()), "figures"),
        (sets("confidence", 0.5), "automated_acts"),
        (sets("answer", "failed", "close"), "failed_calls"),
        (sets("call", Call("key", model="b")), "served_model"),
        (sets("call", Call("another key", model="a")), "agent"),
        (sets("call", Call("key", ("merge",) * 3, model="a")), "agent"),
        (sets("call", None), "agent"),
    ],
)
def test_what_counts_as_a_move(change, expected):
    assert move(change) == expected


def test_a_gain_is_a_move():
    assert move(sets("reason", ""), baseline=scored(sets("answer", "merge"))) == "figures"


def test_a_call_that_failed_in_the_baseline_is_no_move():
    first = weekly_sample(scored(), 1)[0]
    baseline = scored(lambda said: setattr(said, "answer", "failed") if said.work_unit_id == first else None)
    assert move(sets("reason", ""), baseline=baseline) is None


def test_another_benchmark_is_a_move():
    assert move(sets("reason", ""), ref="b" * 63 + "c") == "benchmark"


def test_a_noisy_agent_rarely_moves():
    rng = Random(0)

    def noise(said):
        if rng.random() < 0.15:
            said.answer = rng.choice(TRUTHS)

    assert sum(move(noise, seed, scored(noise)) is not None for seed in range(20)) <= 3


def test_the_samples_come_to_cover_every_pr():
    truths = [Settled(unit(number), action) for number, action in enumerate(TRUTHS[300:])] + [Unresolved(unit(999))]
    result = score_units(Truth(schema_version=2, snapshot_ref=REF, truths=truths), [Proposal(unit(999), "hold")], "a")
    assert len({one for seed in range(26) for one in weekly_sample(result, seed)}) == len(truths)
