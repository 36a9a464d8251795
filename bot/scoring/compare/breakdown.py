"""An outcome PR by PR, by slice and by repository, with the readiness of `close`: all that the full report adds."""

from collections import defaultdict
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import ACTIONS, repo_of
from bot.formats.comparison import Repository, Scores
from bot.formats.config import Automation
from bot.formats.readiness import Readiness
from bot.formats.result import Answered, Result, Unit
from bot.scoring.compare.harm import newly_harmful
from bot.scoring.compare.outcome import Compared, Outcome, has_several_repos, hidden_in, result_of, rubric_of
from bot.scoring.compare.unscored import why_no_score
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.rubric import FlipKind, Grade, Rubric
from bot.scoring.standings.slices import Slice, measure_slices, slices_of

_READINESS_GOAL: Final = 0.95


class Flip(NamedTuple):
    kind: FlipKind
    old: Answered
    new: Answered


class GradedPr(Struct, gc=False):
    """One of the candidate's PRs. `old` is the baseline's, and `is_counted` says if the figures include it."""

    new: Answered
    old: Answered | None
    is_counted: bool
    flip: FlipKind | None
    slices: list[str]
    grade: Grade
    compared_grade: Grade | None


class Breakdown(Struct):
    """The slices are of the `visible` PRs alone. Only counts may be shown of the `hidden` ones."""

    outcome: Outcome
    visible: list[GradedPr] = []
    hidden: list[GradedPr] = []
    slices: list[Slice] = []
    readiness: Readiness | None = None
    why_no_readiness: str = ""


def find_flips(outcome: Compared) -> dict[str, Flip]:
    """Return the PRs whose answer changed, by id. The comment, the terminal and the report all count these.

    Where a change does harm, each PR that it newly harms is newly wrong, in any scope and even if it is unresolved.
    So is each close of a merged PR that net benefit charges for.
    """
    pairs_by_kind = outcome.pairing.flips().items()
    flips = {new.work_unit_id: Flip(kind, old, new) for kind, pairs in pairs_by_kind for old, new in pairs}
    harmful = {harm.row for harm in outcome.comparison.harms}
    if outcome.pairing.rubric.uses_net_benefit:
        harmful.add("close")
    for action in ACTIONS:
        harmed = newly_harmful(outcome.pairing, action) if action in harmful else []
        flips |= {new.work_unit_id: Flip("newly_wrong", old, new) for old, new in harmed}
    return flips


def _grade_prs(outcome: Outcome, candidate: Result) -> list[GradedPr]:
    """Return the candidate's settled PRs, the newest first, and then the unresolved ones that are newly wrong."""
    flips = find_flips(outcome) if isinstance(outcome, Compared) else {}
    pairing = outcome.pairing if isinstance(outcome, Compared) else None
    baseline = {unit.work_unit_id: unit for unit in pairing.old} if pairing else {}
    pulls, rubric, by_repository = [], rubric_of(outcome), has_several_repos(outcome)
    for new in reversed(candidate.units):
        old = baseline.get(new.work_unit_id)
        is_counted = pairing is None
        flip = flips.pop(new.work_unit_id).kind if new.work_unit_id in flips else None
        if pairing and old:
            if old.truth != new.truth:  # The comparison judges such a PR by the baseline's truth.
                new = replace(new, truth=old.truth, reversal=old.reversal, evidence=old.evidence)
            is_counted = (old.truth, old.answer, new.answer) in pairing.cells
        slices = slices_of(new, by_repository=by_repository)
        compared_grade = rubric.grade(old) if old and is_counted else None
        pulls.append(GradedPr(new, old, is_counted, flip, slices, rubric.grade(new), compared_grade))
    unresolved = [GradedPr(new, old, False, kind, [], "wrong", None) for kind, old, new in reversed(flips.values())]
    return [*pulls, *unresolved]


def break_down(outcome: Outcome, *, reveal: bool = False, automation: Automation | None = None) -> Breakdown:
    """`automation` is the candidate's `[automate]`, which decides what counts as evidence for its readiness."""
    found, candidate = Breakdown(outcome), result_of(outcome)
    if candidate is None or why_no_score(outcome):
        return found
    hidden = hidden_in(outcome, reveal=reveal)
    for pull in _grade_prs(outcome, candidate):
        (found.hidden if pull.new.work_unit_id in hidden else found.visible).append(pull)
    settled = [pull for pull in found.visible if isinstance(pull.new, Unit)]
    found.slices = measure_slices((pull.slices, pull.compared_grade, pull.grade) for pull in settled)
    if rubric_of(outcome).covers("close"):
        try:
            found.readiness = assess_readiness(
                candidate, "close", _READINESS_GOAL, hidden=hidden, automation=automation
            )
        except InputError as error:
            found.why_no_readiness = str(error)
    return found


def score_repositories(result: Result, rubric: Rubric) -> list[Repository]:
    """Score each repository of a result that has no baseline."""
    by_repo: defaultdict[str, list[Unit]] = defaultdict(list)
    for unit in result.units:
        by_repo[repo_of(unit.work_unit_id)].append(unit)
    return [
        Repository(
            repo,
            len(units),
            Scores(
                candidate=rubric.score(
                    [*units, *(pull for pull in result.unresolved if repo_of(pull.work_unit_id) == repo)]
                )
            ),
            fell=False,
            is_held_out=all(unit.held_out for unit in units),
        )
        for repo, units in by_repo.items()
    ]
