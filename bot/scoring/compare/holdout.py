"""Whether a gain holds on PRs that the agent's author has not seen: the held-out ones, and those that a refresh adds.

Both tests go by accuracy, since a benchmark's smaller part has too few PRs of the rare actions for the score.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from bot.formats.base import repo_of, repos_of
from bot.formats.comparison import HeldOut, Newcomers, Part, Repository, Scores
from bot.formats.result import Answered, Unit
from bot.scoring.compare.figures import score_fell
from bot.scoring.compare.pairing import Pair, Pairing, is_held_out
from bot.scoring.rubric import Rubric
from bot.scoring.stats.chance import binomial_cdf, hypergeometric_tail
from bot.scoring.stats.permutation import draws_for, seeded_random


def _count_right(units: Iterable[Unit], rubric: Rubric) -> int:
    return sum(map(rubric.is_right, units))


def _part(pairs: list[Pair], rubric: Rubric) -> Part:
    before, after = (_count_right(units, rubric) for units in zip(*pairs, strict=True))
    return Part(len(pairs), Scores(before / len(pairs), after / len(pairs)))


def _gains(pairs: list[Pair], rubric: Rubric) -> Counter[int]:
    """Count the PRs that were fixed as 1, those that were broken as -1, and the others as 0."""
    return Counter(rubric.is_right(new) - rubric.is_right(old) for old, new in pairs)


def _score_rose(part: Pairing) -> bool:
    """Accuracy alone can rise as an agent gets worse, such as by merging everything."""
    return part.score("new") > part.score("old")


def _is_overfit(seen: Counter[int], unseen: Counter[int], alpha: float) -> bool:
    """Hold out as many PRs at random, many times, and see how rarely those gain as little as the real ones did."""
    # Unless the visible gain is itself beyond noise, luck would add to the gate's false alarms.
    if binomial_cdf(seen[-1], seen[1] + seen[-1], 0.5) > alpha:
        return False
    gains = seen + unseen
    random, draws = seeded_random(), draws_for(alpha)
    fixed = random.hypergeometric(gains[1], gains[0] + gains[-1], unseen.total(), size=draws)
    others = unseen.total() - fixed
    broken = np.zeros(draws, dtype=int)
    if others.any():  # NumPy refuses to draw a sample of none.
        broken[others > 0] = random.hypergeometric(gains[-1], gains[0], others[others > 0])
    as_little = np.count_nonzero(fixed - broken <= unseen[1] - unseen[-1])
    return bool((as_little + 1) / (draws + 1) <= alpha)


def split(pairing: Pairing) -> tuple[list[Pair], list[Pair]]:
    """Return the compared PRs that are visible, and those that are held out.

    The baseline's split holds if it has one: a change that holds out more PRs does not make its author forget them.
    """
    baseline_has_a_split = any(unit.held_out for unit in pairing.old)
    visible: list[Pair] = []
    held_out: list[Pair] = []
    for old, new in pairing.compared:
        is_held_out = old.held_out if baseline_has_a_split else new.held_out
        (held_out if is_held_out else visible).append((old, new))
    return visible, held_out


def compare_held_out(pairing: Pairing, alpha: float) -> HeldOut | None:
    """Return None unless the benchmark has both visible and held-out PRs."""
    if not any(unit.held_out for units in (pairing.old, pairing.new) for unit in units):
        return None
    visible, held_out = split(pairing)
    if not visible or not held_out:
        return None
    rubric = pairing.rubric
    is_overfit = _is_overfit(_gains(visible, rubric), _gains(held_out, rubric), alpha) and _score_rose(
        pairing.part(visible, lambda pull: not pull.held_out)
    )
    return HeldOut(_part(visible, rubric), _part(held_out, rubric), is_overfit)


def compare_newcomers(baseline: list[Unit], candidate: list[Unit], rubric: Rubric, alpha: float) -> Newcomers | None:
    """Compare the candidate's accuracy on the PRs that the baseline lacks with its accuracy on the others."""
    known = {unit.work_unit_id for unit in baseline}
    answered = [unit for unit in candidate if unit.answer != "failed"]
    old = [unit for unit in answered if unit.work_unit_id in known]
    new = [unit for unit in answered if unit.work_unit_id not in known]
    if not old or not new:
        return None
    right_old, right_new = _count_right(old, rubric), _count_right(new, rubric)
    chance = hypergeometric_tail(right_old, len(old), right_old + right_new, len(answered))
    return Newcomers(len(old), right_old / len(old), len(new), right_new / len(new), is_worse=chance <= alpha)


def _is_in(repo: str, pull: Answered) -> bool:
    return repo_of(pull.work_unit_id) == repo


def compare_repositories(pairing: Pairing, alpha: float) -> list[Repository]:
    """Return nothing for a benchmark of one repository. The repositories share the level `alpha` between them."""
    if len(repos_of([unit.work_unit_id for unit in pairing.old])) < 2:
        return []
    by_repo: defaultdict[str, list[Pair]] = defaultdict(list)
    for old, new in pairing.compared:
        by_repo[repo_of(old.work_unit_id)].append((old, new))
    repositories = []
    for repo, pairs in by_repo.items():
        part = pairing.part(pairs, partial(_is_in, repo))
        score = Scores(part.score("old"), part.score("new"))
        fell = score_fell(part, alpha / len(by_repo))
        repositories.append(Repository(repo, len(pairs), score, fell, all(map(is_held_out, pairs))))
    return repositories
