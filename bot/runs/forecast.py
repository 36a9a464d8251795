"""What a full check and a month of checks will cost and take, going by the calls so far."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import Final

from msgspec import Struct

from bot.agents.pace.limit import FEW_CALLS
from bot.agents.prices import HOW_TO_GIVE_A_PRICE
from bot.formats.agent import AgentKind
from bot.formats.price import Price, Rate
from bot.formats.proposals import Proposal
from bot.render.shared.text import counted
from bot.scoring.bill import bill_of
from bot.scoring.order import SAMPLE_SIZE

_VERSIONS_A_MONTH: Final = 25
_WEEKS_A_MONTH: Final = 4
# No sample shows how many calls an agent bears, so one that finds its own pace is also timed at this many.
_MANY_CALLS: Final = 100


def measure_rate(proposals: Sequence[Proposal], repeats: int, price: Price) -> Rate:
    """A proposal's cost is the sum over its repeats and retries, and its seconds are those of one call."""
    calls = [proposal.call for proposal in proposals if proposal.call]
    # A call that failed before it cost anything says nothing of what an answer costs.
    cost = bill_of([one for one in proposals if one.answer != "failed" or (one.call and one.call.cost)]).cost
    seconds = [call.seconds for call in calls if call.seconds is not None]
    per_call = cost.amount / cost.reported_prs / repeats if cost.is_representative else price.call
    return Rate(per_call, fmean(seconds) if seconds else None)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 2 * 3600 else f"{seconds / 3600:,.1f} hours"


class Forecast(Struct, kw_only=True):
    """`tasks` counts the benchmark's, with the unresolved ones."""

    rate: Rate
    kind: AgentKind
    tasks: int
    repeats: int = 1
    jobs: int | None = None
    shards: int = 1

    @property
    def check_cost(self) -> float | None:
        return None if self.rate.cost is None else self.rate.cost * self.tasks * self.repeats

    def _describe(self, runs: Sequence[int]) -> str:
        """`runs` holds the number of tasks that each run asks."""
        calls = sum(runs) * self.repeats
        figures = [counted(calls, "call")]
        if self.rate.cost is not None:
            cost = self.rate.cost * calls
            figures.append("under 0.01 USD" if 0 < cost < 0.01 else f"about {cost:,.2f} USD")
        if (seconds := self.rate.seconds) is not None:
            finds_its_pace = self.jobs is None and self.kind is not AgentKind.SERVICE
            paces = (FEW_CALLS, _MANY_CALLS) if finds_its_pace else (self.jobs or FEW_CALLS,)
            times = []
            for at_once in (pace * self.shards for pace in paces):
                rounds = sum(ceil(tasks * self.repeats / at_once) for tasks in runs)
                times.append(f"{_duration(rounds * seconds)} at {at_once:,} at once")
            figures.append(f"and {', or '.join(times)}{' if the agent bears that' if finds_its_pace else ''}")
        text = f"{', '.join(figures)}."
        if self.rate.cost is None:
            text += f" The price is unknown. {HOW_TO_GIVE_A_PRICE}"
        if self.rate.cost is None or self.rate.seconds is None:
            text += " `paretobot eval --sample 20 --fresh` measures the cost and time of a call."
        return text

    def describe_check(self) -> str:
        return f"A full check: {self._describe([self.tasks])}"

    def describe_month(self) -> str:
        sample = min(SAMPLE_SIZE, self.tasks)
        month = self._describe([self.tasks] * _VERSIONS_A_MONTH + [sample] * _WEEKS_A_MONTH)
        return (
            f"Assume a month of {_VERSIONS_A_MONTH} versions of the agent, each checked once on all {self.tasks:,} "
            f"PRs, and {_WEEKS_A_MONTH} weekly samples of {sample}.\nThat month: {month}"
        )
