"""`result.json`: one agent's report on one benchmark, with every PR behind it."""

from collections import Counter
from datetime import date, datetime
from typing import Annotated, Final, Literal

from msgspec import Meta

from bot.formats.base import ACTIONS, Action, Format, FormatVersion, Id, Reversal, Sha256
from bot.formats.options import SnapshotOptions
from bot.formats.proposals import Proposal
from bot.formats.snapshot import Role, Size
from bot.formats.truth import AutomaticClose, Fate, Happening, OwnLabels

MAX_BODY_LENGTH: Final = 2000
MAX_SUBJECTS: Final = 5
MAX_PATHS: Final = 50

# The PRs of a partial result: a sample, those that the user named, those that the last try missed, or those that a run
# had asked when it was stopped early.
Choice = Literal["sample", "named", "wrong", "stopped"]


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


class LabelReport(Format):
    """The scores of the labels that an agent gave. In `overall`, each label on each PR is one case."""

    overall: Score
    per_label: dict[str, Score]


class Facts(Format):
    """The task that the agent saw, but for its title and its diff. Format version 1 has only the first three.

    A long body or list of paths is cut. Only then does `bodyLength` or `pathCount` give its size in the task.
    Of the first few commits it keeps the subjects, and of linked issues and similar PRs the titles, by number.
    """

    frozen_on: date
    first_time_author: bool
    labels: list[str]
    author_login: str | None = None
    author_merged_count: int | None = None
    author_closed_count: int | None = None
    body: str | None = None
    paths: list[str] | None = None
    body_length: int | None = None
    path_count: int | None = None
    author_role: Role | None = None
    author_account_age_days: int | None = None
    base_branch: str | None = None
    head_branch: str | None = None
    size: Size | None = None
    commit_subjects: list[str] | None = None
    linked_issues: dict[int, str] | None = None
    similar_pulls: dict[int, str] | None = None
    similar_held_out: int = 0


class Evidence(Format, kw_only=True):
    """The evidence of a PR's entry in `truth.json`. `at` is when it was settled."""

    by: str | None = None
    because: str
    at: str | None = None
    events: tuple[Happening, ...] = ()
    labels: list[str] | None = None
    unscored_labels: tuple[str, ...] = ()
    fate: Fate | None = None
    fate_at: datetime | None = None
    fate_by: str | None = None
    automatic_close: AutomaticClose | None = None
    own_labels: OwnLabels | None = None


class Answered(Proposal, kw_only=True):
    """One PR: the agent's proposal, the task that it saw, and the evidence of what happened.

    A PR that is held out is scored like the others, but is not shown on its own.
    """

    held_out: bool = False
    title: str = ""
    facts: Facts | None = None
    evidence: Evidence | None = None

    @property
    def fate(self) -> Fate | None:
        return self.evidence.fate if self.evidence else None


class Unit(Answered, kw_only=True):
    """One settled PR, with what maintainers did."""

    truth: Action
    reversal: Reversal | None = None


class Result(Format, kw_only=True):
    """`unresolved` holds those PRs, if they were tasks. `options`, `rulesChecksum` and `unscoredLabels` are copies.

    `partial` says how the PRs were chosen, where the result covers only some of its benchmark.
    """

    schema_version: FormatVersion
    report: Report
    partial: Choice | None = None
    options: SnapshotOptions | None = None
    rules_checksum: str | None = None
    left_out_for_code: int = 0
    labels: LabelReport | None = None
    unscored_labels: dict[str, list[str]] = {}
    unresolved: list[Answered] = []
    units: list[Unit]

    @property
    def is_stopped(self) -> bool:
        return self.partial == "stopped"

    def every_pr(self) -> list[Answered]:
        return [*self.units, *self.unresolved]

    def asked_prs(self) -> list[Answered]:
        """Return the PRs that have an entry, even that of a failed call."""
        return [pull for pull in self.every_pr() if pull.answer != "silent"]

    def served_models(self) -> Counter[str]:
        """Count the answers that each model gave."""
        return Counter(pull.call.model for pull in self.every_pr() if pull.call and pull.call.model)


class Standard(Format):
    """`standard.json`: the answers that commit `sha` gave on the benchmark of the baseline beside it."""

    sha: Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]
    answers: list[Proposal]
