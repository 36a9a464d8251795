"""Which merged PRs a later merged PR reverted."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime

from bot.history.timeline import Pull

# The lines that `git revert` and GitHub's Revert button write.
_REVERT = re.compile(r"This reverts commit ([0-9a-f]{7,40})\b|^Reverts ((?:[\w.-]+/[\w.-]+)?#\d{1,9})\b", re.MULTILINE)


def revert_targets(text: str) -> list[str]:
    """The commits and PRs that a commit message or a PR's body says it reverts."""
    return [sha or pull for sha, pull in _REVERT.findall(text)] if "everts " in text else []


def find_reverts(repo: str, pulls: Sequence[Pull]) -> dict[int, datetime]:
    """When each reverted PR was first reverted."""
    merged = [(pull.merged_at, pull) for pull in pulls if pull.merged_at is not None]
    claims = [(at, pull, target) for at, pull in merged for target in (*pull.reverts, *revert_targets(pull.body))]
    named = {target[:7] for _, _, target in claims}
    owners = {sha: pull.number for _, pull in merged for sha in pull.commits if sha[:7] in named}
    shas = sorted(owners)
    reverted: dict[int, datetime] = {}
    for at, pull, target in claims:
        where, is_pull, number = target.partition("#")
        if is_pull:
            victim = int(number) if where.lower() in ("", repo.lower()) else None
        else:
            index = bisect_left(shas, target)
            victim = owners[shas[index]] if index < len(shas) and shas[index].startswith(target) else None
        if victim is not None and victim != pull.number:
            reverted[victim] = min(at, reverted.get(victim, at))
    return reverted
