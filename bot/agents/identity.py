"""An agent's identity, which answers one question: is a stored result a result of this very agent?

It is narrower than the agent's version. The version decides whether an answer may be reused, so everything counts in
doubt. The identity must stay the same on another machine, so variables, installed packages and paretobot's own version
do not count.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from bot.agents.cache.fingerprint import NODE_LOCKFILES, UnseenError, digest_files
from bot.agents.cache.version import checksum_of, make_key
from bot.formats.proposals import Call, Identity, Reads


def _checksum_of_tree(path: Path, outputs: Sequence[Path]) -> str:
    """Return one checksum for a file, or for all the files below a folder."""
    files = digest_files([path], outputs)
    return make_key(sorted((os.fsencode(name), digest) for name, digest in files.items()))


def identify(key: str, paths: Iterable[Path], outputs: Sequence[Path]) -> Identity | None:
    """Return the identity of an agent whose own files are at or below `paths`, or None if they cannot be hashed."""
    try:
        checksums = {os.path.relpath(path): _checksum_of_tree(path, outputs) for path in paths}
    except UnseenError:
        return None
    return Identity(key, checksums) if all(name.isprintable() for name in checksums) else None


def _is_own(name: str) -> bool:
    """Say whether a name in `Reads` is a file of the agent. Installed packages and the likes of ~/.config are not."""
    path = PurePath(name)
    if "*" in path.name or path.name in NODE_LOCKFILES:
        return False
    is_hidden = any(part.startswith(".") for part in path.parts if part != "..")
    return not (is_hidden and name.startswith(".."))


def changed_files(calls: Iterable[Call], outputs: Sequence[Path]) -> list[str]:
    """Return the agent's own files and folders that are no longer as they were in these calls."""
    named: set[tuple[str, str]] = set()
    read: set[tuple[str, str | None]] = set()
    for call in calls:
        reads: Reads = call.reads or {}
        named.update(call.identity.paths.items() if call.identity else ())
        read.update(reads.items())
    changed = {name for name, checksum in read if _is_own(name) and checksum_of(name) != checksum}
    for name, checksum in named:
        try:
            if _checksum_of_tree(Path(name), outputs) != checksum:
                changed.add(name)
        except UnseenError:
            changed.add(name)
    return sorted(changed)
