"""A row for each action, in which each figure that moved carries its own mark, and a line for each repository."""

from typing import Final

from bot.formats.base import ACTIONS, Action
from bot.formats.comparison import LABELS, Metric, Repository, Scores
from bot.formats.result import Report, Result
from bot.render.outcome.view import ActionRow, Cell, Closing, RepositoryLine
from bot.render.shared.text import TrustedText, counted, describe_score, display_name, name_rows, one_line, percent
from bot.scoring.binary import rate, shift
from bot.scoring.compare.outcome import Compared
from bot.scoring.multiclass import Tally, action_coverage, support
from bot.scoring.net_benefit import Closes, count_closes, net_benefit
from bot.scoring.rubric import Rubric
from bot.scoring.score import FEWEST_PRS_TO_JUDGE

VERDICT_MARKS: Final = {"improved": "▲", "regressed": "▼", "unchanged": "="}
_MOST_DIGITS: Final = 6
_NO_AVERAGE: Final = (
    "The whole score is not an average of the repositories' scores: it pools their PRs, "
    "and can count an action that is too rare to count in one of them."
)


def arrow(texts: list[str]) -> TrustedText:
    """Write `old → new`, or one value where the two read the same."""
    return TrustedText(" → ".join(dict.fromkeys(texts)))


def _as_percentages(values: list[float | None]) -> list[str]:
    """Use as many digits as it takes to tell two different values apart. Only a score can be negative."""
    for digits in range(1, _MOST_DIGITS + 1):
        texts = [describe_score(value) if value and value < 0 else percent(value, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def rates(values: list[float | None]) -> TrustedText:
    return arrow(_as_percentages(values))


def score_rates(score: Scores, *, is_compared: bool) -> TrustedText:
    return rates([score.baseline, score.candidate] if is_compared else [score.candidate])


def describe_result(result: Result, rubric: Rubric) -> str:
    """Write the score of one result, with the counts behind it if it is below never closing."""
    return describe_score(rubric.score(result.every_pr()), count_closes(result.every_pr()))


def make_cell(values: list[float | None], mark: str) -> Cell:
    """Make the cell of a rate from its value on each side."""
    texts = _as_percentages(values)
    was = texts[0] if texts[0] != texts[-1] else ""
    return Cell(TrustedText(texts[-1]), TrustedText(was), TrustedText(mark))


def rate_cell(compared: Compared | None, metric: Metric | None, values: list[float | None]) -> Cell:
    """Make the cell of a rate, marked by the very values that it shows. `metric` is None if it is not tested."""
    moved = shift(values[0], values[-1])
    is_confirmed = compared is not None and metric in (compared.losses if moved < 0 else compared.gains)
    mark = "" if moved == 0 else "▼" if moved < 0 else "▲"
    return make_cell(values, mark * 2 if is_confirmed else mark)


def _coverage_cell(compared: Compared | None, action: Action, values: list[float | None]) -> Cell:
    """A rise that brought no more right answers gets no mark."""
    cell = rate_cell(None, None, values)
    moved = compared.comparison.per_action[action] if compared else None
    return cell if moved and "coverage" in (*moved.improved_axes, *moved.regressed_axes) else make_cell(values, "")


def _found_cell(found: list[int], prs: int, mark: str) -> Cell:
    was = f"{found[0]:,}" if found[0] != found[-1] else ""
    return Cell(TrustedText(f"{found[-1]:,} of {prs:,}"), TrustedText(was), TrustedText(mark))


def _row(compared: Compared | None, action: Action, reports: list[Report], prs: int) -> ActionRow:
    scores = [report.per_action[action] for report in reports]
    precisions = [score.precision for score in scores]
    found = [score.true_positive for score in scores]
    recalls = [rate(count, prs) for count in found]
    recall_cell = rate_cell(compared, Metric(action, "recall"), recalls)
    coverages = [action_coverage(score, prs) for score in scores]
    is_short = any(coverage is not None and coverage < 1 for coverage in coverages)
    verdict = compared.comparison.per_action[action].verdict if compared else ""
    return ActionRow(
        action=TrustedText(action),
        name=display_name(action),
        prs=prs,
        mark=TrustedText(VERDICT_MARKS.get(verdict, "")),
        verdict=TrustedText(verdict),
        precision=rates(precisions),
        recall=rates(recalls),
        coverage=rates(coverages),
        precision_cell=rate_cell(compared, Metric(action, "precision"), precisions),
        recall_cell=recall_cell,
        found_cell=_found_cell(found, prs, recall_cell.mark) if is_short else None,
        coverage_cell=_coverage_cell(compared, action, coverages) if is_short else None,
        right_cell=rate_cell(None, None, [score.recall for score in scores]) if is_short else None,
    )


def closing_cells(sides: list[Closes], wrong_close: float) -> Closing:
    """Make the cells of net benefit from each side's counts. The counts have no mark, as more is not always better."""

    before, after = sides[0].wrong, sides[-1].wrong
    return Closing(
        net_benefit=rate_cell(None, None, [net_benefit(*closes, wrong_close) for closes in sides]),
        right_closes=_found_cell([closes.right for closes in sides], sides[-1].closable, ""),
        merged_prs_closed=Cell(
            TrustedText(f"{after:,}"), TrustedText(f"{before:,}" if before != after else ""), TrustedText()
        ),
    )


def action_rows(compared: Compared | None, reports: list[Report], tally: Tally, rubric: Rubric) -> list[ActionRow]:
    """Return a row for each action that occurs, as a truth or as an answer on either side."""
    rows = []
    for action in rubric.actions:
        prs = support(tally, action)
        if prs or any(report.per_action[action].false_positive for report in reports):
            rows.append(_row(compared, action, reports, prs))
    return rows


def footnotes(rows: list[ActionRow], whole_benchmark: Tally, rubric: Rubric) -> list[TrustedText]:
    notes = []
    cells = [cell for row in rows for cell in (row.precision_cell, row.recall_cell)]
    if any(cell.mark for cell in cells):
        notes.append("A double mark is beyond noise.")
    if any(row.coverage_cell for row in rows):
        notes.append("Recall counts an unanswered PR as a miss.")
    absent: list[str] = [action for action in rubric.actions if not support(whole_benchmark, action)]
    rare: list[str] = [
        action for action in rubric.actions if 0 < support(whole_benchmark, action) < FEWEST_PRS_TO_JUDGE
    ]
    if absent:
        notes.append(f"Never occurs here: {name_rows(absent)}.")
    if rare and len(absent) + len(rare) < len(rubric.scope or ACTIONS):
        notes.append(f"Too few PRs to enter the score: {name_rows(rare)}.")
    if any(row.action == "label" for row in rows):
        notes.append(f"“{display_name('label')}” is the action `label`: labelled, with no decision within the horizon.")
    if any(row.name == display_name(LABELS) for row in rows):
        aside = "" if rubric.scores_labels else " It is not in the score."
        notes.append(f"“{display_name(LABELS)}” is about which labels were given, with any action.{aside}")
    if rubric.scope:
        notes.append(f"The scope is {name_rows(rubric.scope)}, and saying nothing counts as a no.")
    return [TrustedText(note) for note in notes]


def repository_line(one: Repository, *, is_compared: bool) -> RepositoryLine:
    text = f"score {score_rates(one.score, is_compared=is_compared)} on {counted(one.prs, 'PR')}"
    if one.is_held_out:
        text += ", all held out"
    if one.fell:
        text += "; fell beyond noise"
    return RepositoryLine(one_line(one.repo), TrustedText(text), one.fell)


def _is_outside(whole: float | None, parts: list[float | None]) -> bool:
    """Compare the scores as they are shown, to a tenth of a percent."""
    shown = [round(part, 3) for part in parts if part is not None]
    return whole is not None and bool(shown) and not min(shown) <= round(whole, 3) <= max(shown)


def explain_whole_score(whole: Scores, repositories: list[Repository]) -> list[TrustedText]:
    """Return a footnote if the whole score is below every repository's, or above."""
    was_outside = _is_outside(whole.baseline, [one.score.baseline for one in repositories])
    is_outside = _is_outside(whole.candidate, [one.score.candidate for one in repositories])
    return [TrustedText(_NO_AVERAGE)] if was_outside or is_outside else []
