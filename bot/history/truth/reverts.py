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
    if "everts " not in text:  # Nearly every text ends here, without the cost of the pattern.
        return []
    return [sha or pull for sha, pull in _REVERT.findall(text)]


class _Targets:
    """Finds the PR that a revert names, by its number or by one of its commits."""

    def __init__(self, repo: str, merged: Sequence[Pull]) -> None:
        self._repo = repo.lower()
        self._pull_of_commit = {sha: pull.number for pull in merged for sha in pull.commits}
        self._shas = sorted(self._pull_of_commit)

    def pull_number(self, target: str) -> int | None:
        if "#" in target:
            repo, _, number = target.partition("#")
            return int(number) if repo.lower() in ("", self._repo) else None
        index = bisect_left(self._shas, target)  # The target may be an abbreviated SHA.
        if index < len(self._shas) and self._shas[index].startswith(target):
            return self._pull_of_commit[self._shas[index]]
        return None


def find_reverts(repo: str, pulls: Sequence[Pull]) -> dict[int, datetime]:
    """Return when each reverted PR was first reverted, by its number."""
    targets = _Targets(repo, [pull for pull in pulls if pull.merged_at is not None])
    reverted: dict[int, datetime] = {}
    for pull in pulls:
        if pull.merged_at is None:
            continue
        for target in (*pull.reverts, *revert_targets(pull.body or "")):
            number = targets.pull_number(target)
            if number is not None and number != pull.number:
                reverted[number] = min(pull.merged_at, reverted.get(number, pull.merged_at))
    return reverted
