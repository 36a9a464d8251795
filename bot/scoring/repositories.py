"""The score in each repository of a benchmark that has several."""

from collections import defaultdict

from bot.formats.base import repo_of, repos_of
from bot.formats.comparison import Repository, Scores
from bot.scoring.noise import score_fell
from bot.scoring.pairing import Pair, Pairing, is_held_out


def compare_repositories(pairing: Pairing, alpha: float) -> list[Repository]:
    """Return nothing for a benchmark of one repository. The repositories share the level `alpha` between them."""
    if len(repos_of([unit.work_unit_id for unit in pairing.old])) < 2:
        return []
    by_repo: defaultdict[str, list[Pair]] = defaultdict(list)
    for old, new in pairing.compared:
        by_repo[repo_of(old.work_unit_id)].append((old, new))
    repositories = []
    for repo, pairs in by_repo.items():
        part = pairing.part(pairs)
        score = Scores(part.score("old"), part.score("new"))
        fell = score_fell(part, alpha / len(by_repo))
        repositories.append(Repository(repo, len(pairs), score, fell, all(map(is_held_out, pairs))))
    return repositories
