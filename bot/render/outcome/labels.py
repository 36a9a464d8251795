"""The row for the labels that an agent chose, and the single labels that are folded under it."""

from typing import Final

from bot.formats.comparison import LABELS, Axis, LabelComparison, Metric
from bot.formats.result import LabelReport, Result, Score
from bot.render.outcome.rows import VERDICT_MARKS, make_cell, mark_movement, rates
from bot.render.outcome.view import ActionRow, Cell, LabelLine, Labels
from bot.render.shared.text import TrustedText, display_name, one_line
from bot.scoring.compare.outcome import Compared
from bot.scoring.compare.own_labels import count_own_labels, sum_own_counts
from bot.scoring.compare.pairing import SIDES
from bot.scoring.labels import are_scored, label_sets, score_labels, spellings
from bot.scoring.rubric import Rubric

_MOST_LISTED: Final = 10
_LONGEST_NAME: Final = 50


def _wanted(score: Score) -> int:
    """Count the PRs that maintainers put the label on."""
    return score.true_positive + score.false_negative


def _total_cell(compared: Compared | None, axis: Axis, values: list[float | None]) -> Cell:
    moved = compared.comparison.labels if compared else None
    if moved is None:
        return make_cell(values, "")
    has_risen, has_fallen = axis in moved.improved_axes, axis in moved.regressed_axes
    return make_cell(values, mark_movement(compared, Metric(LABELS, axis), has_risen, has_fallen, is_tested=True))


def _row(compared: Compared | None, verdict: str, reports: list[LabelReport], prs: int) -> ActionRow:
    precisions = [report.overall.precision for report in reports]
    recalls = [report.overall.recall for report in reports]
    return ActionRow(
        action=display_name(LABELS),
        name=display_name(LABELS),
        prs=prs,
        mark=TrustedText(VERDICT_MARKS.get(verdict, "")),
        verdict=TrustedText(verdict),
        precision=rates(precisions),
        recall=rates(recalls),
        coverage=TrustedText(),
        precision_cell=_total_cell(compared, "precision", precisions),
        recall_cell=_total_cell(compared, "recall", recalls),
    )


def _line(name: str, reports: list[LabelReport]) -> LabelLine:
    """A report lacks a label that was neither wanted nor given on its side."""
    scores = [report.per_label.get(name) for report in reports]
    return LabelLine(
        name=one_line(name, _LONGEST_NAME),
        prs=max(_wanted(score) for score in scores if score),
        precision_cell=make_cell([score.precision if score else None for score in scores], ""),
        recall_cell=make_cell([score.recall if score else None for score in scores], ""),
    )


def _right_and_wrong(report: LabelReport, name: str) -> tuple[int, int]:
    score = report.per_label.get(name)
    return (score.true_positive, score.false_positive) if score else (0, 0)


def _most_moved(moved: LabelComparison) -> list[str]:
    """Order the labels that moved by how much their counts of right and of wrong uses changed."""
    distances = {}
    for name in sorted({*moved.baseline.per_label, *moved.candidate.per_label}):
        old_right, old_wrong = _right_and_wrong(moved.baseline, name)
        new_right, new_wrong = _right_and_wrong(moved.candidate, name)
        distances[name] = abs(new_right - old_right) + abs(new_wrong - old_wrong)
    return sorted((name for name in distances if distances[name]), key=lambda name: -distances[name])


def _most_used(report: LabelReport) -> list[str]:
    uses = {name: _wanted(score) + score.false_positive for name, score in report.per_label.items()}
    return sorted(uses, key=lambda name: -uses[name])


def _labels(row: ActionRow, heading: str, names: list[str], reports: list[LabelReport]) -> Labels:
    listed = names[:_MOST_LISTED]
    count = f"{len(listed)} of {len(names):,}" if len(listed) < len(names) else f"{len(names)}"
    return Labels(row, TrustedText(f"{heading}: {count}"), [_line(name, reports) for name in listed])


def compared_labels(compared: Compared) -> Labels | None:
    moved = compared.comparison.labels
    if moved is None:
        return None
    sets = (compared.pairing.labels or {}).get("old", [])
    reports = [moved.baseline, moved.candidate]
    row = _row(compared, moved.verdict, reports, sum(bool(pull.wanted) for pull in sets))
    return _labels(row, "Labels that moved most", _most_moved(moved), reports)


def lone_labels(result: Result, rubric: Rubric) -> Labels | None:
    if not (rubric.scores_labels or (rubric.covers(LABELS) and are_scored(result.units))):
        return None
    sets = label_sets((unit for unit in result.units if unit.answer != "failed"), result.unscored_labels)
    report = score_labels(sets, spellings(result.units))
    row = _row(None, "", [report], sum(bool(pull.wanted) for pull in sets))
    return _labels(row, "Labels used most", _most_used(report), [report])


def describe_own_labels(compared: Compared | None, result: Result, rubric: Rubric) -> list[TrustedText]:
    """Return the footnote on a deployed labeller's labels, for an agent that gives any of them."""
    if compared:
        sides = [compared.pairing.own_totals(which) for which in SIDES]
    else:
        answered = [pull for pull in result.every_pr() if pull.answer != "failed" and rubric.covers(LABELS)]
        sides = [sum_own_counts(count_own_labels(answered, result.unscored_labels))]
    if not any(side.kept_given or side.unwanted_given for side in sides):
        return []
    kept = " → ".join(f"{side.kept_given:,}" for side in sides)
    unwanted = " → ".join(f"{side.unwanted_given:,}" for side in sides)
    return [
        TrustedText(
            f"Your deployed labeller's labels count apart from people's. Kept by maintainers: the agent gives {kept} "
            f"of {sides[0].kept:,}. Unwanted, as they were taken off or never put on: it gives {unwanted}."
        )
    ]
