"""What came of scoring one agent on one commit. The gate decides on this, and every display is made from it."""

from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from bot.formats.base import repos_of
from bot.formats.comparison import Automated, Comparison, Metric, Newcomers, Scope, Verdict
from bot.formats.config import WRONG_CLOSE
from bot.formats.result import Report, Result
from bot.scoring.automation.acts import WrongActs
from bot.scoring.compare.pairing import SIDES, Pairing, Side, side
from bot.scoring.compare.single_labels import SingleLabel
from bot.scoring.multiclass import tally_units
from bot.scoring.rubric import Rubric
from bot.scoring.visibility import hidden_ids

if TYPE_CHECKING:  # The table needs NumPy, which commands that compare nothing should not wait for.
    from bot.scoring.compare.table import Table


class NoBaseline(Struct):
    """Why there is nothing to compare with: no baseline was found, or the one that was found is unreadable."""

    cause: str
    is_unreadable: bool = False


class AgainstStandard(Struct):
    """The candidate's comparison with the standard, which commit `sha` set."""

    sha: str
    outcome: "Compared"


class Compared(Struct, dict=True):
    """A result was compared with its baseline, on the PRs that the two have in common.

    `losses` and `gains` name the figures of the `table` that fell and that rose beyond noise. For a change that is
    overfit, `held_out_losses` names those that fell on the held-out PRs alone. `wrong_acts` holds the newly wrong
    automated acts, held-out ones included.
    """

    comparison: Comparison
    candidate: Result
    pairing: Pairing
    table: "Table"
    losses: list[Metric]
    gains: list[Metric]
    baseline: Result
    held_out_losses: list[Metric] = []
    standard: AgainstStandard | None = None
    wrong_acts: dict[Automated, list[WrongActs]] = {}

    @cached_property
    def has_several_repos(self) -> bool:
        return _has_several_repos(self.candidate)

    @property
    def unsafe(self) -> list[Automated]:
        """The kinds of automated act that fail the gate."""
        return [one.kind for one in self.comparison.unattended if one.breaches]

    @property
    def fallen_labels(self) -> list[SingleLabel]:
        """The labels that fell beyond noise, the worst first."""
        fallen = [label for label in self.pairing.single_labels if label.metric in self.losses]
        return sorted(fallen, key=lambda label: -len(label.broken))

    def value(self, metric: Metric, which: Side) -> float | None:
        """Return a figure's value on one side, or None if it has none."""
        return self.table[metric].values[which] if metric in self.table else None

    def has_lowered(self, metric: Metric) -> bool:
        """Say whether the change lowered a figure at all, even within noise."""
        return metric in self.table and self.table[metric].is_lower

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict

    @property
    def newcomers(self) -> Newcomers | None:
        """The PRs that a partial try lacks are not new to the agent."""
        return None if is_partial(self) else self.comparison.newcomers


class Uncompared(Struct):
    """A result needed a baseline and got none. A fork's result is None here, as none of its numbers can be checked."""

    baseline: NoBaseline
    candidate: Result | None
    scope: Scope = None
    is_stopped: bool = False
    wrong_close: float = WRONG_CLOSE

    @property
    def verdict(self) -> Literal["not_comparable", "no_baseline"]:
        return "not_comparable" if self.baseline.is_unreadable else "no_baseline"


class Scored(Struct):
    """A result stands on its own, because nobody asked for a comparison or because it is itself a new baseline."""

    candidate: Result
    is_baseline: bool = False
    scope: Scope = None
    wrong_close: float = WRONG_CLOSE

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


def _results(outcome: Outcome) -> list[Result]:
    if isinstance(outcome, Compared):
        return [outcome.baseline, outcome.candidate]
    result = result_of(outcome)
    return [result] if result else []


def is_partial(outcome: Outcome) -> bool:
    """Say whether a result in the outcome covers only some of its benchmark."""
    return any(result.partial for result in _results(outcome))


def is_stopped(outcome: Outcome) -> bool:
    """Say whether the candidate's run was stopped early."""
    if isinstance(outcome, Uncompared):
        return outcome.is_stopped
    return isinstance(outcome, Compared | Scored) and outcome.candidate.is_stopped


def shares_benchmark(outcome: Outcome) -> bool:
    """Say whether there is a baseline, and it was scored on the candidate's tasks."""
    return (
        isinstance(outcome, Compared) and outcome.baseline.report.snapshot_ref == outcome.candidate.report.snapshot_ref
    )


def hidden_in(outcome: Outcome, *, reveal: bool = False) -> set[str]:
    """Return the ids of the PRs that no display of the outcome may show."""
    return hidden_ids(chain.from_iterable(result.every_pr() for result in _results(outcome)), reveal=reveal)


def _has_several_repos(result: Result | None) -> bool:
    return result is not None and len(repos_of([unit.work_unit_id for unit in result.units])) > 1


def has_several_repos(outcome: Outcome) -> bool:
    """A comparison remembers the answer, as its displays ask many times."""
    return outcome.has_several_repos if isinstance(outcome, Compared) else _has_several_repos(result_of(outcome))


def rubric_of(outcome: Outcome) -> Rubric:
    if isinstance(outcome, Compared):
        return outcome.pairing.rubric
    if isinstance(outcome, Scored | Uncompared) and outcome.candidate:
        return Rubric.of(outcome.candidate, outcome.scope, outcome.wrong_close)
    return Rubric()


def reports_of(outcome: Outcome) -> list[Report]:
    """Return each side's figures on the PRs that count, the candidate's last, as the outcome's rubric takes them."""
    rubric, result = rubric_of(outcome), result_of(outcome)
    if isinstance(outcome, Compared):
        reports = zip((outcome.comparison.baseline, outcome.comparison.candidate), SIDES, strict=True)
        return [rubric.figures(report, side(outcome.pairing.cells, which)) for report, which in reports if report]
    return [rubric.figures(result.report, tally_units(result.units))] if result else []


def result_of(outcome: Outcome) -> Result | None:
    """Return the result whose figures may be shown, if the outcome has one."""
    return outcome.candidate if isinstance(outcome, Compared | Uncompared | Scored) else None
