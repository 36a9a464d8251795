"""What `paretobot readiness` finds: whether one of an agent's actions can be automated, and from which confidence."""

from typing import Literal

from bot.formats.base import Action, Format, Id
from bot.formats.truth import Fate

# Why no threshold qualifies.
Obstacle = Literal["never_proposed", "too_few_prs", "too_imprecise", "fails_held_out"]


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


class Readiness(Format, omit_defaults=False, kw_only=True):
    """`threshold`, `precision`, `bound` and `perMonth` are None when no threshold qualifies.

    Then `why` says so, `closest` is the cut that came nearest, and `morePrs` is roughly how many more PRs would prove
    it. `wrong` lists the mistakes of the cut that qualified, or else of the closest one. Mistakes on
    held-out PRs are only counted. `heldOut` is the same cut on the held-out PRs alone.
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
    prs: int
    unresolved: int
    unknown_fate: int
    has_confidences: bool
    held_out: Cut | None = None
    wrong: list[Mistake] = []
    wrong_held_out: int = 0
    curve: list[Cut] = []
