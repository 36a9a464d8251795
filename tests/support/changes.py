"""Changes from one trained agent to another, each of a kind that was judged on other PRs."""

import json
import random

from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from support.builders import hold_out_newest, result_of

_LEARNT_BY_HEART = 25


def _learn_by_heart(truths, answers, visible, rng):
    """Return the answers with some of the mistakes on visible PRs put right."""
    mistakes = [index for index in range(visible) if answers[index] != truths[index]]
    learnt = set(rng.sample(mistakes, _LEARNT_BY_HEART))
    return [truths[index] if index in learnt else answer for index, answer in enumerate(answers)]


def read_changes(path, held_out_share=0.0):
    """Return the outcomes of the `better` changes, of those changes `reversed`, and of each `trade`.

    Under `learnt`, each agent is compared with itself after it has learnt some of its visible mistakes by heart.
    """
    outcomes = {"better": [], "reversed": [], "trade": [], "learnt": []}
    rng = random.Random(0)
    for line in path.read_text().splitlines():
        period = json.loads(line)
        truths = period["truth"]
        held_out = round(held_out_share * len(truths))
        results = {}
        for name, answers in period["agents"].items():
            results[name] = hold_out_newest(result_of(truths, answers), held_out)
            learnt = result_of(truths, _learn_by_heart(truths, answers, len(truths) - held_out, rng))
            outcomes["learnt"].append(judge(results[name], learnt))
        for change in period["changes"]:
            before, after = results[change["from"]], results[change["to"]]
            outcomes[change["kind"]].append(judge(before, after))
            if change["kind"] == "better":
                outcomes["reversed"].append(judge(after, before))
    return outcomes


def decisions(outcomes, policy=None):
    return [decide(outcome, "confirmed", policy) for outcome in outcomes]
