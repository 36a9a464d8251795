"""What counts when an agent's answers are marked: every action, or only the jobs that `scope` names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import LABELS, Row, Scope
from bot.formats.config import WRONG_CLOSE
from bot.formats.result import Answered, Report, Result, Unit
from bot.scoring.labels import label_sets, spellings
from bot.scoring.multiclass import Tally, score_actions, tally_units
from bot.scoring.net_benefit import Closes, count_closes, has_fates, net_benefit
from bot.scoring.replayed import traces_of
from bot.scoring.score import Counts, count_actions, f1, rows_to_judge, sum_counts, without_stray_failures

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

    `unscored_labels` is the benchmark's. `knows_labels` is false where a result's format keeps no answer's labels,
    and `knows_fates` where the benchmark does not record what became of its PRs. `wrong_close` is the gate's setting.
    """

    scope: Scope = None
    unscored_labels: Mapping[str, list[str]] = {}
    knows_labels: bool = True
    knows_fates: bool = False
    wrong_close: float = WRONG_CLOSE

    @classmethod
    def of(cls, result: Result, scope: Scope, wrong_close: float = WRONG_CLOSE) -> "Rubric":
        """Return the rubric of one result. Without a scope, a replayed agent is marked on the jobs that it does."""
        return cls(
            scope or default_scope([result]),
            result.unscored_labels,
            knows_fates=has_fates(result.every_pr()),
            wrong_close=wrong_close,
        )

    @classmethod
    def for_pair(cls, baseline: Result, candidate: Result, scope: Scope, wrong_close: float = WRONG_CLOSE) -> "Rubric":
        """Return the rubric of a comparison. Both sides are marked by the baseline's account of the PRs."""
        scope = scope or default_scope([baseline, candidate])
        rubric = cls(scope, knows_fates=has_fates(baseline.every_pr()), wrong_close=wrong_close)
        return rubric.with_labels_of(baseline, candidate)

    def with_labels_of(self, baseline: Result, candidate: Result) -> "Rubric":
        """Return this rubric, with what these two results record about labels."""
        return replace(self, unscored_labels=baseline.unscored_labels, knows_labels=candidate.schema_version > 1)

    @property
    def uses_net_benefit(self) -> bool:
        """An agent that closes but never merges acts rather than guesses, so net benefit replaces its F1 of `close`."""
        return self.knows_fates and self.covers("close") and not self.covers("merge")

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
        judged = rows_to_judge({row: counts[row] for row in rows})
        # Wrong closes must cost even where maintainers closed nothing.
        return ["close"] if self.uses_net_benefit and not judged else judged

    def count_labels(self, units: Sequence[Unit]) -> Counts:
        answered = (unit for unit in units if unit.answer != "failed")
        return sum_counts(sets.counts() for sets in label_sets(answered, self.unscored_labels))

    def score_counts(self, counts: Mapping[Row, Counts], closes: Closes, rows: Sequence[Row]) -> float:
        """Return the mean of the rows' values, or 0 if none has one. A row's value is its F1, or its net benefit."""
        values: dict[Row, float] = {row: f1(*counts[row]) for row in rows if counts[row].positives}
        if self.uses_net_benefit and "close" in rows:
            values["close"] = net_benefit(*closes, self.wrong_close)
        return fmean(values.values()) if values else 0.0

    def score(self, pulls: Sequence[Answered]) -> float:
        """Return the score of one result on its own. Pass its unresolved PRs too, as wrong closes fall on those."""
        units = [pull for pull in pulls if isinstance(pull, Unit)]
        tally = tally_units(units)
        labels: dict[Row, Counts] = {LABELS: self.count_labels(units)} if self.scores_labels else {}
        rows = self.rows_in_score(count_actions(tally) | labels)
        closes = count_closes(counted_prs(pulls)) if self.uses_net_benefit else Closes()
        return self.score_counts(count_actions(without_stray_failures(tally)) | labels, closes, rows)

    def figures(self, report: Report, tally: Tally) -> Report:
        """Return the report of this tally, with each action's figures as this rubric takes them."""
        return replace(report, per_action=score_actions(tally, silence_is_no=True)) if self.scope else report

    def _acts(self, unit: Unit) -> tuple[set[_Act], set[_Act]]:
        """Return what maintainers did and what the agent proposed, as far as either counts."""
        wanted: set[_Act] = {(unit.truth, "")} if self.covers(unit.truth) else set()
        given: set[_Act] = {(unit.answer, "")} if unit.answer in ACTIONS and self.covers(unit.answer) else set()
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
        """Merge everything, or under a scope take its commonest action and give the commonest label.

        Where the score uses net benefit, the floor never closes.
        """
        truths = Counter(unit.truth for unit in units)
        actions = [action for action in self.actions if action != "close" or not self.uses_net_benefit]
        answer: Answer = max(actions, key=truths.__getitem__, default="abstain") if self.scope else "merge"
        names = ["never close"] if self.uses_net_benefit else []
        if answer != "abstain":
            names.append(f"always-{answer}")
        labels: tuple[str, ...] = ()
        if self.scores_labels:
            uses = Counter(name for sets in label_sets(units, self.unscored_labels) for name in sorted(sets.wanted))
            labels = tuple(spellings(units)[name] for name, _ in uses.most_common(1))
            names.append("the commonest label")
        constant = [replace(unit, answer=answer, labels=labels, call=None) for unit in units]
        return Floor(" with ".join(names), constant)


def counted_prs(pulls: Sequence[Answered]) -> list[Answered]:
    """Leave out the settled PRs whose call failed by chance."""
    kept = without_stray_failures(tally_units([pull for pull in pulls if isinstance(pull, Unit)]))
    return [pull for pull in pulls if not isinstance(pull, Unit) or (pull.truth, pull.answer) in kept]


def _jobs(pulls: Sequence[Answered]) -> list[Row]:
    """Return the actions that these answers propose, and `labels` if they give any."""
    answers = {pull.answer for pull in pulls}
    jobs: list[Row] = [action for action in ACTIONS if action in answers]
    if any(pull.labels for pull in pulls):  # Such an agent answers `label` for want of any other action.
        return [*(job for job in jobs if job != "label"), LABELS]
    return jobs


def default_scope(results: Iterable[Result]) -> Scope:
    """Return the jobs that any of these results does, if one is of a replayed agent.

    Any other agent has no default scope, and nor has one that does no job at all, such as one that only comments.
    """
    pulls = [pull for result in results for pull in result.every_pr()]
    return (_jobs(pulls) or None) if traces_of(pulls) else None


def suggest_scope(result: Result) -> Scope:
    """Return the jobs of an agent that never proposes most actions, unless they are its default scope already."""
    proposed = {unit.answer for unit in result.units}.intersection(ACTIONS)
    if len(proposed) > len(ACTIONS) / 2 or default_scope([result]):
        return None
    return _jobs(result.units) or None
