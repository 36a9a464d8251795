"""A benchmark's repositories, opened for replay: each one's history, rules, search index and git directory."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from bot.agents.base import TaskData
from bot.agents.cache.version import make_key
from bot.clones.locate import Remote, git_directory
from bot.errors import InputError
from bot.formats.base import repo_of
from bot.formats.config import Config
from bot.history.digest import digest_past
from bot.replay.search.index import SearchIndex
from bot.replay.session import Replayed
from bot.storage.benchmark import read_snapshot, read_truth
from bot.storage.config import read_rules
from bot.storage.history import read_histories


class FrozenPull(NamedTuple):
    """A PR of the benchmark, and the instant at which it is replayed."""

    repo: str
    number: int
    at: datetime

    @classmethod
    def of(cls, task: TaskData) -> Self:
        return cls(task["repoFullName"], task["number"], datetime.fromisoformat(task["frozenAt"]))


def _remote(cache_dir: Path) -> Remote:
    """A public repository's code can be fetched without a token."""
    from bot.github.login import find_api_url, find_token, server_url  # Only a benchmark with code needs PyGithub.

    api_url, token = find_api_url(os.environ), None
    with suppress(InputError):
        token = find_token(os.environ, api_url)
    return Remote(server_url(api_url), token, cache_dir)


class Repositories:
    """`replayed` and `git_directories` are by repository, and are known once this is open.

    The git directories hold later commits, so the agent must be kept from them.
    """

    def __init__(self, benchmark: Path, tasks: Sequence[TaskData]) -> None:
        self._benchmark = benchmark
        snapshot = read_snapshot(benchmark)
        histories = read_histories(benchmark, snapshot.snapshot_checksum)
        self._histories = {task["repoFullName"]: histories[task["repoFullName"]] for task in tasks}
        self.all_histories = list(histories.values())
        self._config = read_rules(read_truth(benchmark).options, benchmark)
        asked = [FrozenPull.of(task) for task in tasks]
        self._pasts = {
            repo: digest_past(history, [pr.at for pr in asked if pr.repo == repo])
            for repo, history in self._histories.items()
        }
        self._roles = {
            FrozenPull(repo_of(task.work_unit_id), task.number, task.frozen_at): task.author_role
            for task in snapshot.tasks
        }
        self.replayed: dict[str, Replayed] = {}
        self.git_directories: dict[str, Path] = {}

    def _rules(self, repo: str) -> Config:
        """Return the settings that shape what an agent reads, and how its writes are read."""
        defaults = Config()
        others = {name: getattr(defaults, name) for name in ("overrides", "scope", "gate", "fail_on", "template")}
        return replace(self._config.for_repo(repo), **others)

    def digest(self, task: TaskData) -> str:
        """Return a checksum of all that an agent can learn on this task. Roles are as the snapshot derived them."""
        repo, _, at = FrozenPull.of(task)
        return make_key(task["workUnitId"], at, task.get("authorRole"), self._pasts[repo][at], self._rules(repo))

    def others_than(self, pr: FrozenPull) -> list[FrozenPull]:
        """Return the repository's other PRs, newest first, beginning with those whose author has another role."""
        others = [one for one in self._roles if one.repo == pr.repo and one != pr]
        return sorted(others, key=lambda one: (self._roles[one] != self._roles.get(pr), one.at), reverse=True)

    def open(self, cache_dir: Path) -> None:
        """Fetch what code is missing into `cache_dir`."""
        for repo, history in self._histories.items():
            self.replayed[repo] = Replayed(history, self._rules(repo), SearchIndex(history))
            revisions = (revision for pull in history.pulls for revision in pull.revisions)
            if commits := {sha for one in revisions for sha in (one.base, one.head) if sha}:
                self.git_directories[repo] = git_directory(self._benchmark, repo, commits, _remote(cache_dir))
