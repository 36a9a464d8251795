"""Which commits and refs a session may see: those that some PR's revision had reached by its instant."""

from datetime import datetime
from functools import cache, cached_property
from typing import Final

from bot.clones.command import SHA, run_git
from bot.history.rewind import revision_at
from bot.history.timeline import History, Pull, Revision
from bot.replay.code.database import Database
from bot.replay.code.overlay import Overlay
from bot.replay.facts import head_branch
from bot.replay.session import Session

_GITHUB: Final = "GitHub <noreply@github.com>"


class Horizon:
    def __init__(self, database: Database, overlay: Overlay, history: History) -> None:
        self._database, self._overlay = database, overlay
        self._merge = cache(self._make_merge)
        self._merges: dict[str, datetime] = {}
        self._tips: dict[str, datetime] = {}
        for pull in history.pulls:
            for revision in pull.revisions:
                at = max(revision.at, pull.created_at)
                for sha in filter(SHA.fullmatch, (revision.base, revision.head)):
                    self._tips[sha] = min(at, self._tips.get(sha, at))

    @cached_property
    def _since(self) -> dict[str, datetime]:
        """When each commit that the store has was first reached. Git lists a commit before its parents."""
        arguments = "rev-list", "--ignore-missing", "--topo-order", "--parents", "--stdin"
        pending, since = dict(self._tips), {}
        for line in run_git(self._database.directory, *arguments, lines=self._tips).splitlines():
            sha, *parents = line.decode().split()
            at = since[sha] = pending.pop(sha)
            for parent in parents:
                pending[parent] = min(at, pending.get(parent, at))
        return since

    def shows(self, session: Session, sha: str) -> bool:
        sha = self._overlay.originals.get(sha, sha)
        if sha in self._tips and self._tips[sha] <= session.at:  # The usual case needs no walk of the history.
            return self._database.has(sha)
        since = self._merges.get(sha) or self._since.get(sha)
        return since is not None and since <= session.at

    def starting_with(self, session: Session, prefix: str) -> list[str]:
        known = {*self._since, *self._overlay.originals}
        return [sha for sha in known if sha.startswith(prefix) and self.shows(session, sha)]

    def _revision(self, session: Session, pull: Pull) -> Revision | None:
        revision = revision_at(pull, session.at) if pull.created_at <= session.at else None
        return revision if revision and self._database.has(revision.head) else None

    def _make_merge(self, base: str, head: str, at: datetime) -> str:
        """Make GitHub's test merge. The base is an ancestor of the head, so the merge has the head's files."""
        tree = self._database.tree_of(head)
        if base in self._overlay.originals:
            tree = self._overlay.tree(tree)
        who = f"{_GITHUB} {int(at.timestamp())} +0000"
        header = f"tree {tree}\nparent {base}\nparent {head}\nauthor {who}\ncommitter {who}"
        sha = self._database.add("commit", f"{header}\n\nMerge {head} into {base}\n".encode())
        self._merges[sha] = at
        return sha

    def branch(self, session: Session, name: str) -> str | None:
        """A branch stands at the base of the newest PR that aims at it, unless the session's own does."""
        own = session.pull(session.number)
        if revision := self._revision(session, own):
            if name == own.base_branch:
                return revision.base
            if name == head_branch(own) and not own.is_from_fork:
                return revision.head
        if name not in (own.base_branch, session.replayed.history.default_branch):
            return None
        for pull in sorted(session.replayed.history.pulls, key=lambda pull: pull.number, reverse=True):
            if (revision := self._revision(session, pull)) and session.pull(pull.number).base_branch == name:
                return self._overlay.commit(revision.base)
        return None

    def base(self, session: Session) -> str | None:
        return self.branch(session, session.pull(session.number).base_branch)

    def pull_refs(self, session: Session, pull: Pull) -> dict[str, str]:
        """Only a PR that is open has a test merge."""
        revision = self._revision(session, pull)
        if revision is None:
            return {}
        refs = {f"refs/pull/{pull.number}/head": revision.head}
        ended_for_good = pull.closed_at and pull.closed_at <= session.at
        if not ended_for_good and session.pull(pull.number).closed_at is None:
            at = max(revision.at, pull.created_at)
            refs[f"refs/pull/{pull.number}/merge"] = self._merge(revision.base, revision.head, at)
        return refs

    def fork_refs(self, session: Session) -> dict[str, str]:
        """The fork that the session's PR comes from has only that PR's branch."""
        own = session.pull(session.number)
        revision = self._revision(session, own)
        return {f"refs/heads/{head_branch(own)}": revision.head} if revision else {}

    def refs(self, session: Session) -> dict[str, str]:
        own = session.pull(session.number)
        names = filter(None, (own.base_branch, head_branch(own), session.replayed.history.default_branch))
        refs = {f"refs/heads/{name}": sha for name in names if (sha := self.branch(session, name))}
        for pull in session.replayed.history.pulls:
            refs |= self.pull_refs(session, pull)
        return refs
