"""Changes from one trained agent to another, each of a kind that was judged on other PRs."""

import json

from bot.scoring.gate import decide
from bot.scoring.verdict import judge
from support.builders import result_of


def read_changes(path):
    """Return the outcomes of the `better` changes, of those changes `reversed`, and of each `trade`."""
    outcomes = {"better": [], "reversed": [], "trade": []}
    for line in path.read_text().splitlines():
        period = json.loads(line)
        results = {name: result_of(period["truth"], answers) for name, answers in period["agents"].items()}
        for change in period["changes"]:
            before, after = results[change["from"]], results[change["to"]]
            outcomes[change["kind"]].append(judge(before, after))
            if change["kind"] == "better":
                outcomes["reversed"].append(judge(after, before))
    return outcomes


def decisions(outcomes, policy=None):
    return [decide(outcome, "confirmed", policy) for outcome in outcomes]
