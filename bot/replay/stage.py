"""A benchmark's repositories with one set of own files laid over them. It gives each call its session and folder."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from bot.clones.command import GitError, run_git
from bot.history.timeline import History
from bot.replay.code.folders import Folders
from bot.replay.code.store import GitCode
from bot.replay.own_labels import find_named_labels
from bot.replay.repositories import FrozenPull, Repositories
from bot.replay.session import Session


def _is_checked_out_here(directory: Path, history: History) -> bool:
    """Whether the working directory has most of the repository's top level, as of its newest PR.

    An agent may be kept in a folder of its own. That folder lacks the repository's files, but they are not gone.
    """
    revisions = (revision for pull in history.pulls for revision in pull.revisions if revision.base)
    newest = max(revisions, key=attrgetter("at"))
    with suppress(GitError):
        names = os.fsdecode(run_git(directory, "ls-tree", "-z", "--name-only", newest.base)).split("\0")[:-1]
        return 2 * sum(map(os.path.lexists, names)) > len(names)
    return False


class Stage:
    """`removed` holds the paths and patterns that no longer exist today. The `stack` closes what is opened."""

    def __init__(
        self, repositories: Repositories, own_files: Mapping[str, Path], removed: Collection[str], stack: ExitStack
    ) -> None:
        self._own_labels = find_named_labels(own_files)
        self._replayed = dict(repositories.replayed)
        self._folders: dict[str, Folders] = {}
        self._codes: dict[str, GitCode] = {}
        for repo, replayed in repositories.replayed.items():
            if directory := repositories.git_directories.get(repo):
                gone = removed if removed and _is_checked_out_here(directory, replayed.history) else ()
                code = self._codes[repo] = GitCode(directory, replayed.history, own_files, gone)
                stack.callback(code.close)
                self._replayed[repo] = replace(replayed, code=code)
            else:
                contents = {name: source.read_bytes() for name, source in own_files.items()}
                self._replayed[repo] = replace(replayed, own_files=contents)
            self._folders[repo] = stack.enter_context(closing(Folders(self._codes.get(repo), own_files)))

    def start_session(self, pr: FrozenPull) -> Session:
        replayed = replace(self._replayed[pr.repo], own_labels=self._own_labels)
        if code := self._codes.get(pr.repo):
            replayed = replace(replayed, history=code.history_for(pr.number, pr.at))
        return Session(replayed, pr.number, pr.at, datetime.now(UTC))

    @contextmanager
    def folder_for(self, session: Session) -> Iterator[Path]:
        with self._folders[session.repo].lay(session) as folder:
            yield folder

    def missing_files(self) -> list[str]:
        """Return the files that were left out because a clone lacks their objects."""
        return sorted({path for code in self._codes.values() for path in code.overlay.missing})
