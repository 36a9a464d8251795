"""What came of scoring one agent on one commit. The gate decides on this, and every display is made from it."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from bot.formats.comparison import Comparison, Metric, Verdict
from bot.formats.result import Result
from bot.scoring.multiclass import Tally, tally_units
from bot.scoring.pairing import Pairing


class NoBaseline(Struct):
    """Why there is nothing to compare with: no baseline was found, or the one that was found is unreadable."""

    cause: str
    is_unreadable: bool = False


class Compared(Struct):
    """A result was compared with its baseline, on the PRs that the two have in common.

    `losses` and `gains` hold what fell and what rose beyond noise. For a change that is overfit, `held_out_losses`
    holds what fell beyond noise on the held-out PRs alone.
    """

    comparison: Comparison
    candidate: Result
    pairing: Pairing
    losses: list[Metric]
    gains: list[Metric]
    baseline: Result
    held_out_losses: list[Metric] = []

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict


class Uncompared(Struct):
    """A result needed a baseline and got none. A fork's result is None here, as none of its numbers can be checked."""

    baseline: NoBaseline
    candidate: Result | None

    @property
    def verdict(self) -> Literal["not_comparable", "no_baseline"]:
        return "not_comparable" if self.baseline.is_unreadable else "no_baseline"


class Scored(Struct, dict=True):
    """A result stands on its own, because nobody asked for a comparison or because it is itself a new baseline."""

    candidate: Result
    is_baseline: bool = False

    @cached_property
    def tally(self) -> Tally:
        return tally_units(self.candidate.units)

    @property
    def verdict(self) -> Literal["no_baseline"]:
        return "no_baseline"


class Failed(Struct):
    """Scoring ended in an error."""

    cause: str

    @property
    def verdict(self) -> Literal["error"]:
        return "error"


class NotEvaluated(Struct):
    """The agent could not answer, in a run that gets no secrets."""

    cause: str

    @property
    def verdict(self) -> Literal["not_evaluated"]:
        return "not_evaluated"


class Pending(Struct):
    """The commit has no result yet."""

    @property
    def verdict(self) -> Literal["pending"]:
        return "pending"


Outcome = Compared | Uncompared | Scored | Failed | NotEvaluated | Pending


def is_partial(outcome: Outcome) -> bool:
    """Say whether a result in the outcome covers only some of its benchmark."""
    result = result_of(outcome)
    if isinstance(outcome, Compared) and outcome.baseline.partial:
        return True
    return result is not None and result.partial is not None


def result_of(outcome: Outcome) -> Result | None:
    """Return the result whose figures may be shown, if the outcome has one."""
    return outcome.candidate if isinstance(outcome, Compared | Uncompared | Scored) else None
