"""Prices each call, and holds a run under its cost cap."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Final

from bot.agents.base import CallFailed
from bot.agents.meter import Meter, Tokens, charge, metering
from bot.errors import AgentError, InputError
from bot.formats.base import CONFIG_FILE
from bot.formats.price import Price

HOW_TO_GIVE_A_PRICE: Final = (
    f'In {CONFIG_FILE}, add a table [prices."AGENT"] with the agent as you name it. Give `input` and `output` in USD '
    "per million tokens of an openai: agent, or `call` in USD per call."
)
# A few costs say little about the rest, so calls that overlap reserve 1 + this / (costs seen) times their estimate.
_EARLY_CAUTION: Final = 10
_ROUNDING: Final = 1e-9


def _cost_of(tokens: Tokens | None, price: Price) -> float | None:
    if tokens is None or price.input is None or price.output is None:
        return price.call
    cached_price = price.input if price.cached_input is None else price.cached_input
    uncached = tokens.input - tokens.cached
    return (uncached * price.input + tokens.cached * cached_price + tokens.output * price.output) / 1e6


class Budget:
    """A call starts only if its estimate fits under the `cap`, beside what is spent and what other calls reserve.

    So the cap is passed only by calls that cost more than was reserved for them. The first call runs alone.
    """

    def __init__(self, price: Price, cap: float | None) -> None:
        self._price, self._cap = price, cap
        self._line = asyncio.Lock()
        self._settled = asyncio.Event()
        self._reserved: list[float] = []
        self._paid = 0.0
        self._priced_calls = 0
        self._unpriced_calls = 0
        self._dearest = 0.0
        self._longest = 1
        self._why_unpriced = ""

    @property
    def _spent(self) -> float:
        """A call that reported nothing, as after a timeout, may still be billed. It counts as the dearest."""
        return self._paid + self._unpriced_calls * self._dearest

    def _estimate(self, length: int) -> float:
        """Expect the dearest call so far, and more in proportion for an input that is longer than any so far."""
        if not self._priced_calls:
            return self._price.call or 0
        if self._dearest == self._price.call:
            return self._dearest
        return self._dearest * max(1, length / self._longest)

    def _has_room(self, estimate: float, cap: float) -> bool:
        if not self._reserved:
            return cap > 0 and self._spent + estimate <= cap + _ROUNDING
        if not self._dearest:  # Free calls say nothing of what a paid one costs, so their number only doubles.
            return len(self._reserved) < self._priced_calls
        caution = 1 + _EARLY_CAUTION / self._priced_calls
        return self._spent + caution * (sum(self._reserved) + estimate) <= cap

    def check_price_is_known(self) -> None:
        if self._cap is not None and self._why_unpriced and not self._priced_calls:
            raise InputError(f"The cost cap needs a price. {HOW_TO_GIVE_A_PRICE} {self._why_unpriced}")

    async def _reserve(self, length: int) -> float:
        async with self._line:
            while self._cap is not None and not self._has_room(self._estimate(length), self._cap):
                if not self._reserved:
                    raise AgentError(
                        f"The run stopped unfinished at {self._spent:,.4f} USD, as the next call could pass the cost "
                        f"cap of {self._cap:g} USD. Raise max-cost, or run again (without --fresh) to go on from the "
                        "answers that were kept."
                    )
                self._settled.clear()
                await self._settled.wait()
            self.check_price_is_known()
            self._reserved.append(self._estimate(length))
            return self._reserved[-1]

    def _settle(self, meter: Meter, length: int, failure: CallFailed | None) -> None:
        has_reply = failure is None or meter.reply is not None or bool(meter.tokens or meter.costs)
        if failure and not has_reply and (failure.status or failure.is_final):  # A refusal is not billed.
            return
        if not meter.costs:
            charge(None, _cost_of(meter.split, self._price))
        if not meter.costs:
            self._unpriced_calls += 1
            if has_reply:
                ending = f", and the call failed: {failure}" if failure else "."
                self._why_unpriced = f"The first reply gave no cost{ending}"
            return
        cost = sum(meter.costs)
        self._paid += cost
        self._priced_calls += 1
        self._dearest, self._longest = max(self._dearest, cost), max(self._longest, length)

    @asynccontextmanager
    async def pay(self, length: int) -> AsyncIterator[None]:
        """Wait for room for one attempt at an input of this length. If it reports no cost, charge it at the price."""
        reserved = await self._reserve(length)
        with metering() as meter:
            try:
                yield
            except CallFailed as failure:
                self._settle(meter, length, failure)
                raise
            else:
                self._settle(meter, length, None)
            finally:
                self._reserved.remove(reserved)
                self._settled.set()
