"""The full report of one comparison or one result, as a page."""

from typing import Final

from msgspec import Struct

from bot.formats.base import ACTIONS, repo_of
from bot.formats.result import Report, Result
from bot.render.outcome.rows import make_cell
from bot.render.outcome.view import Cell, View
from bot.render.readiness.action import present_readiness
from bot.render.report.pulls import KINDS, MOST_EXPLAINED, page_data
from bot.render.shared.pages import as_script_data, render_page
from bot.render.shared.text import listed, one_line
from bot.scoring.compare.breakdown import Breakdown
from bot.scoring.compare.outcome import Compared, Outcome, reports_of, result_of
from bot.scoring.standings.slices import SMALLEST_TO_RANK, Slice

_SCRIPTS: Final = ("report-data.js", "report-address.js", "report-rows.js", "report.js")
_MOST_REPOSITORIES_NAMED: Final = 5
_MOST_MISTAKES_LISTED: Final = 5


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


def _name_sides(view: View, outcome: Outcome, sources: tuple[str, str] | None) -> tuple[str, str]:
    if not isinstance(outcome, Compared):
        return "", view.agent
    baseline_id = outcome.baseline.report.subject_id
    if sources and baseline_id == outcome.candidate.report.subject_id:
        return one_line(sources[0]), one_line(sources[1])
    return one_line(baseline_id), view.agent


def render_report(view: View, breakdown: Breakdown, server_url: str, sources: tuple[str, str] | None = None) -> str:
    """`sources` says where the baseline and the candidate came from. It names them where they share an agent id."""
    outcome = breakdown.outcome
    candidate = result_of(outcome)
    baseline_name, candidate_name = _name_sides(view, outcome, sources)
    return render_page(
        "report.html.j2",
        _SCRIPTS if breakdown.visible or breakdown.hidden else (),
        view=view,
        repositories=_name_repositories(candidate) if candidate else "",
        baseline_name=baseline_name,
        candidate_name=candidate_name,
        is_compared=isinstance(outcome, Compared),
        tracks=_action_tracks(reports_of(outcome)),
        slices=[_slice_row(one) for one in breakdown.slices],
        smallest_to_rank=SMALLEST_TO_RANK,
        readiness=present_readiness(breakdown.readiness, server_url=server_url) if breakdown.readiness else None,
        why_no_readiness=breakdown.why_no_readiness,
        most_mistakes=_MOST_MISTAKES_LISTED,
        kinds=KINDS,
        listed=len(breakdown.visible),
        held_out=len(breakdown.hidden),
        most_explained=MOST_EXPLAINED,
        data=as_script_data(page_data(breakdown, server_url)),
    )
