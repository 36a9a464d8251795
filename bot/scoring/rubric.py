"""What counts when an agent's answers are marked: every action, or only the jobs that `scope` names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import LABELS, Row, Scope
from bot.formats.result import Report, Result, Unit
from bot.scoring.labels import label_sets, spellings
from bot.scoring.multiclass import Tally, score_actions, tally_units
from bot.scoring.score import Counts, count_actions, mean_f1, rows_to_judge, sum_counts, without_stray_failures

Grade = Literal["right", "wrong", "unanswered", "failed"]
FlipKind = Literal["newly_wrong", "fixed", "changed"]

# An action, or a label's name, under its row.
_Act = tuple[Row, str]


class Floor(Struct):
    """The agent that gives every PR the same answer. Any agent should beat it."""

    name: str
    units: list[Unit]


class Rubric(Struct, frozen=True):
    """Under a scope, saying nothing is saying no, so an action has one recall and no coverage.

    `unscored_labels` is the benchmark's. `knows_labels` is false where a result's format keeps no answer's labels.
    """

    scope: Scope = None
    unscored_labels: Mapping[str, list[str]] = {}
    knows_labels: bool = True

    @classmethod
    def of(cls, result: Result, scope: Scope) -> "Rubric":
        return cls(scope, result.unscored_labels)

    def covers(self, row: Row) -> bool:
        return self.scope is None or row in self.scope

    @property
    def actions(self) -> list[Action]:
        return [action for action in ACTIONS if self.covers(action)]

    @property
    def scores_labels(self) -> bool:
        """Labels are in the score only where the scope names them."""
        return self.knows_labels and LABELS in (self.scope or ())

    def rows_in_score(self, counts: Mapping[Row, Counts]) -> list[Row]:
        rows: list[Row] = [*self.actions, LABELS] if self.scores_labels else [*self.actions]
        return rows_to_judge({row: counts[row] for row in rows})

    def count_labels(self, units: Sequence[Unit]) -> Counts:
        answered = (unit for unit in units if unit.answer != "failed")
        return sum_counts(sets.counts() for sets in label_sets(answered, self.unscored_labels))

    def score(self, units: Sequence[Unit]) -> float:
        """Return the score of one result on its own."""
        tally = tally_units(units)
        labels: dict[Row, Counts] = {LABELS: self.count_labels(units)} if self.scores_labels else {}
        rows = self.rows_in_score(count_actions(tally) | labels)
        return mean_f1(count_actions(without_stray_failures(tally)) | labels, rows)

    def figures(self, report: Report, tally: Tally) -> Report:
        """Return the report of this tally, with each action's figures as this rubric takes them."""
        return replace(report, per_action=score_actions(tally, silence_is_no=True)) if self.scope else report

    def _acts(self, unit: Unit) -> tuple[set[_Act], set[_Act]]:
        """Return what maintainers did and what the agent proposed, as far as either counts."""
        wanted: set[_Act] = {(action, "") for action in self.actions if action == unit.truth}
        given: set[_Act] = {(action, "") for action in self.actions if action == unit.answer}
        if self.scores_labels:
            (labels,) = label_sets([unit], self.unscored_labels)
            wanted |= {(LABELS, name) for name in labels.wanted}
            given |= {(LABELS, name) for name in labels.given}
        return wanted, given

    def is_right(self, unit: Unit) -> bool:
        if self.scope is None:
            return unit.answer == unit.truth
        wanted, given = self._acts(unit)
        return wanted == given and unit.answer != "failed"

    def grade(self, unit: Unit) -> Grade:
        if unit.answer == "failed":
            return "failed"
        if self.scope is None and unit.answer not in ACTIONS:
            return "unanswered"
        return "right" if self.is_right(unit) else "wrong"

    def classify_flip(self, old: Unit, new: Unit) -> FlipKind | None:
        """Say how a PR's answer changed, or return None if it did not, or if a call failed.

        A PR is newly wrong when it has more mistakes than before. Missing what maintainers did is one mistake, and
        proposing what they did not do is another.
        """
        if (old.answer == new.answer and old.labels == new.labels) or "failed" in (old.answer, new.answer):
            return None
        (wanted, before), (_, after) = self._acts(old), self._acts(new)
        if before == after:
            return None
        if after == wanted:
            return "fixed"
        return "newly_wrong" if len(after ^ wanted) > len(before ^ wanted) else "changed"

    def floor(self, units: list[Unit]) -> Floor:
        """Merge everything, or under a scope take its commonest action and give the commonest label."""
        truths = Counter(unit.truth for unit in units)
        answer: Answer = max(self.actions, key=truths.__getitem__, default="abstain") if self.scope else "merge"
        names = [] if answer == "abstain" else [f"always-{answer}"]
        labels: tuple[str, ...] = ()
        if self.scores_labels:
            uses = Counter(name for sets in label_sets(units, self.unscored_labels) for name in sorted(sets.wanted))
            labels = tuple(spellings(units)[name] for name, _ in uses.most_common(1))
            names.append("the commonest label")
        constant = [replace(unit, answer=answer, labels=labels, call=None) for unit in units]
        return Floor(" with ".join(names), constant)


def suggest_scope(result: Result) -> Scope:
    """Return the jobs of an agent that never proposes most actions, or None for any other agent."""
    answers = {unit.answer for unit in result.units}
    jobs: list[Row] = [action for action in ACTIONS if action in answers]
    if len(jobs) > len(ACTIONS) / 2:
        return None
    if any(unit.labels for unit in result.units):  # Such an agent answers `label` for want of any other action.
        return [*(job for job in jobs if job != "label"), LABELS]
    return jobs or None
