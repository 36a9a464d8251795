"""The level at which something counts as beyond chance, and exact tail probabilities for counts."""

from math import exp, lgamma, log
from typing import Final

ALPHA: Final = 0.05
# A term this much smaller than a sum no longer changes it.
_NEGLIGIBLE: Final = 1e-12


def _log_ways(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


def hypergeometric_tail(overlap: int, drawn: int, marked: int, total: int) -> float:
    """Return the chance that `drawn` items, picked at random from `total`, hold at least `overlap` of the `marked`."""
    fewest = max(overlap, drawn - (total - marked))
    all_ways = _log_ways(total, drawn)
    return sum(
        exp(_log_ways(marked, count) + _log_ways(total - marked, drawn - count) - all_ways)
        for count in range(fewest, min(drawn, marked) + 1)
    )


def binomial_cdf(hits: int, trials: int, chance: float) -> float:
    """Return the chance of at most `hits` hits in `trials` trials, each of which hits with this chance."""
    if hits >= trials:
        return 1.0
    if hits > trials * chance:  # Sum the smaller tail, whose terms shrink from the first one on.
        return 1 - binomial_cdf(trials - hits - 1, trials, 1 - chance)
    term = exp(_log_ways(trials, hits) + hits * log(chance) + (trials - hits) * log(1 - chance))
    odds_against = (1 - chance) / chance
    total = 0.0
    while term > total * _NEGLIGIBLE:
        total += term
        term *= odds_against * hits / (trials - hits + 1)
        hits -= 1
    return total
