"""The one score that the gate, the leaderboard, the trend and the badge share.

It is the mean F1 of the actions that have enough PRs to be judged, and an unanswered PR counts as a miss.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Final, TypeVar

from bot.formats.base import ACTIONS, Action
from bot.scoring.failures import without_stray_failures
from bot.scoring.multiclass import Tally, score_actions, support

if TYPE_CHECKING:
    from bot.scoring.permutation import Array

# Four PRs that all flip one way do so by chance once in 16 times, which is more often than 5%.
FEWEST_PRS_TO_JUDGE: Final = 5

Count = TypeVar("Count", float, "Array")


def f1(true_positives: Count, false_positives: Count, prs: "float | Count") -> Count:
    """Return F1 for an action that is the truth of `prs` PRs, answered or not. It works on arrays of counts too."""
    return 2 * true_positives / (true_positives + false_positives + prs)


def actions_in_score(tally: Tally) -> list[Action]:
    """Return the actions with enough PRs, or all that occur if none has enough."""
    occurring = [action for action in ACTIONS if support(tally, action)]
    return [action for action in occurring if support(tally, action) >= FEWEST_PRS_TO_JUDGE] or occurring


def mean_f1(tally: Tally, actions: Sequence[Action]) -> float:
    """Return the mean F1 of those of the actions that occur in this tally, or 0 if none does."""
    scores = score_actions(tally)
    values = [
        f1(scores[action].true_positive, scores[action].false_positive, support(tally, action))
        for action in actions
        if support(tally, action)
    ]
    return fmean(values) if values else 0.0


def score_of(tally: Tally) -> float:
    """Return the score of one result on its own."""
    return mean_f1(without_stray_failures(tally), actions_in_score(tally))
