"""Hashes the files of an agent. In doubt a file counts, as asking again costs money but an old answer hides a loss."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import file_digest
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit
from urllib.request import url2pathname

from bot.formats.base import CONFIG_FILE
from bot.git import git
from bot.storage.disk import STAGING_PREFIX
from bot.storage.kinds import identify_file, is_tries_folder

# The names of what `run` keeps in the cache folder.
CACHE_NAME: Final = re.compile(r"(answers|files)-[0-9a-f]{32}(\.jsonl?)?")
NODE_LOCKFILES: Final = ("package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
_SYSTEM_PATH: Final = re.compile(r"/(usr|s?bin|lib\w*|etc|opt|var|run|proc|sys|dev|nix|snap)(/|$)")
_MAX_FILES: Final = 200_000
_MAX_BYTES: Final = 4 * 1024**3
_SKIPPED_NAMES: Final = {
    ".git",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    "paretobot-out",
    "paretobot-demo",
}
_PRINT_IMPORT_PATH: Final = "import sys; sys.stdout.write('\\0'.join([sys.version] + sys.path))"


class UnseenError(Exception):
    """What the agent depends on cannot be hashed."""


def project_around(path: Path) -> Path:
    """The git checkout that holds the path, or else its folder."""
    folder = path if path.is_dir() else path.parent
    top = git(folder, "rev-parse", "--show-toplevel")
    is_ignored = top is not None and git(folder, "check-ignore", ".") is not None
    return Path(top if top and not is_ignored else folder).resolve()


def is_system_path(path: Path) -> bool:
    """Whether the path belongs to the operating system or its programs, and not to the user's project."""
    return bool(_SYSTEM_PATH.match(path.as_posix())) and not path.is_relative_to(Path.cwd())


def _holds_installed_code(path: Path) -> bool:
    if path.name in ("node_modules", "site-packages"):
        return True
    return path.is_dir() and ((path / "pyvenv.cfg").exists() or (path / "conda-meta").exists())


def is_skipped(path: Path) -> bool:
    """Whether this is git's folder, an installed environment, a tool's cache or a folder of paretobot's."""
    if path.name in _SKIPPED_NAMES or CACHE_NAME.fullmatch(path.name) or path.name.startswith(STAGING_PREFIX):
        return True
    if is_tries_folder(path) or (path.name.startswith("history-") and (path / "cache.db").exists()):
        return True
    return _holds_installed_code(path)


def is_project_file(path: Path) -> bool:
    """Whether the path is in the working directory's project, and was not installed there."""
    project, path = project_around(Path.cwd()), path.resolve()
    folders = [folder for folder in path.parents if project in folder.parents]
    return project in path.parents and not any(_holds_installed_code(folder) for folder in folders)


def _walk(path: Path, visited: set[Path]) -> Iterator[Path]:
    """Every file at or below the path, through links too."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in visited:
        visited.add(path.resolve())
        for child in sorted(path.iterdir()):
            if not is_skipped(child):
                yield from _walk(child, visited)


def digest_file(path: Path) -> str | None:
    """None if the file cannot be read."""
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _is_paretobots(path: Path) -> bool:
    return path.name == CONFIG_FILE or identify_file(path).is_output


def digest_files(roots: Sequence[Path], ignored: Iterable[Path]) -> dict[str, str | None]:
    """Hash every file at or below the roots. paretobot's outputs and settings count only as roots themselves."""
    roots = [root.resolve() for root in roots]
    skipped = {path.resolve() for path in ignored}
    visited = set(skipped)
    files, size = [], 0
    try:
        for root in roots:
            for path in _walk(root, visited):
                if path.suffix == ".log" or path in skipped:
                    continue
                files.append(path)
                size += path.stat().st_size
                if len(files) > _MAX_FILES or size > _MAX_BYTES:
                    raise UnseenError(f"there are over {_MAX_FILES:,} files or 4 GiB around it")
        counted = [path for path in files if path in roots or not _is_paretobots(path)]
    except OSError as error:
        raise UnseenError(f"{error.filename} cannot be read") from None
    return {os.path.relpath(path): digest_file(path) for path in counted}


def _editable_source(distribution: Path) -> Path | None:
    """The folder that an editable install imports from, unless it is paretobot's own."""
    origin_file = distribution / "direct_url.json"
    if distribution.name.startswith("paretobot-") or not origin_file.is_file():
        return None
    origin = json.loads(origin_file.read_bytes())
    return Path(url2pathname(urlsplit(origin["url"]).path)) if origin.get("dir_info", {}).get("editable") else None


def python_imports(python: str, env: Mapping[str, str]) -> tuple[object, list[Path]]:
    """Return what this interpreter has installed, as JSON data, and the source folders that it imports from."""
    sources = [Path(entry) for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry]
    installed = {}
    try:
        command = [python, "-B", "-c", _PRINT_IMPORT_PATH]
        output = subprocess.check_output(command, env=env, input=b"", stderr=subprocess.DEVNULL, timeout=30)
        version, *import_path = os.fsdecode(output).split("\0")
        for folder in filter(None, import_path):
            for distribution in sorted(Path(folder).glob("*.*-info")):
                installed[str(distribution)] = digest_file(distribution / "RECORD")
                if source := _editable_source(distribution):
                    sources.append(source)
    except (OSError, ValueError, subprocess.SubprocessError):
        raise UnseenError(f"{python} does not tell what it can import") from None
    return [version, installed], sources
