"""What `paretobot readiness` finds: whether one of an agent's actions can be automated, and from which confidence."""

from typing import Literal

from bot.formats.base import Action, Format, Id
from bot.formats.truth import Fate

# Why no threshold qualifies.
Obstacle = Literal[
    "prs_left_out",
    "never_proposed",
    "unreadable_confidences",
    "too_few_prs",
    "too_imprecise",
    "fails_held_out",
    "unproven_held_out",
]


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
    """A PR on which the action would have been wrong. `truth` is None for an unresolved PR."""

    work_unit_id: Id
    title: str
    confidence: float | None
    reason: str
    truth: Action | None
    was_reversed: bool
    fate: Fate | None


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
    Mistakes on held-out PRs are only counted. `heldOut` is the same cut on the held-out PRs alone.

    `looksFitted` says that the agent does better on the visible PRs beyond noise. With `heldOutAlone`, the precision,
    the bound and the rates of a yes are those of the held-out PRs.
    """

    schema_version: Literal[1] = 1
    subject_id: str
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
    unknown_fate: int
    has_confidences: bool
    unreadable_confidences: int = 0
    held_out: Cut | None = None
    looks_fitted: bool = False
    held_out_alone: bool = False
    closers: Closers | None = None
    wrong: list[Mistake] = []
    wrong_held_out: int = 0
    curve: list[Cut] = []
