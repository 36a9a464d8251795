"""Keeps the account of what a run spends, and holds it under the run's cost cap."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Final

from bot.agents.base import CallFailed
from bot.agents.meter import Meter, charge, metering, note_model, note_unpriced
from bot.agents.prices import HOW_TO_GIVE_A_PRICE, Prices
from bot.agents.usage import Usage
from bot.errors import AgentError, InputError
from bot.formats.price import Price

# A few costs say little about the rest, so calls that overlap need room for 1 + this / (costs seen) times as much.
_EARLY_CAUTION: Final = 10
_ROUNDING: Final = 1e-9


class CapReached(AgentError):
    """The run may send no further request to a model."""

    def __init__(self, cap: float) -> None:
        super().__init__(
            f"The run stopped unfinished, as the next request could pass the cost cap of {cap:g} USD. "
            "Raise max-cost, or run again (without --fresh) to go on from the answers that were kept."
        )


class Budget:
    """Each reply is entered in the account as it arrives, and no request is sent once the account is at the `cap`.

    So only the requests under way can pass the cap. A call that is stopped halfway is money lost, so a call also waits
    to start until it is expected to fit beside those under way. The first call runs alone.
    """

    def __init__(self, prices: Prices, cap: float | None) -> None:
        self._prices, self._cap = prices, cap
        self._account = Meter()
        self._paid, self._costs_added = 0.0, 0
        self._line, self._settled = asyncio.Lock(), asyncio.Event()
        self._lengths_under_way: list[int] = []
        self._most_at_once = 0
        self._priced_calls = self._unpriced_calls = 0
        self._dearest_call, self._longest = 0.0, 1
        self._why_unpriced = ""
        self._probe_costs: list[float] = []
        self.probes = 0

    @property
    def _spent(self) -> float:
        """A call that reported nothing, as after a timeout, may still be billed. It counts as the dearest."""
        new_costs = self._account.costs[self._costs_added :]
        self._paid += sum(new_costs)
        self._costs_added += len(new_costs)
        return self._paid + self._unpriced_calls * self._dearest_call

    def _estimate(self, length: int) -> float:
        """Expect the dearest call so far, and more in proportion for an input that is longer than any so far."""
        per_call = self._prices.of_agent.call
        if not self._priced_calls or self._dearest_call == per_call:
            return per_call or 0
        return self._dearest_call * max(1, length / self._longest)

    def _has_room(self, length: int, cap: float) -> bool:
        others = self._lengths_under_way
        if not others:
            return self._spent + self._estimate(length) <= cap + _ROUNDING
        if not self._dearest_call:  # Free calls say nothing of what a paid one costs, so their number only doubles.
            return len(others) < self._priced_calls
        caution = 1 + _EARLY_CAUTION / self._priced_calls
        return self._spent + caution * sum(map(self._estimate, [*others, length])) <= cap

    def _name_unpriced_models(self) -> str:
        return " ".join(sorted(self._account.unpriced))

    def check_price_is_known(self) -> None:
        if self._cap is None:
            return
        if cause := self._name_unpriced_models() or ("" if self._dearest_call else self._why_unpriced):
            raise InputError(f"The cost cap needs a price. {HOW_TO_GIVE_A_PRICE} {cause}")

    def check_request(self) -> None:
        """Raise unless a request may be sent to a model now."""
        self.check_price_is_known()
        if self._cap is not None and self._spent >= self._cap - _ROUNDING:
            raise CapReached(self._cap)

    def charge_reply(self, usage: Usage) -> None:
        """Enter a model's reply in the account, and in the meters of the call that asked for it."""
        cost = self._prices.cost_of(usage)
        charge(usage.total_tokens, cost)
        note_model(usage.served_model, usage.total_tokens or 0)
        if cost is None and self._prices.of_agent.call is None:
            model = f"the model {usage.model!r}" if usage.model else "an unnamed model"
            note_unpriced(f"No price is known for {model}." if usage.tokens else f"A reply of {model} gave no usage.")

    def charge_free_call(self) -> None:
        """Record that a call is known to have used nothing that is paid for, unless the user priced each call."""
        charge(None, self._prices.of_agent.call or 0)

    def _settle(self, meter: Meter, length: int, failure: CallFailed | None) -> None:
        has_reply = failure is None or meter.reply is not None or bool(meter.tokens or meter.costs)
        if failure and not has_reply and (failure.status or failure.is_final):  # A refusal is not billed.
            return
        if not meter.costs:
            charge(None, self._prices.of_agent.call)
        if meter.costs:
            self._priced_calls += 1
            self._dearest_call, self._longest = max(self._dearest_call, sum(meter.costs)), max(self._longest, length)
            return
        self._unpriced_calls += 1
        if has_reply:
            self._why_unpriced = f"A reply gave no cost{f', and the call failed: {failure}' if failure else '.'}"

    async def _wait_for_room(self, length: int) -> None:
        async with self._line:
            while self._cap is not None and not self._has_room(length, self._cap):
                if not self._lengths_under_way:
                    raise CapReached(self._cap)
                self._settled.clear()
                await self._settled.wait()
            self.check_request()

    @asynccontextmanager
    async def pay(self, length: int) -> AsyncIterator[None]:
        """Wait for room for one attempt at an input of this length. If it reports no cost, charge it at the price."""
        await self._wait_for_room(length)
        self._lengths_under_way.append(length)
        self._most_at_once = max(self._most_at_once, len(self._lengths_under_way))
        token = _paying.set(self)
        with metering(self._account), metering() as meter:
            try:
                yield
            except CallFailed as failure:
                self._settle(meter, length, failure)
                raise
            else:
                self._settle(meter, length, None)
            finally:
                _paying.reset(token)
                self._lengths_under_way.remove(length)
                self._settled.set()

    @contextmanager
    def pay_for_probe(self) -> Iterator[Meter]:
        """Meter a call that the run makes for its own sake. It is in the account, but in no PR's cost."""
        self.check_request()
        self.probes += 1
        with metering(self._account, is_alone=True), metering() as meter:
            try:
                yield meter
            finally:
                if not meter.costs:
                    charge(None, self._prices.of_agent.call)
                self._probe_costs += meter.costs

    def describe(self) -> Iterator[str]:
        """Say what the run spent, what that leaves out, and by how much the cap can be passed."""
        costs, unpriced = self._account.costs, self._name_unpriced_models()
        if spent := sum(costs):
            probes = f", {sum(self._probe_costs):,.4f} of it on probes" if any(self._probe_costs) else ""
            yield (
                f"This run spent {'at least ' if unpriced else ''}{spent:,.4f} USD{probes}. "
                f"Requests with a known cost: {sum(map(bool, costs)):,}."
            )
        if self._cap is None and unpriced:
            yield f"{unpriced} {HOW_TO_GIVE_A_PRICE}"
        elif self._cap is not None and spent:
            at_once = max(self._most_at_once, min(self.probes, 2))  # Two probes run side by side.
            passed = f" It was passed by {spent - self._cap:,.4f} USD." if spent > self._cap + _ROUNDING else ""
            yield (
                f"Only the requests under way can pass the cap: about {at_once * max(costs):,.4f} USD, with "
                f"{at_once:,} at once and the dearest at {max(costs):,.4f} USD.{passed}"
            )


_paying: Final[ContextVar[Budget]] = ContextVar("budget")


def current_budget() -> Budget:
    """Return the budget that pays for the running call. Outside a run, that is one without a cap."""
    return _paying.get(None) or Budget(Prices(Price()), None)
