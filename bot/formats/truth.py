"""`truth.json`: what maintainers did. An agent is never given it."""

from typing import Literal

from bot.formats.base import Action, Format, Id, Reversal, Sha256


class Settled(Format, tag_field="outcome", tag="settled", omit_defaults=False):
    work_unit_id: Id
    action: Action
    settled_at: str | None = None
    reversal: Reversal | None = None


class Unresolved(Format, tag_field="outcome", tag="unresolved"):
    work_unit_id: Id
    why: str = ""


class TruthCoverage(Format):
    work_units: int
    scoreable: int
    unresolved: int
    unresolved_rate: float | None


class Truth(Format, kw_only=True):
    """`frozenAt` is the earliest PR's instant, and `horizonEnd` the end of the latest PR's window."""

    schema_version: Literal[1]
    snapshot_ref: Sha256
    horizon_days: int | None = None
    frozen_at: str | None = None
    horizon_end: str | None = None
    coverage: TruthCoverage | None = None
    truths: list[Settled | Unresolved]
