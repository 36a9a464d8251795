"""Turns an outcome and the gate's decision into a view. Nothing is decided here."""

from typing import Final

from bot.render import provenance, sentences, tables
from bot.render.advice import write_notes
from bot.render.context import RenderContext
from bot.render.flips import flip_groups, repeat_groups
from bot.render.text import TrustedText, one_line
from bot.render.view import Figure, View
from bot.scoring.gate import Decision
from bot.scoring.multiclass import tally_units
from bot.scoring.outcome import Compared, Failed, NotEvaluated, Outcome, Uncompared, result_of
from bot.scoring.pairing import side

_MOST_LINES_OF_A_CAUSE: Final = 25


def _cause_lines(outcome: Outcome) -> list[str]:
    cause = ""
    if isinstance(outcome, Failed | NotEvaluated):
        cause = outcome.cause
    elif isinstance(outcome, Uncompared):
        cause = outcome.baseline.cause
    return [one_line(line, 400) for line in cause.splitlines()[:_MOST_LINES_OF_A_CAUSE] if line.strip()]


def _add_figures(view: View, outcome: Outcome, context: RenderContext) -> None:
    candidate = result_of(outcome)
    if candidate is None:
        return
    if isinstance(outcome, Compared):
        comparison, pairing = outcome.comparison, outcome.pairing
        reports = [report for report in (comparison.baseline, comparison.candidate) if report]
        old_tally, tally = side(pairing.cells, "old"), side(pairing.cells, "new")
        sides = [pairing.old, pairing.new]
        view.broken, view.folded = flip_groups(pairing, context.server_url)
    else:
        comparison, reports = None, [candidate.report]
        old_tally, tally = None, tally_units(candidate.units)
        sides = [candidate.units]
    if not tally:
        return
    view.rows = tables.action_rows(comparison, reports, tally)
    view.footnotes = tables.footnotes(comparison, view.rows)
    view.totals = tables.totals(reports)
    view.usage = tables.usage(sides)
    view.matrix = tables.confusion(old_tally, tally)
    view.folded += repeat_groups(candidate.units, context.server_url)
    view.details = tables.details(reports[-1], tally)
    if baseline := provenance.describe_baseline(context):
        view.details.append(Figure(TrustedText("Baseline"), baseline))


def present(outcome: Outcome, decision: Decision | None, context: RenderContext) -> View:
    """Return the finished values for the comment, the terminal and the page. `decision` is None if no gate applies."""
    view = View(
        agent=one_line(context.agent),
        title=sentences.title(outcome),
        verdict=TrustedText(outcome.verdict),
        mark=sentences.mark(outcome),
        headline=sentences.headline(outcome),
        cause=_cause_lines(outcome),
        notes=write_notes(outcome, decision, context),
        head=TrustedText(context.head_sha[:7]),
        passed_over=provenance.describe_passed_over(context),
        report_url=provenance.report_url(context) if result_of(outcome) else TrustedText(),
        reproduce=provenance.commands_to_reproduce(context),
    )
    _add_figures(view, outcome, context)
    return view
