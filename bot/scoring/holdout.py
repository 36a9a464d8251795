"""Whether a gain holds on PRs that the agent's author has not seen: the held-out ones, and those that a refresh adds.

Both tests go by accuracy, since a benchmark's smaller part has too few PRs of the rare actions for the score.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bot.formats.comparison import HeldOut, Newcomers, Part, Scores
from bot.formats.result import Unit
from bot.scoring.chance import chance_of_overlap, chance_of_so_few
from bot.scoring.pairing import Pair, Pairing, pair_some
from bot.scoring.permutation import draws_for, seeded_random


def _count_right(units: Sequence[Unit]) -> int:
    return sum(unit.is_right for unit in units)


def _part(pairs: list[Pair]) -> Part:
    before, after = _count_right([old for old, _ in pairs]), _count_right([new for _, new in pairs])
    return Part(len(pairs), Scores(before / len(pairs), after / len(pairs)))


def _gains(pairs: list[Pair]) -> Counter[int]:
    """Count the PRs that were fixed as 1, those that were broken as -1, and the others as 0."""
    return Counter(new.is_right - old.is_right for old, new in pairs)


def _score_rose(pairs: list[Pair]) -> bool:
    """Accuracy alone can rise as an agent gets worse, such as by merging everything."""
    part = pair_some(pairs)
    return part.score("new") > part.score("old")


def _is_overfit(visible: list[Pair], held_out: list[Pair], alpha: float) -> bool:
    """Hold out as many PRs at random, many times, and see how rarely those gain as little as the real ones did."""
    seen, unseen = _gains(visible), _gains(held_out)
    # Unless the visible gain is itself beyond noise, luck would add to the gate's false alarms.
    if chance_of_so_few(seen[-1], seen[1] + seen[-1], 0.5) > alpha:
        return False
    gains = seen + unseen
    random, draws = seeded_random(), draws_for(alpha)
    fixed = random.hypergeometric(gains[1], gains[0] + gains[-1], len(held_out), size=draws)
    others = len(held_out) - fixed
    broken = np.zeros(draws, dtype=int)
    if others.any():  # NumPy refuses to draw a sample of none.
        broken[others > 0] = random.hypergeometric(gains[-1], gains[0], others[others > 0])
    as_little = np.count_nonzero(fixed - broken <= unseen[1] - unseen[-1])
    return bool((as_little + 1) / (draws + 1) <= alpha)


def split(pairing: Pairing) -> tuple[list[Pair], list[Pair]]:
    """Return the compared PRs that are visible, and those that are held out.

    The baseline's split holds if it has one: a change that holds out more PRs does not make its author forget them.
    """
    baseline_has_a_split = any(unit.held_out for unit in pairing.old)
    visible: list[Pair] = []
    held_out: list[Pair] = []
    for old, new in pairing.compared():
        is_held_out = old.held_out if baseline_has_a_split else new.held_out
        (held_out if is_held_out else visible).append((old, new))
    return visible, held_out


def compare_held_out(pairing: Pairing, alpha: float) -> HeldOut | None:
    """Return None unless the benchmark has both visible and held-out PRs."""
    if not any(unit.held_out for units in (pairing.old, pairing.new) for unit in units):
        return None
    visible, held_out = split(pairing)
    if not visible or not held_out:
        return None
    is_overfit = _is_overfit(visible, held_out, alpha) and _score_rose(visible)
    return HeldOut(_part(visible), _part(held_out), is_overfit)


def compare_newcomers(baseline: list[Unit], candidate: list[Unit], alpha: float) -> Newcomers | None:
    """Compare the candidate's accuracy on the PRs that the baseline lacks with its accuracy on the others."""
    known = {unit.work_unit_id for unit in baseline}
    answered = [unit for unit in candidate if unit.answer != "failed"]
    old = [unit for unit in answered if unit.work_unit_id in known]
    new = [unit for unit in answered if unit.work_unit_id not in known]
    if not old or not new:
        return None
    right_old, right_new = _count_right(old), _count_right(new)
    chance = chance_of_overlap(right_old, len(old), right_old + right_new, len(answered))
    return Newcomers(len(old), right_old / len(old), len(new), right_new / len(new), is_worse=chance <= alpha)
