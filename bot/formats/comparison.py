"""What comparing two scores, two reports or two results gives."""

from typing import Final, Literal, NamedTuple, cast, get_args

from msgspec import field

from bot.formats.base import Action, Format
from bot.formats.result import LabelReport, Report

Axis = Literal["precision", "recall", "coverage"]
# A row of the comparison: an action, or all the labels that the agent gave.
Row = Literal[Action, "labels"]
Automated = Literal["automated_closes", "automated_labels"]
Subject = Literal[Row, "score", Automated]
# The jobs that the agent does. Without a scope, it is judged on all of them.
Scope = list[Row] | None
Movement = Literal["improved", "regressed", "unchanged"]
Verdict = Literal[Movement, "not_comparable", "no_baseline", "not_evaluated"]
Assessment = Literal["worse", "trade", "overfit", "better", "no_real_change"]
FailOn = Literal["confirmed", "any", "never"]
# How automated acts can fail the gate.
Breach = Literal["wrong_more_often", "below_standard", "below_promise", "no_evidence"]
# What can fail the check: something that got worse, or the reason why nothing was compared.
Fault = Literal[Subject, "not_comparable", "no_baseline", "not_evaluated", "stopped_early", "error"]

LABELS: Final = "labels"
ROWS: Final[tuple[Row, ...]] = get_args(Row)
# The subjects and the measures that `[gate]` can name.
SUBJECTS: Final[tuple[Subject, ...]] = (*ROWS, "score")
MEASURES: Final = (*get_args(Axis), "f1")
AUTOMATED: Final[tuple[Automated, ...]] = get_args(Automated)


class Metric(NamedTuple):
    """The name of a figure in the gate's table. That of a single label has its repository and its identity."""

    subject: Subject
    measure: str
    repo: str = ""
    label: str = ""

    @property
    def name(self) -> str:
        """The metric as `paretobot.toml` and the JSON spell it."""
        name = "score" if self.subject == "score" else f"{self.subject}.{self.measure}"
        return f"{name}[{self.repo}:{self.label}]" if self.label else name

    @classmethod
    def parse(cls, name: str) -> "Metric":
        """Read a metric's name, and raise ValueError if there is no such metric."""
        subject, _, measure = name.partition(".")
        metric = cls(cast(Subject, subject), measure or "f1")
        is_known = metric.subject in SUBJECTS and metric.measure in MEASURES and name != "labels.coverage"
        if not is_known or metric.name != name:
            raise ValueError(
                f"{name[:60]!r} is not a figure of the gate; write score, labels.f1, or an action and one of "
                f"{', '.join(MEASURES)}, as in close.precision"
            )
        return metric


SCORE: Final = Metric("score", "f1")
NET_BENEFIT: Final = Metric("close", "net_benefit")
BY_FATE: Final = Metric("close", "precision_by_fate")
RIGHT_MINUS_HARMFUL: Final = "right_minus_harmful"
KEPT: Final = Metric(LABELS, "kept")
AVOIDED: Final = Metric(LABELS, "avoided")
OWN_METRICS: Final = (KEPT, AVOIDED)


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


class LabelComparison(Format):
    """The verdict on all labels together, and both sides' scores."""

    verdict: Movement
    regressed_axes: list[Axis]
    improved_axes: list[Axis]
    baseline: LabelReport
    candidate: LabelReport


class BenchmarkChange(Format):
    """How the candidate's settled PRs differ from the baseline's, and the verdict on those in common."""

    added: int
    removed: int
    relabelled: int
    common: int
    common_verdict: Movement


class Scores(Format, omit_defaults=False):
    baseline: float | None = None
    candidate: float | None = None


class TestedFigure(Format, omit_defaults=False):
    """A row of the gate's table. A higher value is better. `beyondNoise` is null unless it moved beyond noise."""

    name: str
    baseline: float | None
    candidate: float | None
    beyond_noise: Literal["fell", "rose"] | None


