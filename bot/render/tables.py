"""The figures of a view: the per-action table, the totals, the confusion matrix and the counts."""

from statistics import median
from typing import Final

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.comparison import Comparison
from bot.formats.result import Report, Unit
from bot.render.text import TrustedText, counted, listed, percent
from bot.render.view import Figure, Matrix, Row
from bot.scoring.coverage import action_coverage
from bot.scoring.multiclass import Tally, always_merge, rescore, support

# Four PRs that all flip one way do so by chance once in 16 times, which is more often than 5%.
FEWEST_TESTABLE: Final = 5
ANSWERS: Final[tuple[Answer, ...]] = (*ACTIONS, "abstain", "silent", "failed")
_ROW_MARKS: Final = {"improved": "▲", "regressed": "▼", "unchanged": "="}


def _arrow(texts: list[str]) -> TrustedText:
    return TrustedText(" → ".join(dict.fromkeys(texts)))


def _rates(values: list[float | None]) -> TrustedText:
    """Shows as many digits as it takes to tell two different values apart."""
    digits = next((n for n in range(1, 6) if len({percent(value, n) for value in values}) == len(set(values))), 6)
    return _arrow([percent(value, digits) for value in values])


def _row_verdict(comparison: Comparison | None, action: Action) -> tuple[str, str]:
    if comparison is None:
        return "", ""
    verdict = comparison.per_action[action].verdict
    is_confirmed = action in (comparison.confirmed_losses if verdict == "regressed" else comparison.confirmed_gains)
    return _ROW_MARKS[verdict] * (1 + is_confirmed), verdict


def action_rows(comparison: Comparison | None, reports: list[Report], tally: Tally) -> list[Row]:
    """A row for each action that occurs, as a truth or as an answer on either side."""
    rows = []
    for action in ACTIONS:
        scores, prs = [report.per_action[action] for report in reports], support(tally, action)
        if prs or any(score.false_positive for score in scores):
            mark, verdict = _row_verdict(comparison, action)
            precision = _rates([score.precision for score in scores])
            recall = _rates([score.recall for score in scores])
            coverage = _rates([action_coverage(score, prs) for score in scores])
            rows.append(
                Row(TrustedText(action), prs, TrustedText(mark), TrustedText(verdict), precision, recall, coverage)
            )
    return rows


def footnotes(comparison: Comparison | None, rows: list[Row]) -> list[TrustedText]:
    absent: list[str] = [action for action in ACTIONS if action not in {row.action for row in rows}]
    confirmed = {*comparison.confirmed_losses, *comparison.confirmed_gains} if comparison else set()
    few: list[str] = [row.action for row in rows if row.prs < FEWEST_TESTABLE and row.action not in confirmed]
    found = ["A double mark is beyond noise."] if any(len(row.mark) > 1 for row in rows) else []
    if absent:
        found.append(f"Never occurs here: {listed(absent)}.")
    if few and comparison:
        found.append(f"Too few PRs to tell a change from noise: {listed(few)}.")
    if any(row.action == "label" for row in rows):
        found.append("“label” means labelled, with no decision within the horizon.")
    return list(map(TrustedText, found))


def totals(reports: list[Report]) -> list[Figure]:
    scored = _arrow([str(report.macro.actions_scored) for report in reports])
    figures = {
        f"Macro precision ({scored} action{'' if scored == '1' else 's'})": [r.macro.precision for r in reports],
        "Macro recall": [report.macro.recall for report in reports],
        "Accuracy": [report.micro.accuracy for report in reports],
        "Coverage": [report.coverage.coverage for report in reports],
    }
    return [Figure(TrustedText(name), _rates(values)) for name, values in figures.items()]


def _usage(units: list[Unit]) -> dict[str, str]:
    calls = [unit.call for unit in units if unit.call]
    seconds = [call.seconds for call in calls if call.seconds is not None]
    tokens = [call.tokens for call in calls if call.tokens is not None]
    cost = [call.cost for call in calls if call.cost is not None]
    return {
        "Median latency": f"{median(seconds):,.2f} s" if seconds else "n/a",
        "Tokens": f"{sum(tokens):,}" if tokens else "n/a",
        "Cost": f"{sum(cost):,.4f} USD" if cost else "n/a",
    }


def usage(runs: list[list[Unit]]) -> list[Figure]:
    sides = list(map(_usage, runs))
    figures = [Figure(TrustedText(name), _arrow([side[name] for side in sides])) for name in sides[0]]
    return [figure for figure in figures if figure.value != "n/a"]


def confusion(old: Tally | None, new: Tally) -> Matrix:
    """Truths down, answers across; each count with its change."""
    seen = [cell for tally in (old or {}, new) for cell in tally]
    truths = [action for action in ACTIONS if any(truth == action for truth, _ in seen)]
    answers = [answer for answer in ANSWERS if any(said == answer for _, said in seen)]

    def cell(truth: Action, answer: Answer) -> TrustedText:
        count = new.get((truth, answer), 0)
        change = 0 if old is None else count - old.get((truth, answer), 0)
        return TrustedText(f"{count:,} ({change:+,})" if change else f"{count:,}")

    rows = [[TrustedText(truth), *(cell(truth, answer) for answer in answers)] for truth in truths]
    return Matrix(list(map(TrustedText, answers)), rows)


def details(report: Report, tally: Tally) -> list[Figure]:
    floor = rescore(report, always_merge(tally))
    abstained, silent, failed = (sum(n for (_, said), n in tally.items() if said == kind) for kind in ANSWERS[-3:])
    lines = {
        "Always-merge would score": f"macro precision {percent(floor.macro.precision)}, "
        f"macro recall {percent(floor.macro.recall)}, accuracy {percent(floor.micro.accuracy)}",
        "Answers": f"{report.coverage.decided:,} decided, {abstained:,} abstained, {silent:,} silent"
        + (f", {failed:,} failed" if failed else ""),
        "Not scored": f"{counted(report.coverage.unresolved_excluded, 'unresolved PR')}, "
        f"{counted(report.coverage.unscorable_proposals, 'unscorable proposal')}",
    }
    return [Figure(TrustedText(name), TrustedText(value)) for name, value in lines.items()]
