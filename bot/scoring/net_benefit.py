"""What an agent's closes are worth, once the good PRs that it would close are paid for.

F1 would reward an agent that closes two good PRs for every three bad ones. Net benefit, which comes from
decision-curve analysis, charges several right closes for each wrong one. Never closing scores 0, closing exactly the
right PRs scores 1, and an agent that does more harm than good scores below 0.
"""

from collections.abc import Iterable
from typing import NamedTuple

from bot.formats.base import Answer
from bot.formats.result import Answered, Unit
from bot.scoring.score import Number


class Closes(NamedTuple):
    """The counts that net benefit follows from.

    `closable` counts the PRs that maintainers closed and that stayed closed, and `right` the agent's closes of those.
    `wrong` counts its closes of PRs that were merged in the end, unresolved ones included. No other close counts.
    """

    right: int = 0
    wrong: int = 0
    closable: int = 0


def has_fates(pulls: Iterable[Answered]) -> bool:
    """Say whether the benchmark records what became of these PRs in the end."""
    return any(pull.fate not in (None, "unknown") for pull in pulls if pull.evidence)


def closes_of_one(pull: Answered, answer: Answer) -> Closes:
    """Return what this answer to one PR adds to the counts. The answer may be another result's."""
    is_closable = isinstance(pull, Unit) and pull.truth == "close" and pull.fate == "closed"
    closes = answer == "close"
    return Closes(int(closes and is_closable), int(closes and pull.fate == "merged"), int(is_closable))


def sum_closes(counts: Iterable[Closes]) -> Closes:
    return Closes(*map(sum, zip(*counts, strict=True)))


def count_closes(pulls: Iterable[Answered]) -> Closes:
    return sum_closes(closes_of_one(pull, pull.answer) for pull in pulls)


def net_benefit(right: Number, wrong: Number, closable: "float | Number", wrong_close: float) -> Number:
    """Return the net benefit, where one wrong close costs `wrong_close` right ones. It works on arrays of counts too.

    Where no PR was closable it divides by 1, so that wrong closes still cost.
    """
    return (right - wrong_close * wrong) / (closable + (closable == 0))