class FallenLabel(Format):
    """A label that fell beyond noise in one repository, where maintainers put it on `prs` PRs."""

    repo: str
    name: str
    prs: int
    f1: Scores


class Part(Format):
    """Some of a benchmark's PRs, and the share of them that each side got right."""

    prs: int
    accuracy: Scores


class HeldOut(Format):
    """`isOverfit` is true when the visible PRs gained, and by more than the held-out ones, both beyond noise."""

    visible: Part
    held_out: Part
    is_overfit: bool


class Newcomers(Format):
    """The candidate's accuracy on the PRs that the baseline had, and on the new ones. `isWorse` is beyond noise."""

    old_prs: int
    old_accuracy: float
    new_prs: int
    new_accuracy: float
    is_worse: bool


class Repository(Format):
    """The score in one repository. `fell` is true when it fell beyond noise."""

    repo: str
    prs: int
    score: Scores
    fell: bool
    is_held_out: bool


class MergedPrsClosed(Format):
    """How many PRs each side would close that were merged in the end, and of how many PRs, unresolved ones included."""

    baseline: int
    candidate: int
    prs: int


class Proposed(Format):
    """On how many PRs one side made a kind of proposal, and how often the PR's fate shows it right or harmful."""

    prs: int
    right: int
    harmful: int


class Harm(Format):
    """Closes, merges or labels that do more harm than the baseline's, beyond noise."""

    row: Row
    baseline: Proposed
    candidate: Proposed


class BrokenFloor(Format):
    metric: str
    floor: float
    value: float


class ActCounts(Format):
    """One side's automated acts. People's decisions show `wrong` of them to be wrong, and say nothing of `unknown`.

    `precision` is `right` over `judged`, which count only the PRs that are a fair sample.
    """

    acts: int
    wrong: int
    unknown: int
    judged: int
    right: int
    precision: float | None


class Unattended(Format, kw_only=True):
    """One kind of automated act, on each side under its own `[automate]`. Any of the `breaches` fails the gate.

    `promise` is each table's `precision`, or None where it does not automate these acts.
    """

    kind: Automated
    promise: Scores
    baseline: ActCounts
    candidate: ActCounts
    breaches: list[Breach]
    newly_wrong: list[str]
    newly_wrong_held_out: int


class LostReadiness(Format):
    """At this goal, `readiness` says yes to the baseline and no to the candidate, or to these `labels` of it."""

    action: Row
    goal: float
    labels: list[str]


class Comparison(Format, omit_defaults=False):
    """The verdict and the assessment. The two reports cover the PRs that were compared."""

    schema_version: Literal[1]
    verdict: Verdict
    assessment: Assessment | None = None
    passes: bool | None = None
    scope: Scope = None
    score: Scores = field(default_factory=Scores)
    confirmed: bool = False
    confirmed_losses: list[Row] = []
    confirmed_gains: list[Row] = []
    regressed_actions: list[Row] = []
    improved_actions: list[Row] = []
    per_action: dict[Action, ScoreComparison] = {}
    labels: LabelComparison | None = None
    table: list[TestedFigure] = []
    confirmed_loss_axes: dict[Row, list[str]] = {}
    confirmed_gain_axes: dict[Row, list[str]] = {}
    collapsed_actions: list[Row] = []
    fallen_labels: list[FallenLabel] = []
    harms: list[Harm] = []
    standing_losses: list[str] = []
    outweighed_losses: list[str] = []
    broken_floors: list[BrokenFloor] = []
    unattended: list[Unattended] = []
    lost_readiness: list[LostReadiness] = []
    failed_calls: int = 0
    merged_prs_closed: MergedPrsClosed | None = None
    held_out: HeldOut | None = None
    held_out_losses: list[str] = []
    repositories: list[Repository] = []
    newcomers: Newcomers | None = None
    benchmark_change: BenchmarkChange | None = None
    cause: str | None = None
    changed_answers: int | None = None
    baseline: Report | None = None
    candidate: Report | None = None
