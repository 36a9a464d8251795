"""What an agent costs: the price that the user gives, and the rate that was measured."""

from typing import Annotated, Final

from msgspec import Meta, Struct

MAX_USD: Final = 10**6
Usd = Annotated[float, Meta(ge=0, le=MAX_USD)]


class Price(Struct, rename="kebab", forbid_unknown_fields=True):
    """In USD: per million tokens, or else per call. It applies where a reply reports no cost."""

    input: Usd | None = None
    cached_input: Usd | None = None
    output: Usd | None = None
    call: Usd | None = None

    def __post_init__(self) -> None:
        if None in (self.input, self.output) and (self.input, self.cached_input, self.output) != (None, None, None):
            raise ValueError("a price for tokens needs both `input` and `output`")


class Rate(Struct):
    """The mean cost in USD and the mean seconds of one call, where they are known."""

    cost: Annotated[float, Meta(ge=0)] | None = None
    seconds: Annotated[float, Meta(ge=0)] | None = None
