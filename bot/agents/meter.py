"""Records replies, and the tokens and the cost that they report, whether or not an answer comes of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final

from msgspec import Struct

from bot.formats.proposals import plausible, plausible_model
from bot.formats.trace import Trace


class Meter(Struct):
    """One figure for each reply that reported it, and the last reply and trace.

    `models` has the tokens of each model that a reply named. `unpriced` says why replies have no cost.
    """

    tokens: list[int] = []
    costs: list[float] = []
    models: dict[str, int] = {}
    unpriced: set[str] = set()
    reply: str | None = None
    trace: Trace | None = None

    @property
    def model(self) -> str:
        """The model that did most of the work, as an agent may give small jobs to another."""
        return max(reversed(self.models), key=self.models.__getitem__, default="")


# Each asyncio task has its own value, and `asyncio.to_thread` hands it on, so calls that overlap are kept apart.
_running: Final[ContextVar[tuple[Meter, ...]]] = ContextVar("meters", default=())


@contextmanager
def metering(meter: Meter | None = None, *, is_alone: bool = False) -> Iterator[Meter]:
    """Yield a meter for all that is charged within the block, including the blocks nested in it.

    With `is_alone`, the meters of the blocks around this one see none of that.
    """
    meter = meter or Meter()
    token = _running.set((meter,) if is_alone else (*_running.get(), meter))
    try:
        yield meter
    finally:
        _running.reset(token)


def charge(tokens: object, cost: object) -> None:
    """Record one reply. A figure that is no plausible number is left out, as it is not worth failing the call for."""
    count, dollars = plausible(tokens), plausible(cost)
    for meter in _running.get():
        if isinstance(count, int):
            meter.tokens.append(count)
        if dollars is not None:
            meter.costs.append(dollars)


def note_unpriced(cause: str) -> None:
    """Record why a model's reply has no cost."""
    for meter in _running.get():
        meter.unpriced.add(cause)


def note_reply(reply: str | bytes) -> None:
    """Record a reply as it arrived, before it is read."""
    for meter in _running.get():
        meter.reply = reply if isinstance(reply, str) else reply.decode(errors="replace")


def note_trace(trace: Trace) -> None:
    """Record what a replayed agent asked and wrote."""
    for meter in _running.get():
        meter.trace = trace


def note_model(name: object, tokens: int = 0) -> None:
    """Record the model that a reply of this many tokens says it came from."""
    if model := plausible_model(name):
        for meter in _running.get():
            meter.models[model] = meter.models.get(model, 0) + tokens
