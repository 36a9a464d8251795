"""Which movements between two results are beyond chance.

Each action's precision, recall and F1 are tested, and so are the score and the labels. Recall counts an unanswered
PR as a miss here, so abstaining is a loss where the agent was right, and changes nothing where it was wrong.
Close precision is tested a second time, on what became of every PR in the end. A deployed labeller's kept and
unwanted labels are tested in the same family.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Final, Literal, NamedTuple

import numpy as np
from msgspec import Struct

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import AVOIDED, KEPT, ROWS, SCORE, Metric, Row
from bot.formats.truth import Fate
from bot.scoring.compare.harm import fate_of
from bot.scoring.compare.own_labels import OwnCounts
from bot.scoring.compare.pairing import Pairing
from bot.scoring.multiclass import score_actions
from bot.scoring.score import Counts, f1
from bot.scoring.stats.chance import ALPHA
from bot.scoring.stats.permutation import Array, draws_for, rises_beyond_noise, swap_at_random

# Of all gains, the gate acts on the score's alone. So the score's test gets this share of the level for gains.
_SCORE_SHARE_OF_ALPHA: Final = 0.8


_NO_LABELS: Final = Counts()
_CLOSES_BY_FATE: Final = "close precision by fate"


class _Group(NamedTuple):
    """What some PRs have in common. A PR's action and its labels trade sides together. `truth` may be empty."""

    truth: Action | Literal[""]
    old: Answer
    new: Answer
    fate: Fate
    old_labels: Counts = _NO_LABELS
    new_labels: Counts = _NO_LABELS


class Movements(Struct):
    """`are_closes_worse` says that close precision fell over all the PRs whose fate is known."""

    losses: set[Metric]
    gains: set[Metric]
    are_closes_worse: bool = False


class DrawnCounts(Struct):
    """One action's counts on one side. Each array holds the observed count, and then the count under each draw."""

    true_positives: Array
    false_positives: Array

    @property
    def proposed(self) -> Array:
        return self.true_positives + self.false_positives


def counts_of_one(truth: str, answer: Answer, labels: Counts) -> list[int]:
    """Return what one PR adds to the true and the false positives of each row in turn."""
    return [*_action_counts(truth, answer), labels.true_positives, labels.false_positives]


@cache
def _action_counts(truth: str, answer: Answer) -> list[int]:
    tally = {(action, answer): 1 for action in ACTIONS if action == truth}
    return [count for score in score_actions(tally).values() for count in (score.true_positive, score.false_positive)]


def counts_by_row(totals: Array) -> dict[Row, DrawnCounts]:
    """Name the columns of sums of `counts_of_one`."""
    return {row: DrawnCounts(totals[:, 2 * index], totals[:, 2 * index + 1]) for index, row in enumerate(ROWS)}


def _precision_shift(old: DrawnCounts, new: DrawnCounts) -> Array:
    """Return the change in precision, weighted by how well it is known.

    Without the weight, a baseline that was right on its only two closes would set a standard of 100%. A side that
    never proposes the action gives a weight of 0.
    """
    old_precision = old.true_positives / np.maximum(old.proposed, 1)
    new_precision = new.true_positives / np.maximum(new.proposed, 1)
    weight = np.sqrt(old.proposed * new.proposed / np.maximum(old.proposed + new.proposed, 1))
    shift: Array = (new_precision - old_precision) * weight
    return shift


def _row_shifts(row: Row, old: DrawnCounts, new: DrawnCounts, positives: int) -> dict[Metric, Array]:
    if not positives:
        return {}
    old_f1 = f1(old.true_positives, old.false_positives, positives)
    new_f1 = f1(new.true_positives, new.false_positives, positives)
    return {
        Metric(row, "precision"): _precision_shift(old, new),
        Metric(row, "recall"): (new.true_positives - old.true_positives) / positives,
        Metric(row, "f1"): new_f1 - old_f1,
    }


def _group(pairing: Pairing) -> dict[_Group, int]:
    answers = [(old.truth, old.answer, new.answer, fate_of(old)) for old, new in pairing.compared]
    if labels := pairing.labels:
        sides = zip(answers, labels["old"], labels["new"], strict=True)
        groups = Counter(_Group(*answer, old.counts(), new.counts()) for answer, old, new in sides)
    else:
        groups = Counter({_Group(*answer): count for answer, count in Counter(answers).items()})
    groups.update(_Group("", old.answer, new.answer, fate_of(old)) for old, new in pairing.unresolved)
    return dict(sorted(groups.items()))


