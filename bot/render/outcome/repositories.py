"""A line for each repository of a benchmark that has several."""

from collections import defaultdict
from typing import Final

from bot.formats.base import repo_of
from bot.formats.comparison import Repository
from bot.formats.result import Result, Unit
from bot.render.outcome.rows import rates
from bot.render.outcome.view import RepositoryLine
from bot.render.shared.text import TrustedText, counted, one_line
from bot.scoring.compare.outcome import Compared
from bot.scoring.rubric import Rubric

_NO_AVERAGE: Final = (
    "The whole score is not an average of the repositories' scores: it pools their PRs, "
    "and can count an action that is too rare to count in one of them."
)


def _line(repo: str, prs: int, scores: list[float | None], *, is_held_out: bool, fell: bool = False) -> RepositoryLine:
    text = f"score {rates(scores)} on {counted(prs, 'PR')}"
    if is_held_out:
        text += ", all held out"
    if fell:
        text += "; fell beyond noise"
    return RepositoryLine(one_line(repo), TrustedText(text), fell)


def compared_repositories(repositories: list[Repository]) -> list[RepositoryLine]:
    return [
        _line(one.repo, one.prs, [one.score.baseline, one.score.candidate], is_held_out=one.is_held_out, fell=one.fell)
        for one in repositories
    ]


def _by_repository(result: Result) -> dict[str, list[Unit]]:
    by_repo: defaultdict[str, list[Unit]] = defaultdict(list)
    for unit in result.units:
        by_repo[repo_of(unit.work_unit_id)].append(unit)
    return by_repo


def lone_repositories(result: Result, rubric: Rubric) -> list[RepositoryLine]:
    return [
        _line(repo, len(units), [rubric.score(units)], is_held_out=all(unit.held_out for unit in units))
        for repo, units in _by_repository(result).items()
    ]


def _is_outside(whole: float | None, parts: list[float | None]) -> bool:
    """Compare the scores as they are shown, to a tenth of a percent."""
    shown = [round(part, 3) for part in parts if part is not None]
    return whole is not None and bool(shown) and not min(shown) <= round(whole, 3) <= max(shown)


def explain_whole_score(compared: Compared | None, candidate: Result, rubric: Rubric) -> list[TrustedText]:
    """Return a footnote if the whole score is below every repository's, or above."""
    if compared:
        whole, parts = compared.comparison.score, [one.score for one in compared.comparison.repositories]
        was_outside = _is_outside(whole.baseline, [part.baseline for part in parts])
        is_outside = was_outside or _is_outside(whole.candidate, [part.candidate for part in parts])
    else:
        scores: list[float | None] = [rubric.score(units) for units in _by_repository(candidate).values()]
        is_outside = _is_outside(rubric.score(candidate.units), scores)
    return [TrustedText(_NO_AVERAGE)] if is_outside else []
