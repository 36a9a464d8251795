"""Two results, lined up PR by PR."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import chain, compress
from typing import Final, Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.base import Action, Answer
from bot.formats.comparison import AVOIDED, KEPT, LABELS, LabelComparison, Metric, Movement, Row, Scope
from bot.formats.config import WRONG_CLOSE
from bot.formats.result import Answered, Result, Unit
from bot.label_names import label_identities
from bot.scoring.binary import compare_backtest_scores
from bot.scoring.compare.own_labels import (
    OwnCounts,
    OwnSets,
    own_label_sets,
    split_by_own_label,
    sum_own_counts,
    with_own_labels,
)
from bot.scoring.compare.single_labels import SingleLabel, spellings_by_repo, split_by_label
from bot.scoring.labels import LabelSets, are_scored, label_sets, score_labels, spellings, wanted_labels
from bot.scoring.multiclass import Tally
from bot.scoring.net_benefit import Closes, closes_of_one, sum_closes
from bot.scoring.rubric import FlipKind, Rubric
from bot.scoring.score import Counts, actions_that_crash, count_actions, sum_counts

# How many PRs had each (truth, old answer, new answer).
Cells = Mapping[tuple[Action, Answer, Answer], int]
Side = Literal["old", "new"]
Pair = tuple[Unit, Unit]

SIDES: Final[tuple[Side, ...]] = ("old", "new")


class Pairing(Struct, dict=True):
    """`old[i]` and `new[i]` are one settled PR.

    `cells` leaves out the `failed` PRs, whose call failed by chance on either side. The calls that failed on the
    actions in `crashing` stay in, as misses. `with_failures` counts the baseline on all the PRs, which decides the rows
    in the score. `unresolved` holds the other PRs that both sides answered.
    """

    rubric: Rubric
    old: list[Unit]
    new: list[Unit]
    cells: Cells
    with_failures: dict[Row, Counts]
    failed: int
    crashing: dict[Side, list[Action]]
    added: int
    removed: int
    relabelled: int
    unresolved: list[tuple[Answered, Answered]] = []

    @cached_property
    def compared(self) -> list[Pair]:
        """The PRs that `cells` counts."""
        pairs = zip(self.old, self.new, strict=True)
        if not self.failed:
            return list(pairs)
        return [(old, new) for old, new in pairs if (old.truth, old.answer, new.answer) in self.cells]

    @cached_property
    def answered(self) -> list[tuple[Answered, Answered]]:
        """The compared PRs, and then the unresolved ones."""
        return [*self.compared, *self.unresolved]

    @cached_property
    def closes(self) -> dict[Side, list[Closes]]:
        """What each answered PR adds to each side's net benefit. The lists are empty where that is not scored."""
        pairs = self.answered if self.rubric.uses_net_benefit else []
        return {
            "old": [closes_of_one(old, old.answer) for old, _ in pairs],
            "new": [closes_of_one(old, new.answer) for old, new in pairs],
        }

    @cached_property
    def labels(self) -> dict[Side, list[LabelSets]] | None:
        """Each side's labels on the compared PRs, or None where labels are not compared.

        Both sides are marked by the baseline's account of the maintainers' labels, so a candidate whose truth has
        lost them is still held to them.
        """
        rubric = self.rubric
        if not (rubric.knows_labels and rubric.covers(LABELS)):
            return None
        if not (rubric.scores_labels or are_scored(self.old) or are_scored(self.new)):
            return None
        if all(wanted_labels(old) is None for old, _ in self.compared):
            return None
        return {
            "old": label_sets((old for old, _ in self.compared), rubric.unscored_labels),
            "new": label_sets((replace(old, labels=new.labels) for old, new in self.compared), rubric.unscored_labels),
        }

    @cached_property
    def single_labels(self) -> list[SingleLabel]:
        if self.labels is None:
            return []
        pulls = [old for old, _ in self.compared]
        return split_by_label(pulls, list(self.labels.values()), spellings_by_repo([*self.new, *self.old]))

    @cached_property
    def _own_sets(self) -> dict[Side, list[OwnSets]]:
        """A deployed labeller's labels on the compared and then the unresolved PRs, by the baseline's account.

        The lists are empty where no labeller was at work, or where labels are not compared.
        """
        has_labeller = bool(with_own_labels(chain(self.old, (old for old, _ in self.unresolved))))
        pairs = self.answered if has_labeller and self.rubric.knows_labels and self.rubric.covers(LABELS) else []
        before = own_label_sets([old for old, _ in pairs], self.rubric.unscored_labels)
        answered = [replace(old, labels=new.labels) for old, new in pairs] if before else []
        return {"old": before, "new": own_label_sets(answered, self.rubric.unscored_labels)}

    @cached_property
    def own_labels(self) -> dict[Side, list[OwnCounts]]:
        return {which: [sets.counts() for sets in self._own_sets[which]] for which in SIDES}

    @cached_property
    def single_own_labels(self) -> list[SingleLabel]:
        pulls = [old for old, _ in self.answered]
        return split_by_own_label(pulls, list(self._own_sets.values()))

    def own_totals(self, which: Side) -> OwnCounts:
        return sum_own_counts(self.own_labels[which])

    def own_movements(self) -> dict[Metric, Movement]:
        """Return the figures of a deployed labeller's labels that moved at all."""
        old, new = self.own_totals("old"), self.own_totals("new")
        gains = {KEPT: new.kept_given - old.kept_given, AVOIDED: old.unwanted_given - new.unwanted_given}
        return {metric: "improved" if gain > 0 else "regressed" for metric, gain in gains.items() if gain}

    @cached_property
    def counts(self) -> dict[Side, dict[Row, Counts]]:
        """Each side's counts for every row, whether or not the rubric covers it."""
        counts = {which: count_actions(side(self.cells, which)) for which in SIDES}
        for which in SIDES:
            counts[which][LABELS] = (
                sum_counts(sets.counts() for sets in self.labels[which]) if self.labels else Counts()
            )
        return counts

    @cached_property
    def rows_in_score(self) -> list[Row]:
        return self.rubric.rows_in_score(self.counts["old"] | self.with_failures)

    def score(self, which: Side) -> float:
        return self.rubric.score_counts(self.counts[which], sum_closes(self.closes[which]), self.rows_in_score)

    def compare_labels(self) -> LabelComparison | None:
        if self.labels is None:
            return None
        names = spellings([*self.new, *self.old])
        before, after = score_labels(self.labels["old"], names), score_labels(self.labels["new"], names)
        moved = compare_backtest_scores(before.overall, after.overall)
        return LabelComparison(moved.verdict, moved.regressed_axes, moved.improved_axes, before, after)

    def flips(self) -> dict[FlipKind, list[Pair]]:
        """Return the PRs whose answer changed, by the kind of change."""
        flips: dict[FlipKind, list[Pair]] = {"newly_wrong": [], "fixed": [], "changed": []}
        for old, new in zip(self.old, self.new, strict=True):
            if kind := self.rubric.classify_flip(old, new):
                flips[kind].append((old, new))
        return flips

    def part(self, pairs: list[Pair], has_unresolved: Callable[[Answered], bool]) -> "Pairing":
        """Return the pairing of some of the settled PRs, and of the unresolved ones that `has_unresolved` picks."""
        part = _pair_units([old for old, _ in pairs], [new for _, new in pairs], self.rubric)
        part.unresolved = [(old, new) for old, new in self.unresolved if has_unresolved(old)]
        return part


