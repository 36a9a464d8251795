"""Turns an outcome and the gate's decision into a view. Nothing is decided here."""

from typing import Final

from msgspec.structs import replace

from bot.formats.result import Result
from bot.render.outcome import provenance, rows, sentences, tables
from bot.render.outcome.flips import FIXED, flip_groups, repeat_groups, wrong_groups
from bot.render.outcome.labels import compared_labels, lone_labels
from bot.render.outcome.notes import write_notes
from bot.render.outcome.reasons import write_reasons
from bot.render.outcome.repositories import compared_repositories, explain_whole_score, lone_repositories
from bot.render.outcome.tables import describe_unresolved
from bot.render.outcome.view import Figure, View
from bot.render.shared.context import RenderContext
from bot.render.shared.listing import listing_of
from bot.render.shared.text import TrustedText, one_line
from bot.scoring.compare.gate import Decision
from bot.scoring.compare.outcome import (
    Compared,
    Failed,
    NotEvaluated,
    Outcome,
    Uncompared,
    is_partial,
    reports_of,
    result_of,
    rubric_of,
)
from bot.scoring.compare.pairing import side
from bot.scoring.multiclass import tally_units

_MOST_LINES_OF_A_CAUSE: Final = 25


def _cause_lines(outcome: Outcome) -> list[str]:
    cause = ""
    if isinstance(outcome, Failed | NotEvaluated):
        cause = outcome.cause
    elif isinstance(outcome, Uncompared):
        cause = outcome.baseline.cause
    return [one_line(line, 400) for line in cause.splitlines()[:_MOST_LINES_OF_A_CAUSE] if line.strip()]


def _choose_leading_group(view: View, decision: Decision | None) -> None:
    """The fixed PRs lead a better change, and the newly wrong ones lead any other."""
    is_better = decision is not None and decision.assessed is not None and decision.assessed.assessment == "better"
    fixed = [group for group in view.folded if group.name == FIXED]
    if fixed and (is_better or view.broken is None):
        fixed[0].leads = True
    elif view.broken:
        view.broken.leads = True


def _add_figures(view: View, outcome: Outcome, candidate: Result, context: RenderContext) -> None:
    whole_benchmark = tally_units(candidate.units)
    listing, rubric = listing_of(outcome, context), rubric_of(outcome)
    compared = outcome if isinstance(outcome, Compared) else None
    if compared and is_partial(compared):  # The choice of PRs can bias the test, so no figure is marked beyond noise.
        compared = replace(compared, losses=[], gains=[])
    if compared:
        comparison, pairing = compared.comparison, compared.pairing
        old_tally, tally = side(pairing.cells, "old"), side(pairing.cells, "new")
        sides = [compared.baseline.every_pr(), candidate.every_pr()]
        view.score = rows.rates([comparison.score.baseline, comparison.score.candidate])
        view.broken, view.folded = flip_groups(compared, listing)
        view.repositories = compared_repositories(comparison.repositories)
    else:
        old_tally, tally = None, whole_benchmark
        sides = [candidate.every_pr()]
        view.score = rows.rates([rubric.score(candidate.units)])
        view.folded = wrong_groups(candidate.units, listing)
        view.repositories = lone_repositories(candidate, rubric) if listing.has_several_repos else []
    if not tally:
        return
    reports = reports_of(outcome)
    view.rows = rows.action_rows(compared, reports, tally, rubric)
    view.labels = compared_labels(compared) if compared else lone_labels(candidate, rubric)
    view.unresolved = describe_unresolved(compared, candidate)
    view.footnotes = rows.footnotes(view.table_rows, whole_benchmark, rubric)
    view.footnotes += explain_whole_score(compared, candidate, rubric) if view.repositories else []
    view.usage = tables.usage(sides)
    if rubric.scope is None:  # These two are over all five actions.
        view.totals = tables.totals(reports)
        view.matrix = tables.confusion(old_tally, tally)
    view.folded += repeat_groups(candidate.units, listing)
    units = [new for _, new in compared.pairing.compared] if compared else candidate.units
    view.details = tables.details(reports[-1], units, candidate.unresolved, rubric)
    if baseline := provenance.describe_baseline(context):
        view.details.append(Figure(TrustedText("Baseline"), baseline))


def present(outcome: Outcome, decision: Decision | None, context: RenderContext) -> View:
    """Return the finished values for the comment, the terminal and the page. `decision` is None if no gate applies."""
    status = sentences.status(outcome, decision)
    assessment = decision.assessed.assessment if decision and decision.assessed else ""
    passes = decision is None or decision.passes
    candidate = result_of(outcome)
    view = View(
        agent=one_line(context.agent),
        icon=sentences.icon(status),
        title=TrustedText(status.replace("_", " ")),
        summary=sentences.summary(outcome, decision),
        ruling=sentences.ruling(decision),
        assessment=TrustedText(assessment),
        passes=passes,
        reasons=write_reasons(outcome, decision),
        is_brief=passes and status == "no_real_change",
        verdict=TrustedText(outcome.verdict),
        mark=sentences.verdict_mark(outcome),
        headline=sentences.headline(outcome),
        cause=_cause_lines(outcome),
        notes=write_notes(outcome, decision, context),
        head=TrustedText(context.head_sha[:7]),
        passed_over=provenance.describe_passed_over(context),
        report_url=provenance.report_url(context) if candidate else TrustedText(),
        reproduce=provenance.commands_to_reproduce(context),
    )
    if candidate:
        _add_figures(view, outcome, candidate, context)
        _choose_leading_group(view, decision)
    return view