def _columns(group: _Group, answer: Answer, labels: Counts) -> list[int]:
    """The closes that were right and wrong in the end follow the rows' counts."""
    closes = answer == "close" and group.fate != "unknown"
    was_closed = group.fate == "closed"
    return [*counts_of_one(group.truth, answer, labels), closes and was_closed, closes and not was_closed]


def _shifts(pairing: Pairing, draws: int) -> tuple[dict[Metric, Array], Array] | None:
    """Return each metric's observed shift, followed by its shift under each draw, and the same for closes by fate.

    Return None where no answer changed.
    """
    groups = _group(pairing)
    old_rows = np.array([_columns(group, group.old, group.old_labels) for group in groups])
    new_rows = np.array([_columns(group, group.new, group.new_labels) for group in groups])
    if np.array_equal(old_rows, new_rows):
        return None
    old_totals, new_totals = swap_at_random(old_rows, new_rows, list(groups.values()), draws)
    old_counts, new_counts = counts_by_row(old_totals), counts_by_row(new_totals)

    shifts: dict[Metric, Array] = {}
    for row in filter(pairing.rubric.covers, ROWS):
        shifts |= _row_shifts(row, old_counts[row], new_counts[row], pairing.counts["old"][row].positives)
    in_score = [shifts[metric] for row in pairing.rows_in_score if (metric := Metric(row, "f1")) in shifts]
    shifts[SCORE] = np.mean(in_score, axis=0) if in_score else np.zeros(draws + 1)
    return shifts, _precision_shift(*(DrawnCounts(totals[:, -2], totals[:, -1]) for totals in (old_totals, new_totals)))


def _own_label_shifts(pairing: Pairing, draws: int) -> dict[Metric, Array]:
    def columns(counts: OwnCounts) -> list[int]:
        return [counts.kept_given, -counts.unwanted_given]

    pairs = zip(pairing.own_labels["old"], pairing.own_labels["new"], strict=True)
    groups = Counter(sorted((old, new) for old, new in pairs if old != new))
    if not groups:
        return {}
    old_rows, new_rows = np.array([columns(old) for old, _ in groups]), np.array([columns(new) for _, new in groups])
    old_totals, new_totals = swap_at_random(old_rows, new_rows, list(groups.values()), draws)
    return dict(zip((KEPT, AVOIDED), (new_totals - old_totals).T, strict=True))


def _find_gains(shifts: Mapping[Metric, Array], alpha: float) -> set[Metric]:
    """Test the score first. The others get what is left of the level, or all of it if the score's rise stands."""
    score_alpha = _SCORE_SHARE_OF_ALPHA * alpha
    gains = rises_beyond_noise({SCORE: shifts[SCORE]}, score_alpha)
    others = {metric: shift for metric, shift in shifts.items() if metric != SCORE}
    return gains | rises_beyond_noise(others, alpha if gains else alpha - score_alpha)


def confirm_movements(pairing: Pairing, alpha: float = ALPHA) -> Movements:
    """Return what fell and what rose beyond noise, each direction at `alpha` across everything that is tested."""
    draws = draws_for(alpha)
    no_shift = np.zeros(draws + 1)
    shifts, closes_by_fate = _shifts(pairing, draws) or ({SCORE: no_shift}, no_shift)
    shifts |= _own_label_shifts(pairing, draws)
    falls: dict[Metric | str, Array] = {_CLOSES_BY_FATE: -closes_by_fate}
    fallen = rises_beyond_noise(falls | {metric: -shift for metric, shift in shifts.items()}, alpha)
    return Movements(
        {metric for metric in shifts if metric in fallen}, _find_gains(shifts, alpha), _CLOSES_BY_FATE in fallen
    )


def score_fell(pairing: Pairing, alpha: float) -> bool:
    """Test the score alone."""
    found = _shifts(pairing, draws_for(alpha))
    return found is not None and bool(rises_beyond_noise({SCORE: -found[0][SCORE]}, alpha))