def is_held_out(pair: Pair) -> bool:
    """Either side can hold a PR out, so that a change cannot bring one into view by editing the truth."""
    old, new = pair
    return old.held_out or new.held_out


def side(cells: Cells, which: Side) -> Tally:
    """Return the tally of the baseline or of the candidate, on the PRs that are compared."""
    tally: Counter[tuple[Action, Answer]] = Counter()
    for (truth, old, new), count in cells.items():
        tally[truth, old if which == "old" else new] += count
    return tally


def _line_up(old: list[Unit], new: list[Unit]) -> tuple[list[Unit], list[Unit]]:
    """Keep the PRs that both sides have, in the baseline's order."""
    if old is new or [unit.work_unit_id for unit in old] == [unit.work_unit_id for unit in new]:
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
    old_labels, new_labels = old.evidence.labels, new.evidence.labels
    return (
        old_labels is not None
        and new_labels is not None
        and old_labels != new_labels
        and label_identities(old_labels) != label_identities(new_labels)
    )


def _pair_units(
    baseline: list[Unit], candidate: list[Unit], rubric: Rubric, *, keep_relabelled: bool = False
) -> Pairing:
    old, new = _line_up(baseline, candidate)
    added, removed = len(candidate) - len(new), len(baseline) - len(old)
    relabelled = {unit.work_unit_id for unit in compress(old, map(_truth_differs, old, new))}
    if relabelled and not keep_relabelled:
        old = [unit for unit in old if unit.work_unit_id not in relabelled]
        new = [unit for unit in new if unit.work_unit_id not in relabelled]
    columns = [unit.truth for unit in old], [unit.answer for unit in old], [unit.answer for unit in new]
    counts = Counter(zip(*columns, strict=True))
    crashing = {which: actions_that_crash(side(counts, which)) for which in SIDES}
    cells = {cell: count for cell, count in sorted(counts.items()) if not _failed_by_chance(cell, crashing)}
    return Pairing(
        rubric=rubric,
        old=old,
        new=new,
        cells=cells,
        with_failures=count_actions(side(counts, "old")),
        failed=len(old) - sum(cells.values()),
        crashing=crashing,
        added=added,
        removed=removed,
        relabelled=len(relabelled),
    )


def pair_results(
    baseline: Result,
    candidate: Result,
    scope: Scope = None,
    wrong_close: float = WRONG_CLOSE,
    *,
    keep_relabelled: bool = False,
) -> Pairing:
    """Pair the PRs in common. With `keep_relabelled`, one whose truth differs stays, under its old truth."""
    rubric = Rubric.for_pair(baseline, candidate, scope, wrong_close)
    return pair_under(rubric, baseline, candidate, keep_relabelled=keep_relabelled)


def pair_under(rubric: Rubric, baseline: Result, candidate: Result, *, keep_relabelled: bool = False) -> Pairing:
    """Pair two results as `pair_results` does, under a rubric that is already known."""
    pairing = _pair_units(baseline.units, candidate.units, rubric, keep_relabelled=keep_relabelled)
    earlier = {pull.work_unit_id: pull for pull in baseline.unresolved}
    if not earlier and baseline.report.snapshot_ref == candidate.report.snapshot_ref:  # It answered none of them.
        earlier = {pull.work_unit_id: replace(pull, answer="silent") for pull in candidate.unresolved}
    pairs = [(earlier[new.work_unit_id], new) for new in candidate.unresolved if new.work_unit_id in earlier]
    pairing.unresolved = [(old, new) for old, new in pairs if "failed" not in (old.answer, new.answer)]
    return pairing
