"""The full report of one comparison or one result, as a page."""

import shlex
import sys
from typing import Final, cast

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.base import Action, repo_of
from bot.formats.result import Report, Result
from bot.render.outcome.flips import listing_of, repeat_groups
from bot.render.outcome.labels import broken_label_group, rank_labels
from bot.render.outcome.rows import make_cell
from bot.render.outcome.unattended import unattended_groups
from bot.render.outcome.unscored import changed_groups
from bot.render.outcome.view import ActionRow, Cell, Group, View
from bot.render.readiness.action import present_readiness
from bot.render.report.gate_table import gate_rows
from bot.render.report.labels import label_section
from bot.render.report.pulls import ANSWER_NAMES, KINDS, MOST_EXPLAINED, page_data
from bot.render.shared.context import RenderContext
from bot.render.shared.pages import as_script_data, render_page
from bot.render.shared.text import listed, one_line
from bot.scoring.binary import rate
from bot.scoring.compare.breakdown import Breakdown, break_down
from bot.scoring.compare.outcome import Compared, Outcome, hidden_in, reports_of, result_of
from bot.scoring.compare.unscored import why_no_score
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


def _action_tracks(reports: list[Report], rows: list[ActionRow]) -> dict[str, dict[str, _Track]]:
    def track(values: list[float | None]) -> _Track:
        return _Track(values[0] if len(values) > 1 else None, values[-1])

    tracks: dict[str, dict[str, _Track]] = {}
    for row in rows:
        scores = [report.per_action[cast(Action, row.action)] for report in reports]
        tracks[row.action] = {
            "precision": track([score.precision for score in scores]),
            "recall": track([rate(score.true_positive, row.prs) for score in scores]),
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


def _tone(view: View) -> str:
    """Return the class that colours the title. An assessment that is neither good nor bad, such as a trade, warns."""
    if not view.passes:
        return "regressed"
    return view.tone or ("" if view.assessment in ("", "no_real_change") else "caution")


def _name_old_answers(breakdown: Breakdown) -> dict[str, str]:
    """Name each answer that the baseline gave, in the order of the confusion matrix."""
    given = {pull.old.answer for pull in (*breakdown.visible, *breakdown.hidden) if pull.old}
    return {answer: name for answer, name in ANSWER_NAMES.items() if answer in given}


def _whole_groups(outcome: Outcome, context: RenderContext) -> dict[str, list[Group]]:
    """Return, by heading, the comment's groups that no filter of the page selects, each with all of its PRs."""
    listing = replace(listing_of(outcome, context), most_listed=sys.maxsize)
    candidate = None if why_no_score(outcome) else result_of(outcome)
    groups = {
        "Unattended": unattended_groups(outcome, listing) if isinstance(outcome, Compared) else [],
        "Labels that broke": broken_label_group(outcome, listing) if isinstance(outcome, Compared) else [],
        "What changed": changed_groups(outcome, listing),
        "Repeats": repeat_groups(candidate.units, listing) if candidate else [],
    }
    return {heading: some for heading, some in groups.items() if some}


def render_report(view: View, outcome: Outcome, context: RenderContext) -> str:
    breakdown = break_down(outcome, reveal=context.reveal, automation=context.automation)
    server_url = context.server_url
    candidate = result_of(outcome)
    labels = label_section(rank_labels(outcome), hidden_in(outcome, reveal=context.reveal))
    baseline_name, candidate_name = _name_sides(view, outcome, context.file_names)
    return render_page(
        "report.html.j2",
        _SCRIPTS if breakdown.visible or breakdown.hidden else (),
        view=view,
        tone=_tone(view),
        repositories=_name_repositories(candidate) if candidate else "",
        baseline_name=baseline_name,
        candidate_name=candidate_name,
        is_compared=isinstance(outcome, Compared),
        tracks=_action_tracks(reports_of(outcome), view.rows),
        gate_rows=gate_rows(outcome),
        label_rows=labels.by_repo,
        slices=[_slice_row(one) for one in breakdown.slices],
        smallest_to_rank=SMALLEST_TO_RANK,
        readiness=present_readiness(breakdown.readiness, server_url=server_url) if breakdown.readiness else None,
        why_no_readiness=breakdown.why_no_readiness,
        most_mistakes=_MOST_MISTAKES_LISTED,
        kinds=KINDS,
        old_answers=_name_old_answers(breakdown),
        whole_groups=_whole_groups(outcome, context),
        explain_arguments=shlex.join([*context.explain_arguments, *(["--reveal"] if context.reveal else [])]),
        listed=len(breakdown.visible),
        held_out=len(breakdown.hidden),
        most_explained=MOST_EXPLAINED,
        data=as_script_data(page_data(breakdown, server_url, labels.filters)),
    )
