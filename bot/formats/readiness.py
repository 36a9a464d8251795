"""What `paretobot readiness` finds: whether an agent's action, or which of its labels, can be automated."""

from datetime import date
from typing import Literal

from bot.formats.base import Action, Format, Id
from bot.formats.truth import Fate

# Why no threshold qualifies.
Obstacle = Literal[
    "input_lacked",
    "prs_left_out",
    "never_proposed",
    "unreadable_confidences",
    "too_few_prs",
    "too_imprecise",
    "fails_held_out",
    "unproven_held_out",
    "not_measurable",
    "refuted",
]
# Why a label is not proven.
LabelObstacle = Literal[
    "input_lacked", "prs_left_out", "not_judged", "too_few_prs", "too_imprecise", "unproven_held_out", "refuted"
]


class Benchmark(Format, omit_defaults=False):
    """What an answer rests on. The days are those of the oldest and the newest task, where the result has them."""

    snapshot_ref: str
    repos: list[str]
    first_day: date | None
    last_day: date | None


class Deployment(Format, omit_defaults=False):
    """Something has acted unattended from the day `start` on, on `automatic` PRs.

    The evidence is then the PRs from `before` that day, those of the `control` group, and acts that people undid.
    `hasControlGroup` is false where the control group was not spared.
    """

    start: date
    automatic: int
    before: int
    control: int
    has_control_group: bool


class Cut(Format, omit_defaults=False):
    """The answers whose confidence is `threshold` or more.

    `automated` counts them all, and `judged` those that are known to be right or wrong. `bound` is the precision that
    they prove.
    """

    threshold: float
    automated: int
    share: float
    judged: int
    right: int
    precision: float
    bound: float


class Mistake(Format, omit_defaults=False):
    """A PR on which the action would have been wrong. `truth` is None for an unresolved PR.

    `closeWasUndone` says that a bot closed it and a person undid that, which makes a close wrong whatever came later.
    """

    work_unit_id: Id
    title: str
    confidence: float | None
    reason: str
    truth: Action | None
    was_reversed: bool
    fate: Fate | None
    close_was_undone: bool = False


class Supply(Format, omit_defaults=False):
    """Where more PRs can come from: widening these `options` of `snapshot`, and waiting this many `months`.

    `months` is None where the result has no dates.
    """

    options: list[str]
    months: int | None


class Closers(Format, omit_defaults=False):
    """Who closed the PRs on which a close was right. Before format version 3, a late closer is `unrecorded`."""

    maintainers: int
    authors: int
    unrecorded: int


class Readiness(Format, omit_defaults=False, kw_only=True):
    """`threshold`, `precision`, `bound` and `perMonth` are None when no threshold qualifies.

    Then `why` says so, and `closest` is the cut that came nearest. `morePrs` is roughly how many more PRs would prove
    it, if `supply` can provide them. `wrong` and `closers` describe the cut that qualified, or else the closest one.
    Mistakes on held-out PRs are only counted. `heldOut` is the same cut on the held-out PRs alone. Where that has too
    few answers, `heldOutNeeded` is roughly how many would do.

    `looksFitted` says that the agent does better on the visible PRs beyond noise. With `heldOutAlone`, the figures,
    the counts and the curve of a yes are those of the held-out PRs. `automate` holds the whole `[automate]` table.

    `control` is the cut on the control group of a `deployment`. With `restsOnEarlierProof`, the figures of a yes are
    those of the PRs from before it. `unknownFate` and `closedAutomatically` count the closes in the cut that cannot
    be judged, because the PR's fate is unknown or a bot had closed it.

    `lacked` counts the PRs whose `body`, or whose `diff`, a replayed agent read although the benchmark lacks it.
    """

    schema_version: Literal[1] = 1
    subject_id: str
    benchmark: Benchmark
    action: Action
    goal: float
    threshold: float | None = None
    precision: float | None = None
    bound: float | None = None
    automated: int = 0
    share: float = 0.0
    per_month: float | None = None
    why: Obstacle | None = None
    closest: Cut | None = None
    more_prs: int | None = None
    supply: Supply | None = None
    prs: int
    unresolved: int
    unknown_fate: int = 0
    has_confidences: bool
    unreadable_confidences: int = 0
    lacked: dict[str, int] = {}
    held_out: Cut | None = None
    held_out_needed: int | None = None
    looks_fitted: bool = False
    held_out_alone: bool = False
    deployment: Deployment | None = None
    control: Cut | None = None
    rests_on_earlier_proof: bool = False
    closed_automatically: int = 0
    closers: Closers | None = None
    wrong: list[Mistake] = []
    wrong_held_out: int = 0
    curve: list[Cut] = []
    automate: str | None = None


class LabelProof(Format, omit_defaults=False, kw_only=True):
    """One label, which the agent gave on `given` PRs. `judged` counts those that show whether it was right.

    `bound` is what its record would prove if it were the only label. `why` is None for a proven label. `moreNeeded` is
    roughly how many more judged PRs would prove it, if any number would. With `heldOutAlone`, the agent does better
    on the visible PRs beyond noise, and the proof and the bound are those of the held-out PRs. With
    `restsOnEarlierProof`, all figures are those of the PRs from before the label was automated. Where only held-out
    PRs are lacking, `heldOutNeeded` is roughly how many would do.
    """

    name: str
    given: int
    judged: int
    right: int
    held_out_judged: int
    held_out_right: int
    held_out_alone: bool
    bound: float
    why: LabelObstacle | None
    more_needed: int | None = None
    held_out_needed: int | None = None
    rests_on_earlier_proof: bool = False


class LabelReadiness(Format, omit_defaults=False, kw_only=True):
    """Every label in `proven` is right at least `goal` of the time, with 95% confidence over all of them together.

    `labels` has every label that the agent gave. `automate` holds the whole `[automate]` table. `lacked` counts the
    PRs whose `body`, or whose `diff`, a replayed agent read although the benchmark lacks it.
    """

    schema_version: Literal[1] = 1
    subject_id: str
    benchmark: Benchmark
    action: Literal["labels"] = "labels"
    goal: float
    prs: int
    unresolved: int
    deployment: Deployment | None
    proven: list[str]
    labels: list[LabelProof]
    lacked: dict[str, int] = {}
    automate: str | None = None
