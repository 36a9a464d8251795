"""What an agent's answers cost in all. The call of each PR already holds its repeats and retries."""

from collections.abc import Sequence
from math import fsum
from typing import Final

from msgspec import Struct

from bot.formats.base import Answer
from bot.formats.proposals import Proposal

_NO_REPLY: Final = ("silent", "failed")

_LEAST_SHARE_REPORTED: Final = 0.9


class Total(Struct):
    """`amount` is the sum over the `reported_prs`. The `asked_prs` are those, and any other that got a reply."""

    amount: float
    reported_prs: int
    asked_prs: int

    @property
    def is_partial(self) -> bool:
        return self.reported_prs < self.asked_prs

    @property
    def is_representative(self) -> bool:
        """Whether so many of the PRs have a figure that their mean can stand for all."""
        return self.reported_prs > 0 and self.reported_prs >= _LEAST_SHARE_REPORTED * self.asked_prs


class Bill(Struct):
    tokens: Total
    cost: Total


def _total(figures: Sequence[tuple[Answer, float | None]], replies: int) -> Total:
    """Sum the figures that were reported. Each comes with its PR's answer."""
    reported = [(answer, figure) for answer, figure in figures if figure is not None]
    paid_without_reply = sum(answer in _NO_REPLY for answer, _ in reported)
    return Total(fsum(figure for _, figure in reported), len(reported), replies + paid_without_reply)


def bill_of(prs: Sequence[Proposal]) -> Bill:
    """Sum the tokens and the cost in USD. Give it `result.every_pr()`, as unresolved PRs are paid for too."""
    replies = len([pr for pr in prs if pr.answer not in _NO_REPLY])
    calls = [(pr.answer, pr.call) for pr in prs if pr.call]
    return Bill(
        tokens=_total([(answer, call.tokens) for answer, call in calls], replies),
        cost=_total([(answer, call.cost) for answer, call in calls], replies),
    )
