"""Two results, lined up PR by PR."""

from collections import Counter
from collections.abc import Mapping
from itertools import compress
from operator import attrgetter, ne
from typing import Literal

from msgspec import Struct

from bot.formats.base import Action, Answer
from bot.formats.result import Unit
from bot.scoring.multiclass import Tally

# How many PRs had each (truth, old answer, new answer).
Cells = Mapping[tuple[Action, Answer, Answer], int]

_id, _truth, _answer = attrgetter("work_unit_id"), attrgetter("truth"), attrgetter("answer")


class Pairing(Struct):
    """`old[i]` and `new[i]` are one PR. `cells` leaves out the `failed` PRs, whose call failed on either side."""

    old: list[Unit]
    new: list[Unit]
    cells: Cells
    failed: int
    added: int
    removed: int
    relabelled: int

    def flips(self) -> list[tuple[Unit, Unit]]:
        """The compared PRs whose answer changed."""
        changed = compress(
            zip(self.old, self.new, strict=True), map(ne, map(_answer, self.old), map(_answer, self.new))
        )
        return [(old, new) for old, new in changed if old.answer != "failed" != new.answer]


def side(cells: Cells, which: Literal["old", "new"]) -> Tally:
    tally: Counter[tuple[Action, Answer]] = Counter()
    for (truth, old, new), count in cells.items():
        tally[truth, old if which == "old" else new] += count
    return tally


def pair_units(old: list[Unit], new: list[Unit], *, keep_relabelled: bool = False) -> Pairing:
    """Pair the PRs in common. With `keep_relabelled`, one whose truth differs stays, under its old truth."""
    added = removed = 0
    if list(map(_id, old)) != list(map(_id, new)):
        by_id = {unit.work_unit_id: unit for unit in new}
        common = [unit for unit in old if unit.work_unit_id in by_id]
        added, removed = len(new) - len(common), len(old) - len(common)
        old, new = common, [by_id[unit.work_unit_id] for unit in common]
    relabelled = sum(map(ne, map(_truth, old), map(_truth, new)))
    if relabelled and not keep_relabelled:
        same = [before.truth == after.truth for before, after in zip(old, new, strict=True)]
        old, new = list(compress(old, same)), list(compress(new, same))
    counted = Counter(zip(map(_truth, old), map(_answer, old), map(_answer, new), strict=True))
    cells = {cell: count for cell, count in sorted(counted.items()) if "failed" not in cell}
    return Pairing(old, new, cells, len(old) - sum(cells.values()), added, removed, relabelled)
