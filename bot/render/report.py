"""The full report of one comparison or one result, as a page."""

from typing import Final

from bot.formats.result import Unit
from bot.render import plots
from bot.render.context import RenderContext
from bot.render.flips import describe_truth, pull_url
from bot.render.listing import listing_of
from bot.render.pages import render_page
from bot.render.view import View
from bot.scoring.outcome import Compared, Outcome, result_of
from bot.scoring.pairing import classify_flip
from bot.scoring.slices import slices_of, weakest_slices

_SLICES_SHOWN: Final = 8


def _row(unit: Unit, old: Unit | None, server_url: str) -> list[object]:
    """In the order that report.js reads."""
    url = pull_url(server_url, unit.work_unit_id) if server_url.startswith(("https://", "http://")) else ""
    before = old.answer if old else ""
    fields = unit.work_unit_id, url, unit.title, unit.truth, describe_truth(unit), before, unit.answer, unit.reason
    return [*fields, slices_of(unit), classify_flip(old, unit) if old else None]


def render_report(view: View, outcome: Outcome, server_url: str, *, reveal: bool = False) -> str:
    listing = listing_of(outcome, RenderContext(reveal=reveal))
    candidate = result_of(outcome)
    units = candidate.units if candidate else []
    reports = [candidate.report] if candidate else []
    before = {}
    if isinstance(outcome, Compared):
        before = {unit.work_unit_id: unit for unit in outcome.pairing.old}
        units = outcome.pairing.new
        reports = [report for report in (outcome.comparison.baseline, outcome.comparison.candidate) if report]
    visible = [unit for unit in units if listing.shows(unit)]
    return render_page(
        "report.html.j2",
        "report.js",
        view=view,
        is_compared=isinstance(outcome, Compared),
        plot=plots.precision_recall(reports) if view.rows else "",
        slices=weakest_slices(candidate)[:_SLICES_SHOWN] if candidate else [],
        pulls=[_row(unit, before.get(unit.work_unit_id), server_url) for unit in reversed(visible)],
        held_out=len(units) - len(visible),
    )
