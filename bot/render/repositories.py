"""A line for each repository of a benchmark that has several."""

from collections import defaultdict

from bot.formats.base import repo_of
from bot.formats.comparison import Repository
from bot.formats.result import Result, Unit
from bot.render.rows import rates
from bot.render.text import TrustedText, counted, one_line
from bot.render.view import RepositoryLine
from bot.scoring.multiclass import tally_units
from bot.scoring.score import score_of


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


def lone_repositories(result: Result) -> list[RepositoryLine]:
    by_repo: defaultdict[str, list[Unit]] = defaultdict(list)
    for unit in result.units:
        by_repo[repo_of(unit.work_unit_id)].append(unit)
    return [
        _line(repo, len(units), [score_of(tally_units(units))], is_held_out=all(unit.held_out for unit in units))
        for repo, units in by_repo.items()
    ]
