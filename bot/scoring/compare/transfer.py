"""A repository that was transferred or renamed has new ids for the same PRs."""

from collections import defaultdict
from typing import TypeVar

from msgspec.structs import replace

from bot.formats.base import repo_of
from bot.formats.result import Answered, Result

AnsweredT = TypeVar("AnsweredT", bound=Answered)


def _marks(result: Result) -> dict[str, dict[str, object]]:
    """Return, by repository and number, what tells a PR from another repository's PR of that number."""
    marks: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for unit in result.units:
        repo, _, number = unit.work_unit_id.rpartition("#")
        marks[repo][number] = (unit.title, unit.facts.frozen_on) if unit.facts else unit.evidence and unit.evidence.at
    return marks


def _are_the_same_prs(old: dict[str, object], new: dict[str, object]) -> bool:
    """Most of them must agree, and not all, as other options can freeze or settle a PR at another time."""
    agree = [old[number] is not None and old[number] == new[number] for number in old.keys() & new.keys()]
    return sum(agree) > len(agree) / 2


def _renamed(pull: AnsweredT, names: dict[str, str]) -> AnsweredT:
    repo = repo_of(pull.work_unit_id)
    return replace(pull, work_unit_id=names.get(repo, repo) + pull.work_unit_id.removeprefix(repo))


def under_todays_names(baseline: Result, candidate: Result) -> Result:
    """Return the baseline with each repository named as in the candidate."""
    if baseline.report.snapshot_ref == candidate.report.snapshot_ref:
        return baseline
    old, new = _marks(baseline), _marks(candidate)
    names = {
        before: after
        for before in sorted(old.keys() - new.keys())
        for after in sorted(new.keys() - old.keys())
        if _are_the_same_prs(old[before], new[after])
    }
    if not names:
        return baseline
    return replace(
        baseline,
        units=[_renamed(unit, names) for unit in baseline.units],
        unresolved=[_renamed(pull, names) for pull in baseline.unresolved],
        unscored_labels={names.get(repo, repo): labels for repo, labels in baseline.unscored_labels.items()},
    )
