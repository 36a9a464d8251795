"""A benchmark's repositories, opened for replay: each one's history, rules, search index, code and folders."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from bot.agents.base import TaskData
from bot.agents.cache.answers import make_key
from bot.clones.locate import Remote, git_directory
from bot.errors import InputError
from bot.formats.config import Config
from bot.history.digest import digest_past
from bot.history.timeline import History
from bot.replay.code.folders import Folders
from bot.replay.code.own_files import OwnFiles
from bot.replay.code.store import GitCode
from bot.replay.search.index import SearchIndex
from bot.replay.session import Replayed, Session
from bot.storage.benchmark import read_snapshot, read_truth
from bot.storage.config import read_rules
from bot.storage.history import read_histories


class _Opened(NamedTuple):
    replayed: Replayed
    folders: Folders


def _instant(task: TaskData) -> datetime:
    return datetime.fromisoformat(task["frozenAt"])


def _remote(cache_dir: Path) -> Remote:
    """A public repository's code can be fetched without a token."""
    from bot.github.login import find_api_url, find_token, server_url  # Only a benchmark with code needs PyGithub.

    api_url, token = find_api_url(os.environ), None
    with suppress(InputError):
        token = find_token(os.environ, api_url)
    return Remote(server_url(api_url), token, cache_dir)


class Repositories:
    """`git_directories` hold later commits, so the agent must be kept from them. They are known once this is open."""

    def __init__(self, benchmark: Path, tasks: Sequence[TaskData]) -> None:
        self._benchmark = benchmark
        histories = read_histories(benchmark, read_snapshot(benchmark).snapshot_checksum)
        self._histories = {task["repoFullName"]: histories[task["repoFullName"]] for task in tasks}
        self._config = read_rules(read_truth(benchmark).options, benchmark)
        self._pasts = {
            repo: digest_past(history, [_instant(task) for task in tasks if task["repoFullName"] == repo])
            for repo, history in self._histories.items()
        }
        self._opened: dict[str, _Opened] = {}
        self.git_directories: list[Path] = []

    def _rules(self, repo: str) -> Config:
        """Return the settings that shape what an agent reads, and how its writes are read."""
        defaults = Config()
        others = {name: getattr(defaults, name) for name in ("overrides", "scope", "gate", "fail_on", "template")}
        return replace(self._config.for_repo(repo), **others)

    def digest(self, task: TaskData) -> str:
        """Return a checksum of all that an agent can learn on this task. Roles are as the snapshot derived them."""
        repo, at = task["repoFullName"], _instant(task)
        return make_key(task["workUnitId"], at, task.get("authorRole"), self._pasts[repo][at], self._rules(repo))

    def _open_code(self, history: History, own_files: OwnFiles, cache_dir: Path) -> GitCode | None:
        commits = {sha for pull in history.pulls for one in pull.revisions for sha in (one.base, one.head) if sha}
        if not commits:
            return None
        directory = git_directory(self._benchmark, history.repo, commits, _remote(cache_dir))
        self.git_directories.append(directory)
        return GitCode(directory, own_files)

    def open(self, own_files: OwnFiles, cache_dir: Path, stack: ExitStack) -> None:
        """Fetch what code is missing into `cache_dir`. The `stack` closes what is opened."""
        for repo, history in self._histories.items():
            code = self._open_code(history, own_files, cache_dir)
            if code:
                stack.callback(code.close)
            folders = stack.enter_context(closing(Folders(code, own_files)))
            self._opened[repo] = _Opened(Replayed(history, self._rules(repo), SearchIndex(history), code), folders)

    def start_session(self, task: TaskData) -> Session:
        return Session(self._opened[task["repoFullName"]].replayed, task["number"], _instant(task), datetime.now(UTC))

    def folders_for(self, task: TaskData) -> Folders:
        return self._opened[task["repoFullName"]].folders
