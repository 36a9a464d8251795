"""Turns a judgement, or the lack of one, into a view."""

from typing import Literal

from bot.formats.comparison import Comparison
from bot.formats.result import Result
from bot.render import sentences, tables
from bot.render.flips import flip_groups, repeat_groups
from bot.render.text import TrustedText, counted, one_line
from bot.render.view import Figure, RenderContext, View
from bot.scoring.multiclass import tally_units
from bot.scoring.pairing import side
from bot.scoring.verdict import Judgement


def _lines(message: str | None) -> list[str]:
    return [one_line(line, 400) for line in (message or "").splitlines()[:25] if line.strip()]


def _base(agent: str | None, verdict: str, mark: str, headline: str, setting: RenderContext) -> View:
    return View(
        agent=one_line(agent or ""),
        verdict=TrustedText(verdict),
        mark=TrustedText(mark),
        headline=TrustedText(headline),
        head=TrustedText(setting.head_sha[:7]),
        passed_over=setting.passed_over,
        report_url=TrustedText(setting.report_url),
        reproduce=setting.reproduce,
    )


def present(agent: str, judgement: Judgement, setting: RenderContext) -> View:
    comparison, candidate, pairing = judgement.comparison, judgement.candidate, judgement.pairing
    view = _base(agent, comparison.verdict, sentences.mark(comparison), sentences.headline(comparison), setting)
    view.notes, view.cause = sentences.notes(comparison, setting), _lines(comparison.cause)
    if candidate is None or comparison.candidate is None:
        return view
    reports = list(filter(None, (comparison.baseline, comparison.candidate)))
    tally = side(pairing.cells, "new") if pairing else tally_units(candidate.units)
    if not tally:
        return view
    view.rows = tables.action_rows(comparison, reports, tally)
    view.footnotes = tables.footnotes(comparison, view.rows)
    view.totals = tables.totals(reports)
    view.matrix = tables.confusion(side(pairing.cells, "old") if pairing else None, tally)
    view.details = tables.details(comparison.candidate, tally)
    if setting.baseline_source:
        view.details.append(Figure(TrustedText("Baseline"), setting.baseline_source))
    if pairing:
        view.broken, view.folded = flip_groups(pairing.flips(), setting.server_url)
    view.usage = tables.usage([pairing.old, pairing.new] if pairing else [candidate.units])
    view.folded += repeat_groups(candidate.units, setting.server_url)
    return view


def present_unscored(
    agent: str | None, status: Literal["error", "not_evaluated", "pending"], message: str, setting: RenderContext
) -> View:
    headline, advice = {
        "error": ("scoring failed, so this commit has no verdict.", "Fix the cause and push, or re-run the job."),
        "not_evaluated": (
            "this commit was not evaluated, as its run gets no secrets and so no model key.",
            setting.advice,
        ),
        "pending": ("this commit has no result yet.", ""),
    }[status]
    view = _base(agent, status, sentences.MARKS[status], headline, setting)
    view.notes, view.cause = [TrustedText(advice)] if advice else [], _lines(message)
    return view


def present_score(result: Result) -> View:
    """One result on its own, where nobody asked for a comparison."""
    comparison = Comparison(1, "unchanged", candidate=result.report)
    view = present(result.report.subject_id, Judgement(comparison, result), RenderContext())
    view.verdict, view.headline = (
        TrustedText(view.agent),
        TrustedText(f"scored on {counted(len(result.units), 'settled PR')}."),
    )
    return view


def present_new_baseline(result: Result, setting: RenderContext) -> tuple[Judgement, View]:
    """A run that is compared with nothing, because it is what later runs are compared with."""
    judgement = Judgement(Comparison(1, "no_baseline", candidate=result.report), result)
    view = present(result.report.subject_id, judgement, setting)
    view.headline = TrustedText(
        "this run compares nothing. Its result is the baseline for pull requests on this commit."
    )
    return judgement, view
