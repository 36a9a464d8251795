"""What an agent's answers cost in all. The call of each PR already holds its repeats and retries."""

from collections.abc import Sequence
from math import fsum

from msgspec import Struct

from bot.formats.proposals import Call, Proposal


class Total(Struct):
    """`amount` is the sum over the `reported_prs`. The `asked_prs` are those, and any other that got a reply."""

    amount: float
    reported_prs: int
    asked_prs: int

    @property
    def is_partial(self) -> bool:
        return self.reported_prs < self.asked_prs


class Bill(Struct):
    tokens: Total
    cost: Total


def _total(figures: Sequence[float | None], prs: Sequence[Proposal]) -> Total:
    reported = [figure for figure in figures if figure is not None]
    unreported = sum(
        figure is None and pr.answer not in ("silent", "failed") for figure, pr in zip(figures, prs, strict=True)
    )
    return Total(fsum(reported), len(reported), len(reported) + unreported)


def bill_of(prs: Sequence[Proposal]) -> Bill:
    """Sum the tokens and the cost in USD. Give it `result.every_pr()`, as unresolved PRs are paid for too."""
    no_call = Call()
    calls = [pr.call or no_call for pr in prs]
    return Bill(_total([call.tokens for call in calls], prs), _total([call.cost for call in calls], prs))
