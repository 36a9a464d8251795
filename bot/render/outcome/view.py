"""The finished values that the comment, the terminal and the page show. docs/comment.md lists them for users.

A `TrustedText` is paretobot's own wording; every plain `str` came from outside.
"""

from typing import Literal

from msgspec import Struct

from bot.render.shared.text import TrustedText


class Cell(Struct):
    """One figure. `was` is the baseline's value and `mark` the direction, and both are empty where nothing moved."""

    value: TrustedText
    was: TrustedText
    mark: TrustedText


class ActionRow(Struct, kw_only=True):
    """One action. `precision`, `recall` and `coverage` read `baseline → candidate`, or one value where nothing moved.

    `name` is what displays call the action. Recall counts an unanswered PR as a miss, as the gate does. The cells hold
    the same figures in parts. The last three are None where every PR of the action was answered: `right_cell` is the
    share of the answered ones that are right, which the Pareto verdict goes by.
    """

    action: TrustedText
    name: TrustedText
    prs: int
    mark: TrustedText
    verdict: TrustedText
    precision: TrustedText
    recall: TrustedText
    coverage: TrustedText
    precision_cell: Cell
    recall_cell: Cell
    found_cell: Cell | None = None
    coverage_cell: Cell | None = None
    right_cell: Cell | None = None


class Closing(Struct):
    """The net benefit of an agent's closes, and the two counts that it weighs against each other."""

    net_benefit: Cell
    right_closes: Cell
    merged_prs_closed: Cell


class LabelLine(Struct):
    """One label, which `prs` PRs should have. `repo` is empty where the benchmark has only one.

    `is_own` marks a deployed labeller's label, and `fell` one that fell beyond noise.
    """

    name: str
    repo: str
    is_own: bool
    fell: bool
    prs: int
    precision_cell: Cell
    recall_cell: Cell


class Labels(Struct):
    """The row for all labels together, which has no coverage, and the single labels that stand under `heading`.

    The falls come first. `unlisted` more labels are only in the report.
    """

    row: ActionRow
    heading: TrustedText
    lines: list[LabelLine]
    unlisted: int


class Figure(Struct):
    name: TrustedText
    value: TrustedText


class ListedPr(Struct):
    """One PR. `old` is empty where there is no baseline."""

    id: str
    name: str
    url: TrustedText
    title: str
    truth: str
    old: str
    new: str
    reason: str


class Group(Struct):
    """Of `count` PRs, `held_out` are never listed, and `prs` is the start of the others.

    The one group that `leads` shows its `first` few unfolded.
    """

    name: TrustedText
    count: int
    prs: list[ListedPr]
    leads: bool = False
    held_out: int = 0
    first: int = 5


class RepositoryLine(Struct):
    name: str
    figures: TrustedText
    fell: bool


class Matrix(Struct):
    """Each row starts with its truth. Truths and answers are spelled as agents give them."""

    columns: list[TrustedText]
    rows: list[list[TrustedText]]


class View(Struct, kw_only=True):
    agent: str
    warnings: list[TrustedText] = []
    icon: TrustedText
    title: TrustedText
    summary: TrustedText
    ruling: TrustedText
    assessment: TrustedText
    passes: bool
    score: TrustedText = TrustedText()
    reasons: list[TrustedText] = []
    is_brief: bool = False
    verdict: TrustedText
    mark: TrustedText
    headline: TrustedText
    cause: list[str] = []
    notes: list[TrustedText] = []
    repositories: list[RepositoryLine] = []
    rows: list[ActionRow] = []
    closing: Closing | None = None
    labels: Labels | None = None
    unresolved: list[TrustedText] = []
    footnotes: list[TrustedText] = []
    totals: list[Figure] = []
    usage: list[Figure] = []
    broken: Group | None = None
    folded: list[Group] = []
    matrix: Matrix | None = None
    details: list[Figure] = []
    head: TrustedText = TrustedText()
    passed_over: list[TrustedText] = []
    report_url: TrustedText = TrustedText()
    reproduce: list[str] = []

    @property
    def tone(self) -> Literal["improved", "regressed", ""]:
        """Whether the title is good news or bad, whatever the gate makes of it."""
        if self.title in ("better", "better labels", "improved"):
            return "improved"
        return "regressed" if self.title in ("worse", "below the standard", "regressed") else ""

    @property
    def table_rows(self) -> list[ActionRow]:
        """The actions' rows, and then that of the labels."""
        return [*self.rows, self.labels.row] if self.labels else self.rows

    @property
    def groups(self) -> list[Group]:
        """Every group of PRs, the leading ones first. Of those, the newly wrong PRs say least, and so are last."""
        groups = [self.broken, *self.folded] if self.broken else self.folded
        return sorted(groups, key=lambda group: (not group.leads, group.leads and group is self.broken))
