"""The repository's files as the APIs read them: from git, or only the agent's own where the benchmark has no code."""

from hashlib import sha1
from pathlib import PurePosixPath

from bot.history.rewind import revision_at
from bot.replay.messages import Unserved
from bot.replay.session import MADE_UP_BASE, NO_CODE, Code, Entry, Session


def _object_id(kind: str, content: bytes) -> str:
    return sha1(f"{kind} {len(content)}\0".encode() + content, usedforsecurity=False).hexdigest()


class OwnFilesOnly:
    """Reads like `Code`. Nobody knows whether any other path existed, so it is unserved rather than a 404."""

    def resolve(self, session: Session, ref: str | None) -> str:
        """The own files lie over the base and the test merge, and not over a PR's head."""
        pull = session.pull(session.number)
        revision = revision_at(pull, session.at)
        base = revision.base if revision else MADE_UP_BASE
        branches = (pull.base_branch, session.replayed.history.default_branch)
        name = (ref or "HEAD").removeprefix("refs/").removeprefix("heads/")
        if name not in ("HEAD", base, f"pull/{pull.number}/merge", *branches):
            raise Unserved(NO_CODE)
        return base

    def tree(self, session: Session, sha: str) -> list[Entry]:
        files = session.replayed.own_files
        folders = {str(folder) for path in files for folder in PurePosixPath(path).parents[:-1]}
        entries = [Entry(path, "file", _object_id("blob", content), len(content)) for path, content in files.items()]
        entries += [Entry(path, "dir", _object_id("tree", path.encode()), 0) for path in folders]
        return sorted(entries, key=lambda entry: entry.path)

    def read(self, session: Session, sha: str, path: str) -> tuple[Entry, bytes | list[Entry]]:
        session.files_read.add(path)
        entries = {entry.path: entry for entry in self.tree(session, sha)}
        if path in session.replayed.own_files:
            return entries[path], session.replayed.own_files[path]
        children = [entry for entry in entries.values() if entry.path.rpartition("/")[0] == path]
        if not children:
            raise Unserved(NO_CODE)
        session.note_stand_in("a folder with only the agent's own files, where the benchmark has no code")
        return entries.get(path) or Entry("", "dir", _object_id("tree", b""), 0), children


def files_of(session: Session) -> Code | OwnFilesOnly:
    return session.replayed.code or OwnFilesOnly()
