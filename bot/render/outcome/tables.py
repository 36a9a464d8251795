"""The figures below the per-action table: the totals, the agent's usage, the confusion matrix and the counts."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Final

from bot.formats.base import ACTIONS, Action, Answer
from bot.formats.result import Answered, Report, Result, Unit
from bot.render.outcome.rows import arrow, rates
from bot.render.outcome.view import Figure, Matrix
from bot.render.shared.text import TrustedText, counted, define_score, percent
from bot.scoring.bill import Total, bill_of
from bot.scoring.compare.harm import merged_prs_closed
from bot.scoring.compare.outcome import Compared
from bot.scoring.multiclass import Tally
from bot.scoring.net_benefit import Closes, closes_of_one, count_closes, sum_closes
from bot.scoring.rubric import Rubric, counted_prs

ANSWERS: Final[tuple[Answer, ...]] = (*ACTIONS, "abstain", "silent", "failed")


def totals(reports: list[Report]) -> list[Figure]:
    actions_scored = arrow([str(report.macro.actions_scored) for report in reports])
    noun = "action" if actions_scored == "1" else "actions"
    is_short = any(report.coverage.abstained for report in reports)
    figures = {
        f"Macro precision ({actions_scored} {noun})": [report.macro.precision for report in reports],
        f"Macro recall{' of the answered PRs' if is_short else ''}": [report.macro.recall for report in reports],
        "Accuracy": [report.micro.accuracy for report in reports],
        "Coverage": [report.coverage.coverage for report in reports],
    }
    return [Figure(TrustedText(name), rates(values)) for name, values in figures.items()]


def _describe_total(total: Total, form: str) -> str:
    """A sum over only some of the PRs must not pass for the total."""
    if not total.reported_prs:
        return "n/a"
    text = form.format(total.amount)
    return f"{text} (partial: {total.reported_prs:,} of {counted(total.asked_prs, 'PR')})" if total.is_partial else text


def _usage_of_one_side(prs: Sequence[Answered]) -> dict[str, str]:
    seconds = [pr.call.seconds for pr in prs if pr.call and pr.call.seconds is not None]
    bill = bill_of(prs)
    return {
        "Median latency": f"{median(seconds):,.2f} s" if seconds else "n/a",
        "Tokens": _describe_total(bill.tokens, "{:,.0f}"),
        "Cost": _describe_total(bill.cost, "{:,.4f} USD"),
    }


def usage(sides: Sequence[Sequence[Answered]]) -> list[Figure]:
    """Return the latency, tokens and cost that at least one side reported."""
    usages = [_usage_of_one_side(prs) for prs in sides]
    figures = [Figure(TrustedText(name), arrow([one[name] for one in usages])) for name in usages[0]]
    return [figure for figure in figures if figure.value != "n/a"]


def confusion(old: Tally | None, new: Tally) -> Matrix:
    """Return the matrix with truths down and answers across. Each count is followed by its change."""
    seen = [*(old or ()), *new]
    truths = [action for action in ACTIONS if any(truth == action for truth, _ in seen)]
    answers = [answer for answer in ANSWERS if any(said == answer for _, said in seen)]

    def cell(truth: Action, answer: Answer) -> TrustedText:
        count = new.get((truth, answer), 0)
        change = 0 if old is None else count - old.get((truth, answer), 0)
        return TrustedText(f"{count:,} ({change:+,})" if change else f"{count:,}")

    rows = [[TrustedText(truth), *(cell(truth, answer) for answer in answers)] for truth in truths]
    return Matrix([TrustedText(answer) for answer in answers], rows)


def describe_unscored(report: Report, unresolved: list[Answered]) -> str:
    """The report counts an answer to an unresolved PR as unscorable, which is no fault where that PR was a task."""
    text = counted(report.coverage.unresolved_excluded, "unresolved PR")
    entries = sum(pull.answer != "silent" for pull in unresolved)
    stray = report.coverage.unscorable_proposals - entries
    if answered := entries - sum(pull.answer == "failed" for pull in unresolved):
        text += f" ({answered:,} answered, which readiness uses)"
    if stray > 0:
        text += f", {counted(stray, 'unscorable proposal')}"
    return text


def details(report: Report, units: list[Unit], unresolved: list[Answered], rubric: Rubric) -> list[Figure]:
    answers = Counter(unit.answer for unit in units)
    answered = f"{report.coverage.decided:,} decided, {answers['abstain']:,} abstained, {answers['silent']:,} silent"
    if answers["failed"]:
        answered += f", {answers['failed']:,} failed"
    floor = rubric.floor(units)
    score, accuracy = rubric.score(floor.units), sum(map(rubric.is_right, floor.units)) / len(units)
    lines = {
        "Score": define_score(rubric.scope, rubric.wrong_close if rubric.uses_net_benefit else None),
        f"{floor.name.capitalize()} would score": f"{percent(score)}, with an accuracy of {percent(accuracy)}",
        "Answers": answered,
        "Not scored": describe_unscored(report, unresolved),
    }
    return [Figure(TrustedText(name), TrustedText(value)) for name, value in lines.items()]


def closes_of_sides(compared: Compared | None, candidate: Result) -> list[Closes]:
    """Return the counts behind each side's net benefit, the candidate's last."""
    if compared is None:
        return [count_closes(counted_prs(candidate.every_pr()))]
    pairs = [*compared.pairing.compared, *compared.pairing.unresolved]
    return [count_closes(old for old, _ in pairs), sum_closes(closes_of_one(old, new.answer) for old, new in pairs)]


def _wrong_closes(compared: Compared | None, candidate: Result) -> list[int]:
    """Return each side's count, or nothing where a result lacks the unresolved PRs or their fates."""
    if compared:
        counts = compared.comparison.merged_prs_closed
        return [counts.baseline, counts.candidate] if counts else []
    pulls = candidate.every_pr()
    is_known = bool(candidate.unresolved) and all(pull.fate is not None for pull in pulls)
    return [merged_prs_closed(pulls)] if is_known else []


def describe_unresolved(compared: Compared | None, candidate: Result, rubric: Rubric) -> list[TrustedText]:
    unresolved = candidate.report.coverage.unresolved_excluded
    if not unresolved:
        return []
    prs = unresolved + len(candidate.units)
    share = f"{unresolved:,} of {prs:,} ({percent(unresolved / prs)})"
    if rubric.uses_net_benefit:
        return [TrustedText(f"The unresolved PRs, {share}, count only among the merged PRs closed.")]
    lines = [f"The figures leave out the unresolved PRs: {share}."]
    if counts := _wrong_closes(compared, candidate):
        figure = arrow([f"{count:,}" for count in counts])
        lines.append(f"Counting those too, the agent would close PRs that were merged: {figure}.")
    return [TrustedText(line) for line in lines]
