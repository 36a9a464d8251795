"""The full report of one comparison or one result, as a page."""

from typing import Final

from msgspec import Struct

from bot.errors import InputError
from bot.formats.base import ACTIONS, repo_of
from bot.formats.result import Report, Result
from bot.render.outcome.rows import make_cell
from bot.render.outcome.view import Cell, View
from bot.render.readiness.view import ReadinessView, present_readiness
from bot.render.report.pulls import KINDS, MOST_EXPLAINED, page_data, pulls_of
from bot.render.shared.context import RenderContext
from bot.render.shared.listing import Listing, listing_of
from bot.render.shared.pages import as_script_data, render_page
from bot.render.shared.text import listed, one_line
from bot.scoring.compare.outcome import Compared, Outcome, reports_of, result_of
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.standings.slices import SMALLEST_TO_RANK, Slice, measure_slices

_SCRIPTS: Final = ("report-data.js", "report-address.js", "report-rows.js", "report.js")
_MOST_REPOSITORIES_NAMED: Final = 5
_MOST_MISTAKES_LISTED: Final = 5
_READINESS_GOAL: Final = 0.95


class _Track(Struct):
    """A rate on a scale from 0 to 1. A side is None where it has no such rate, or where there is no baseline."""

    before: float | None
    after: float | None


class _SliceRow(Struct):
    name: str
    prs: int
    compared: int
    accuracy: Cell
    coverage: Cell
    track: _Track


class _Readiness(Struct):
    """Either a view with the number of mistakes that it leaves out, or why the result allows none."""

    view: ReadinessView | None = None
    unlisted: int = 0
    why_missing: str = ""


def _name_repositories(result: Result) -> str:
    repos = sorted({repo_of(unit.work_unit_id) for unit in result.units})
    names = [one_line(repo) for repo in repos[:_MOST_REPOSITORIES_NAMED]]
    if len(repos) > len(names):
        names.append(f"{len(repos) - len(names):,} more")
    return listed(names)


def _action_tracks(reports: list[Report]) -> dict[str, dict[str, _Track]]:
    if not reports:
        return {}
    before, after = reports[0] if len(reports) > 1 else None, reports[-1]
    tracks: dict[str, dict[str, _Track]] = {}
    for action in ACTIONS:
        old = before.per_action[action] if before else None
        new = after.per_action[action]
        tracks[action] = {
            "precision": _Track(old.precision if old else None, new.precision),
            "recall": _Track(old.recall if old else None, new.recall),
        }
    return tracks


def _slice_row(one: Slice) -> _SliceRow:
    sides = [one.baseline, one.candidate] if one.baseline else [one.candidate]
    return _SliceRow(
        name=one_line(one.name),
        prs=one.prs,
        compared=one.compared,
        accuracy=make_cell([side.accuracy for side in sides], ""),
        coverage=make_cell([side.coverage for side in sides], ""),
        track=_Track(one.baseline.accuracy if one.baseline else None, one.candidate.accuracy),
    )


def _readiness(result: Result, listing: Listing, *, reveal: bool) -> _Readiness:
    try:
        found = assess_readiness(result, "close", _READINESS_GOAL, reveal=reveal)
    except InputError as error:
        return _Readiness(why_missing=str(error))
    # The baseline can hold out a PR that the candidate does not.
    visible = [mistake for mistake in found.wrong if mistake.work_unit_id not in listing.hidden]
    found.wrong_held_out += len(found.wrong) - len(visible)
    found.wrong = visible
    view = present_readiness(found, server_url=listing.server_url)
    view = view._replace(wrong=view.wrong[:_MOST_MISTAKES_LISTED])
    return _Readiness(view, unlisted=len(visible) - len(view.wrong))


def _name_sides(view: View, outcome: Outcome, sources: tuple[str, str] | None) -> tuple[str, str]:
    if not isinstance(outcome, Compared):
        return "", view.agent
    baseline_id = outcome.baseline.report.subject_id
    if sources and baseline_id == outcome.candidate.report.subject_id:
        return one_line(sources[0]), one_line(sources[1])
    return one_line(baseline_id), view.agent


def render_report(
    view: View, outcome: Outcome, server_url: str, *, reveal: bool = False, sources: tuple[str, str] | None = None
) -> str:
    """Return the page. Held-out PRs count in its figures, but only with `reveal` is anything else of them in it.

    `sources` says where the baseline and the candidate came from. It names them where they share an agent id.
    """
    listing = listing_of(outcome, RenderContext(server_url=server_url, reveal=reveal))
    candidate = result_of(outcome)
    baseline_name, candidate_name = _name_sides(view, outcome, sources)
    pulls = pulls_of(outcome, listing)
    visible = [pull for pull in pulls if listing.shows(pull.new)]
    hidden = [pull for pull in pulls if not listing.shows(pull.new)]
    slices = measure_slices((pull.slices, pull.compared_grade, pull.grade) for pull in visible)
    data = page_data(outcome, listing, visible, hidden, [one.name for one in slices])
    return render_page(
        "report.html.j2",
        _SCRIPTS if pulls else (),
        view=view,
        repositories=_name_repositories(candidate) if candidate else "",
        baseline_name=baseline_name,
        candidate_name=candidate_name,
        is_compared=isinstance(outcome, Compared),
        tracks=_action_tracks(reports_of(outcome)),
        slices=[_slice_row(one) for one in slices],
        smallest_to_rank=SMALLEST_TO_RANK,
        readiness=_readiness(candidate, listing, reveal=reveal)
        if candidate and listing.rubric.covers("close")
        else None,
        kinds=KINDS,
        listed=len(visible),
        held_out=len(hidden),
        most_explained=MOST_EXPLAINED,
        data=as_script_data(data),
    )
