"""The one score that the gate, the leaderboard, the trend and the badge share.

It is the mean F1 of the rows that have enough PRs to be judged, and an unanswered PR counts as a miss.
"""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import TYPE_CHECKING, Final, NamedTuple, TypeVar

from bot.formats.base import ACTIONS, Action
from bot.formats.comparison import Row
from bot.scoring.multiclass import Tally, score_actions, support
from bot.scoring.stats.chance import ALPHA, hypergeometric_tail

if TYPE_CHECKING:
    from bot.scoring.stats.permutation import Array

# Four PRs that all flip one way do so by chance once in 16 times, which is more often than 5%.
FEWEST_PRS_TO_JUDGE: Final = 5
# A row that had this many true positives, and has none left, is lost whatever the noise test says.
FEWEST_TO_COLLAPSE: Final = 3

Number = TypeVar("Number", float, "Array")


class Counts(NamedTuple):
    """What a row's figures follow from. `positives` counts the maintainers' own acts, answered or not."""

    true_positives: int = 0
    false_positives: int = 0
    positives: int = 0


def sum_counts(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def count_actions(tally: Tally) -> dict[Row, Counts]:
    return {
        action: Counts(score.true_positive, score.false_positive, support(tally, action))
        for action, score in score_actions(tally).items()
    }


def f1(true_positives: Number, false_positives: Number, positives: "float | Number") -> Number:
    """Return F1 from a row's counts. It works on arrays of counts too."""
    return 2 * true_positives / (true_positives + false_positives + positives)


def rows_to_judge(counts: Mapping[Row, Counts]) -> list[Row]:
    """Return the rows with enough PRs, or all that occur if none has enough."""
    occurring = [row for row in counts if counts[row].positives]
    return [row for row in occurring if counts[row].positives >= FEWEST_PRS_TO_JUDGE] or occurring


def mean_f1(counts: Mapping[Row, Counts], rows: Iterable[Row]) -> float:
    """Return the mean F1 of those of the rows that occur, or 0 if none does."""
    values = [f1(*counts[row]) for row in rows if counts[row].positives]
    return fmean(values) if values else 0.0


def actions_that_crash(tally: Tally) -> list[Action]:
    """Return the actions on whose PRs the failed calls are concentrated. Those calls count as misses."""
    occurring = [action for action in ACTIONS if support(tally, action)]
    failed = {action: tally.get((action, "failed"), 0) for action in occurring}
    crashing = []
    for action in occurring:
        chance = hypergeometric_tail(failed[action], sum(failed.values()), support(tally, action), sum(tally.values()))
        if failed[action] > 1 and chance <= ALPHA / len(occurring):
            crashing.append(action)
    return crashing


def without_stray_failures(tally: Tally) -> Tally:
    """Leave out the PRs whose call failed by chance."""
    crashing = actions_that_crash(tally)
    return {
        (truth, answer): count for (truth, answer), count in tally.items() if answer != "failed" or truth in crashing
    }
