"""The level at which something counts as beyond chance, and exact tail probabilities for counts."""

from math import exp, lgamma, log
from typing import Final

ALPHA: Final = 0.05
# A term this much smaller than a sum no longer changes it.
_NEGLIGIBLE: Final = 1e-17


def _log_ways(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


def chance_of_overlap(overlap: int, drawn: int, marked: int, total: int) -> float:
    """Return the chance that `drawn` items, picked at random from `total`, hold at least `overlap` of the `marked`."""
    fewest = max(overlap, drawn - (total - marked))
    all_ways = _log_ways(total, drawn)
    return sum(
        exp(_log_ways(marked, count) + _log_ways(total - marked, drawn - count) - all_ways)
        for count in range(fewest, min(drawn, marked) + 1)
    )


def chance_of_so_few(hits: int, trials: int, chance: float) -> float:
    """Return the chance of at most `hits` hits in `trials` trials, each of which hits with this chance."""
    total = 0.0
    for count in range(hits, -1, -1):
        term = exp(_log_ways(trials, count) + count * log(chance) + (trials - count) * log(1 - chance))
        total += term
        if count < trials * chance and term <= total * _NEGLIGIBLE:
            break
    return total
