"""What comparing two scores, two reports or two results gives."""

from typing import Literal

from bot.formats.base import Action, Format
from bot.formats.result import Report

Axis = Literal["precision", "recall", "coverage"]
Movement = Literal["improved", "regressed", "unchanged"]
Verdict = Literal[Movement, "not_comparable", "no_baseline"]
FailOn = Literal["confirmed", "any", "never"]
# What can fail the check: an action that got worse, or the reason why nothing was compared.
Fault = Literal[Action, "not_comparable", "no_baseline", "not_evaluated", "error"]


class ScoreComparison(Format):
    rule_id: str
    regressed_axes: list[Axis]
    improved_axes: list[Axis]
    verdict: Movement


class ReportComparison(Format):
    subject_id: str
    per_action: dict[Action, ScoreComparison]
    regressed_actions: list[Action]
    improved_actions: list[Action]
    verdict: Movement


class BenchmarkChange(Format):
    """How the candidate's settled PRs differ from the baseline's, and the verdict on those in common."""

    added: int
    removed: int
    relabelled: int
    common: int
    common_verdict: Movement


class Comparison(Format, omit_defaults=False):
    """The product's verdict. The two reports cover the PRs that were compared, so failed calls are in neither."""

    schema_version: Literal[1]
    verdict: Verdict
    confirmed: bool = False
    confirmed_losses: list[Action] = []
    confirmed_gains: list[Action] = []
    regressed_actions: list[Action] = []
    improved_actions: list[Action] = []
    per_action: dict[Action, ScoreComparison] = {}
    confirmed_loss_axes: dict[Action, list[Axis]] = {}
    confirmed_gain_axes: dict[Action, list[Axis]] = {}
    failed_calls: int = 0
    benchmark_change: BenchmarkChange | None = None
    cause: str | None = None
    baseline: Report | None = None
    candidate: Report | None = None
