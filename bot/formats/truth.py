"""`truth.json`: what maintainers did, and the evidence for it. An agent is never given it."""

from datetime import datetime
from typing import Final, Literal

from msgspec import UNSET, UnsetType

from bot.formats.base import Action, Format, FormatVersion, Id, Reversal, Sha256
from bot.formats.options import SnapshotOptions

# What had become of a PR when the history was captured. It is unknown where a close was nobody's judgement.
Fate = Literal["merged", "open", "closed", "unknown"]

# The `because` of a truth that the user set by hand.
OVERRIDDEN: Final = "overridden in paretobot.toml"


class Happening(Format):
    """One event that bears on a PR's truth. `what` is in words, and can quote a label or a comment."""

    at: datetime
    by: str | None
    what: str


class AutomaticClose(Format):
    """A close by a bot or the user's own agent, on nobody's command. It is `undone` if people reopened or merged."""

    at: datetime
    undone: bool = False


class OwnLabels(Format):
    """The labels that the user's own agent put on in the window.

    A person took off the `removed` ones. The `kept` ones stood while maintainers handled the PR.
    """

    kept: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    unreviewed: tuple[str, ...] = ()

    def given(self) -> tuple[str, ...]:
        return (*self.kept, *self.removed, *self.unreviewed)


class Entry(Format, tag_field="outcome", kw_only=True):
    """The evidence that both kinds of entry have. Format version 1 has none of it.

    `by` is the account that decided, and `because` the rule in words. `events` holds what else bears on the truth, and
    `labels` what people other than the author put on in the window. `unscoredLabels` were on the task already, or were
    put on by a bot alone. `fateBy` closed a PR whose fate is `closed`. A field that is unset is not written.
    """

    by: str | UnsetType | None = UNSET
    because: str = ""
    events: tuple[Happening, ...] = ()
    labels: list[str] | None = None
    unscored_labels: tuple[str, ...] = ()
    fate: Fate | None = None
    fate_at: datetime | None = None
    fate_by: str | None = None
    automatic_close: AutomaticClose | None = None
    own_labels: OwnLabels | None = None
    held_out: bool = False


class Settled(Entry, tag="settled"):
    work_unit_id: Id
    action: Action
    settled_at: str | None = None
    reversal: Reversal | UnsetType | None = UNSET


class Unresolved(Entry, tag="unresolved"):
    work_unit_id: Id
    why: str = ""


class TruthCoverage(Format):
    work_units: int
    scoreable: int
    unresolved: int
    unresolved_rate: float | None


class Truth(Format, kw_only=True):
    """`frozenAt` is the earliest PR's instant, and `horizonEnd` the end of the latest PR's window.

    `options` says how the benchmark was made, and `rulesChecksum` under which rules of `paretobot.toml`.
    `unscoredLabels` holds, for each repository, the labels that are ignored or that only bots put on.
    `leftOutForCode` counts the PRs that are missing because their code could not be recovered.
    """

    schema_version: FormatVersion
    snapshot_ref: Sha256
    horizon_days: int | None = None
    frozen_at: str | None = None
    horizon_end: str | None = None
    coverage: TruthCoverage | None = None
    options: SnapshotOptions | None = None
    rules_checksum: str | None = None
    left_out_for_code: int = 0
    unscored_labels: dict[str, list[str]] = {}
    truths: list[Settled | Unresolved]
