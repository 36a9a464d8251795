"""Records replies, and the tokens and the cost that they report, whether or not an answer comes of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final

from msgspec import Struct

from bot.formats.trace import Trace
from bot.masking import mask

_MAX_AMOUNT: Final = 10**9
_MAX_MODEL_LENGTH: Final = 200


class Tokens(Struct):
    """A reply's tokens, by what they cost. The `cached` ones are among the `input`."""

    input: float
    cached: float
    output: float


class Meter(Struct):
    """One figure for each reply that reported it, the last model that a reply named, and the last of the rest."""

    tokens: list[int] = []
    costs: list[float] = []
    model: str = ""
    reply: str | None = None
    trace: Trace | None = None
    split: Tokens | None = None


# Each asyncio task has its own value, and `asyncio.to_thread` hands it on, so calls that overlap are kept apart.
_running: Final[ContextVar[tuple[Meter, ...]]] = ContextVar("meters", default=())


@contextmanager
def metering() -> Iterator[Meter]:
    """Yield a meter for all that is charged within the block, including the blocks nested in it."""
    meter = Meter()
    token = _running.set((*_running.get(), meter))
    try:
        yield meter
    finally:
        _running.reset(token)


def plausible(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value <= _MAX_AMOUNT else None


def charge(tokens: object, cost: object) -> None:
    """Record one reply. A figure that is no plausible number is left out, as it is not worth failing the call for."""
    count, dollars = plausible(tokens), plausible(cost)
    for meter in _running.get():
        if isinstance(count, int):
            meter.tokens.append(count)
        if dollars is not None:
            meter.costs.append(dollars)


def note_split(tokens: Tokens) -> None:
    """Record how a reply's tokens divide, so that they can be priced."""
    for meter in _running.get():
        meter.split = tokens


def note_reply(reply: str | bytes) -> None:
    """Record a reply as it arrived, before it is read."""
    for meter in _running.get():
        meter.reply = reply if isinstance(reply, str) else reply.decode(errors="replace")


def note_trace(trace: Trace) -> None:
    """Record what a replayed agent asked and wrote."""
    for meter in _running.get():
        meter.trace = trace


def note_model(name: object) -> None:
    """Record the model that a reply says it came from. Anything but a plausible name is left out."""
    if isinstance(name, str) and name.isprintable() and 0 < len(name) <= _MAX_MODEL_LENGTH:
        for meter in _running.get():
            meter.model = mask(name)
