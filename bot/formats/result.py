"""`result.json`: one agent's report on one benchmark, with every PR behind it."""

from datetime import date
from typing import Literal

from bot.formats.base import ACTIONS, Action, Format, Id, Reversal, Sha256
from bot.formats.proposals import Proposal


class Score(Format):
    """One binary rule's confusion counts. A rate is None when its denominator is 0."""

    rule_id: str
    case_count: int
    true_positive: int
    false_positive: int
    true_negative: int
    false_negative: int
    precision: float | None
    recall: float | None


class Macro(Format):
    precision: float | None
    recall: float | None
    actions_scored: int


class Micro(Format):
    precision: float | None
    recall: float | None
    accuracy: float | None


class Coverage(Format):
    decided: int
    abstained: int
    coverage: float | None
    unresolved_excluded: int
    unscorable_proposals: int


class Report(Format):
    schema_version: Literal[1]
    snapshot_ref: Sha256
    subject_id: Id
    per_action: dict[Action, Score]
    macro: Macro
    micro: Micro
    coverage: Coverage

    def __post_init__(self) -> None:
        missing = [action for action in ACTIONS if action not in self.per_action]
        if missing:
            raise ValueError(f"`perAction` lacks {', '.join(missing)}")


class Facts(Format):
    """What reports slice by, from the PR's task."""

    frozen_on: date
    first_time_author: bool
    labels: list[str]


class Unit(Proposal, kw_only=True):
    """One settled PR: the agent's proposal, and what maintainers did."""

    truth: Action
    reversal: Reversal | None = None
    title: str = ""
    facts: Facts | None = None


class Result(Format):
    schema_version: Literal[1]
    report: Report
    units: list[Unit]
