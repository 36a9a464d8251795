"""Results on a benchmark that is refreshed: a window that moves along one synthetic repository's PRs."""

from functools import cache

from bot.formats.proposals import Proposal
from bot.formats.truth import Settled, Truth
from bot.scoring.matching import score_units
from support.builders import unit


def is_closed(number):
    """Maintainers closed 70 of any 500 PRs in a row."""
    return number * 7 % 50 < 7


@cache
def _truth(first, size):
    entries = [Settled(unit(n), "close" if is_closed(n) else "merge") for n in range(first + 1, first + size + 1)]
    return Truth(schema_version=1, snapshot_ref=f"{first:064x}", truths=entries)


def window_result(closes, first=0, size=500):
    """Score an agent that closes these numbers and merges the rest, on the `size` PRs after number `first`."""
    numbers = range(first + 1, first + size + 1)
    proposals = [Proposal(unit(number), "close" if number in closes else "merge") for number in numbers]
    return score_units(_truth(first, size), proposals, "agent")


def closing(found, first=0, newest=False):
    """Score an agent that finds the oldest, or the newest, `found` of the window's 70 closes."""
    closed = list(filter(is_closed, range(first + 1, first + 501)))
    return window_result(set(closed[-found:] if newest else closed[:found]), first)
