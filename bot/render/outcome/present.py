"""Turns an outcome and the gate's decision into a view. Nothing is decided here."""

from typing import Final

from msgspec.structs import replace

from bot.formats.comparison import Scores
from bot.formats.result import Result
from bot.render.outcome import rows, sentences, tables
from bot.render.outcome.flips import FIXED, flip_groups, listing_of, repeat_groups, wrong_groups
from bot.render.outcome.labels import broken_label_group, describe_own_labels, present_labels
from bot.render.outcome.notes import write_notes, write_warnings
from bot.render.outcome.reasons import write_reasons
from bot.render.outcome.unattended import describe_unattended, summarize_unattended, unattended_groups
from bot.render.outcome.unscored import changed_groups, summarize_unscored
from bot.render.outcome.view import Figure, View
from bot.render.shared.context import (
    RenderContext,
    commands_to_reproduce,
    describe_baseline,
    describe_passed_over,
    report_url,
)
from bot.render.shared.text import TrustedText, code_span, listed, one_line
from bot.scoring.compare.breakdown import score_repositories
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
from bot.scoring.compare.unscored import why_no_score
from bot.scoring.gate.decision import Decision
from bot.scoring.gate.status import status_of
from bot.scoring.multiclass import tally_units

_MOST_LINES_OF_A_CAUSE: Final = 25
_MOST_MODELS_NAMED: Final = 3
_CONSEQUENCE: Final = (
    "This result is now the baseline and the standard, and older answers are not reused, so later PRs are not blamed. "
    "Next: check the model and whatever else the agent calls, and pin a version that did better."
)


def _cause_lines(outcome: Outcome) -> list[str]:
    cause = ""
    if isinstance(outcome, Failed | NotEvaluated):
        cause = outcome.cause
    elif isinstance(outcome, Uncompared):
        cause = outcome.baseline.cause
    return [one_line(line, 400) for line in cause.splitlines()[:_MOST_LINES_OF_A_CAUSE] if line.strip()]


def _choose_leading_group(view: View) -> None:
    """The fixed PRs lead a better change, and the newly wrong ones lead any other. Broken labels lead by themselves."""
    fixed = [group for group in view.folded if group.name == FIXED]
    if fixed and (view.assessment == "better" or not (view.broken or view.folded[0].leads)):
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
        score = comparison.score
        view.broken, view.folded = flip_groups(compared, listing)
        view.folded = [*broken_label_group(compared, listing), *view.folded]
        repositories = comparison.repositories
    else:
        old_tally, tally = None, whole_benchmark
        sides = [candidate.every_pr()]
        score = Scores(candidate=rubric.score(candidate.every_pr()))
        view.folded = wrong_groups(candidate.units, listing)
        repositories = score_repositories(candidate, rubric) if listing.has_several_repos else []
    view.score = rows.score_rates(score, is_compared=compared is not None)
    view.repositories = [rows.repository_line(one, is_compared=compared is not None) for one in repositories]
    if not tally:
        return
    reports = reports_of(outcome)
    view.rows = rows.action_rows(compared, reports, tally, rubric)
    if rubric.uses_net_benefit:
        view.closing = rows.closing_cells(tables.closes_of_sides(compared, candidate), rubric.wrong_close)
    view.labels = present_labels(outcome, compared)
    view.unresolved = tables.describe_unresolved(compared, candidate, rubric)
    view.footnotes = rows.footnotes(view.table_rows, whole_benchmark, rubric)
    view.footnotes += rows.explain_whole_score(score, repositories)
    view.footnotes += describe_own_labels(compared, candidate, rubric)
    view.usage = tables.usage(sides)
    if rubric.scope is None:  # These two are over all five actions.
        view.totals = tables.totals(reports)
        view.matrix = tables.confusion(old_tally, tally)
    view.folded += repeat_groups(candidate.units, listing)
    units = [new for _, new in compared.pairing.compared] if compared else candidate.units
    view.details = tables.details(reports[-1], units, candidate.unresolved, rubric)
    if baseline := describe_baseline(context):
        view.details.append(Figure(TrustedText("Baseline"), baseline))


def _lead_with_automation(view: View, outcome: Compared, context: RenderContext) -> None:
    """What would happen unattended comes before all else. Where it takes the summary's place, that moves down."""
    listing = listing_of(outcome, context)
    lines = describe_unattended(outcome, listing)
    if summary := summarize_unattended(outcome):
        lines.append(TrustedText(view.summary[0].upper() + view.summary[1:]))
        view.summary = summary
    view.reasons = [*lines, *view.reasons]
    view.folded = [*unattended_groups(outcome, listing), *view.folded]


def present(outcome: Outcome, decision: Decision | None, context: RenderContext) -> View:
    """Return the finished values for the comment, the terminal and the page. `decision` is None if no gate applies."""
    status = status_of(outcome, decision)
    assessment = decision.assessed.assessment if decision and decision.assessed else ""
    passes = decision is None or decision.passes
    candidate = result_of(outcome)
    view = View(
        agent=one_line(context.agent),
        warnings=write_warnings(outcome),
        icon=TrustedText(sentences.ICONS[status]),
        title=TrustedText(status.replace("_", " ")),
        summary=sentences.summary(outcome, decision, status),
        ruling=TrustedText(sentences.ruling(decision) if decision else ""),
        assessment=TrustedText(assessment),
        passes=passes,
        reasons=write_reasons(outcome, decision, status),
        is_brief=passes and status == "no_real_change",
        verdict=TrustedText(outcome.verdict),
        mark=sentences.verdict_mark(outcome),
        headline=sentences.headline(outcome),
        cause=_cause_lines(outcome),
        notes=write_notes(outcome, decision, context),
        head=TrustedText(context.head_sha[:7]),
        passed_over=describe_passed_over(context),
        report_url=report_url(context) if candidate else TrustedText(),
        reproduce=commands_to_reproduce(context),
    )
    if why_no_score(outcome):
        view.summary = view.headline = summarize_unscored(outcome)
        view.folded = changed_groups(outcome, listing_of(outcome, context))
    elif candidate:
        _add_figures(view, outcome, candidate, context)
        _choose_leading_group(view)
    if isinstance(outcome, Compared):
        _lead_with_automation(view, outcome, context)
    return view


def _served_models(result: Result) -> list[str]:
    """Return the models that gave the most answers, in order of name."""
    return sorted(code_span(model) for model, _ in result.served_models().most_common(_MOST_MODELS_NAMED))


def _on_served_model(outcome: Compared) -> list[str]:
    old, new = _served_models(outcome.baseline), _served_models(outcome.candidate)
    if not new or old == new:
        return []
    if not old:
        return [f"The served model is {listed(new)}. The last baseline did not record its own."]
    return [f"The served model changed from {listed(old)} to {listed(new)}."]


def present_fall(outcome: Compared, decision: Decision, context: RenderContext, *, fails: bool) -> View:
    """Show the comparison with the last baseline, without the advice that is meant for a PR's author."""
    notes = [TrustedText(note) for note in (*_on_served_model(outcome), _CONSEQUENCE)]
    return replace(
        present(outcome, decision, context),
        ruling=TrustedText("This run fails." if fails else ""),
        passes=not fails,
        notes=[*notes, *write_notes(outcome, None, context)],
    )


def describe_fall(outcome: Compared, view: View) -> str:
    """Say in one line what fell."""
    lead = f"Asked afresh, the agent would not pass its own gate: {view.summary}"
    return " ".join([lead, *view.reasons, *_on_served_model(outcome)])
