"""Two results, lined up PR by PR."""

from collections import Counter
from collections.abc import Mapping
from typing import Final, Literal

from msgspec import Struct

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.result import Answered, Result, Unit
from bot.scoring.failures import actions_that_crash
from bot.scoring.labels import wanted_labels
from bot.scoring.multiclass import Tally
from bot.scoring.score import actions_in_score, mean_f1

# How many PRs had each (truth, old answer, new answer).
Cells = Mapping[tuple[Action, Answer, Answer], int]
Side = Literal["old", "new"]
Pair = tuple[Unit, Unit]
FlipKind = Literal["newly_wrong", "fixed", "changed"]

_SIDES: Final[tuple[Side, ...]] = ("old", "new")


class Pairing(Struct):
    """`old[i]` and `new[i]` are one PR.

    `cells` leaves out the `failed` PRs, whose call failed by chance on either side. The calls that failed on the
    actions in `crashing` stay in, as misses.
    """

    old: list[Unit]
    new: list[Unit]
    cells: Cells
    actions_in_score: list[Action]
    failed: int
    crashing: dict[Side, list[Action]]
    added: int
    removed: int
    relabelled: int

    def score(self, which: Side) -> float:
        return mean_f1(side(self.cells, which), self.actions_in_score)

    def compared(self) -> list[Pair]:
        """Return the PRs that `cells` counts."""
        pairs = zip(self.old, self.new, strict=True)
        return [(old, new) for old, new in pairs if (old.truth, old.answer, new.answer) in self.cells]

    def flips(self) -> dict[FlipKind, list[Pair]]:
        """Return the PRs whose answer changed, by the kind of change."""
        flips: dict[FlipKind, list[Pair]] = {"newly_wrong": [], "fixed": [], "changed": []}
        for old, new in zip(self.old, self.new, strict=True):
            if old.answer != new.answer and (kind := classify_flip(old, new)):
                flips[kind].append((old, new))
        return flips


def is_held_out(pair: Pair) -> bool:
    """Either side can hold a PR out, so that a change cannot bring one into view by editing the truth."""
    old, new = pair
    return old.held_out or new.held_out


def classify_flip(old: Unit, new: Unit) -> FlipKind | None:
    """Say how a PR's answer changed, or return None if it did not, or if a call failed.

    A PR is newly wrong when it lost a right answer, or when it had no answer and now has a wrong one.
    """
    had_answer, has_answer = old.answer in ACTIONS, new.answer in ACTIONS
    if old.answer == new.answer or "failed" in (old.answer, new.answer) or not (had_answer or has_answer):
        return None
    if new.answer == new.truth:
        return "fixed"
    if old.answer == old.truth or not had_answer:
        return "newly_wrong"
    return "changed"


def side(cells: Cells, which: Side) -> Tally:
    """Return the tally of the baseline or of the candidate, on the PRs that are compared."""
    tally: Counter[tuple[Action, Answer]] = Counter()
    for (truth, old, new), count in cells.items():
        tally[truth, old if which == "old" else new] += count
    return tally


def _line_up(old: list[Unit], new: list[Unit]) -> tuple[list[Unit], list[Unit]]:
    """Keep the PRs that both sides have, in the baseline's order."""
    if [unit.work_unit_id for unit in old] == [unit.work_unit_id for unit in new]:
        return old, new
    new_by_id = {unit.work_unit_id: unit for unit in new}
    common = [unit for unit in old if unit.work_unit_id in new_by_id]
    return common, [new_by_id[unit.work_unit_id] for unit in common]


def _failed_by_chance(cell: tuple[Action, Answer, Answer], crashing: dict[Side, list[Action]]) -> bool:
    truth, old, new = cell
    return (old == "failed" and truth not in crashing["old"]) or (new == "failed" and truth not in crashing["new"])


def _truth_differs(old: Unit, new: Unit) -> bool:
    """The maintainers' labels are part of the truth where both sides record them."""
    if old.truth != new.truth:
        return True
    if old.evidence is None or new.evidence is None:
        return False
    old_labels, new_labels = wanted_labels(old), wanted_labels(new)
    return old_labels is not None and new_labels is not None and set(old_labels) != set(new_labels)


def pair_units(baseline: list[Unit], candidate: list[Unit], *, keep_relabelled: bool = False) -> Pairing:
    """Pair the PRs in common. With `keep_relabelled`, one whose truth differs stays, under its old truth."""
    old, new = _line_up(baseline, candidate)
    added, removed = len(candidate) - len(new), len(baseline) - len(old)
    relabelled = {before.work_unit_id for before, after in zip(old, new, strict=True) if _truth_differs(before, after)}
    if relabelled and not keep_relabelled:
        old = [unit for unit in old if unit.work_unit_id not in relabelled]
        new = [unit for unit in new if unit.work_unit_id not in relabelled]
    counts = Counter((before.truth, before.answer, after.answer) for before, after in zip(old, new, strict=True))
    crashing = {which: actions_that_crash(side(counts, which)) for which in _SIDES}
    cells = {cell: count for cell, count in sorted(counts.items()) if not _failed_by_chance(cell, crashing)}
    return Pairing(
        old=old,
        new=new,
        cells=cells,
        actions_in_score=actions_in_score(side(counts, "old")),
        failed=len(old) - sum(cells.values()),
        crashing=crashing,
        added=added,
        removed=removed,
        relabelled=len(relabelled),
    )


def pair_some(pairs: list[Pair]) -> Pairing:
    """Return the pairing of a part of a benchmark."""
    return pair_units([old for old, _ in pairs], [new for _, new in pairs])


def pair_unresolved(baseline: Result, candidate: Result) -> list[tuple[Answered, Answered]]:
    """Pair the unresolved PRs that both results kept."""
    new = {pull.work_unit_id: pull for pull in candidate.unresolved}
    return [(old, new[old.work_unit_id]) for old in baseline.unresolved if old.work_unit_id in new]
