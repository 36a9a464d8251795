"""The order in which a benchmark's PRs are asked, so that the first answers say the most, and the weekly sample."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Final

from bot.formats.base import ACTIONS
from bot.formats.result import Result

# The lead has at most this share of the PRs, and leaves at least a third of each action's PRs to the rest.
_LEAD_SHARE: Final = 0.3
_MOST_OF_AN_ACTION: Final = 2 / 3

SAMPLE_SIZE: Final = 100
_MOST_UNRESOLVED: Final = 10


def _shuffled(ids: Iterable[str], seed: str) -> list[str]:
    return sorted(ids, key=lambda one: sha256(f"{seed} {one}".encode()).digest())


def rare_actions_first(result: Result, seed: str = "") -> list[str]:
    """Return the ids of all of a result's PRs: a lead that draws evenly on the actions, and then the rest.

    Both stretches are shuffled and hold every action, so a PR's place does not give its truth away. The order takes no
    account of which PRs are held out, nor of the answers, as a choice by one side's answers would bias a comparison.
    """
    turns: dict[str, int] = {}
    for action in ACTIONS:
        ids = _shuffled((unit.work_unit_id for unit in result.units if unit.truth == action), f"choice{seed}")
        turns |= {one: turn for turn, one in enumerate(ids[: int(_MOST_OF_AN_ACTION * len(ids))])}
    lead = set(sorted(turns, key=turns.__getitem__)[: int(_LEAD_SHARE * len(result.units))])
    return sorted(
        _shuffled((pull.work_unit_id for pull in result.every_pr()), f"place{seed}"), key=lambda one: one not in lead
    )


def weekly_sample(benchmark: Result, seed: int) -> list[str]:
    """Return the ids of the PRs to ask, whatever the result's answers are. A small benchmark is asked whole."""
    order = rare_actions_first(benchmark, str(seed))
    unresolved = {pull.work_unit_id for pull in benchmark.unresolved}
    some_unresolved = [one for one in order if one in unresolved][:_MOST_UNRESOLVED]
    return list(dict.fromkeys([*some_unresolved, *order]))[:SAMPLE_SIZE]
