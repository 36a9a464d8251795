"""What a local agent depends on. In doubt a thing counts: a miss costs money, a stale answer hides a regression."""

import glob
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import file_digest
from importlib.metadata import distributions
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit
from urllib.request import url2pathname

from bot.agents.cache import CACHE_NAME
from bot.git import git

_MAX_FILES: Final = 200_000
_MAX_BYTES: Final = 4 * 1024**3
_SKIPPED_FOLDERS: Final = re.compile(
    r"\.git|\..*_cache|__pycache__|node_modules|site-packages|paretobot-(out|demo)|history-\d+"
)
# How what `run`, `score`, `compare` and `leaderboard` write begins, in each format that can be told from a user's file.
_OWN_OUTPUT: Final = re.compile(
    rb'\{\s*"schemaVersion": ?1,\s*"(report|verdict|snapshotRef": "\w+",\s*"(subjectId|prs))"'
    rb'|\{"pr":\d+,[^\n]*"paretobot":\{'
    rb"|<!doctype html>\n[^\0]{0,500}<title>paretobot: |\S+ \*\*paretobot: \w+\*\* |\*\*Leaderboard on [\d,]+ settled"
)
# Variables that differ between shells or machines without changing an answer, and credentials.
_NOT_SETTINGS: Final = re.compile(
    r"_|SHLVL|(OLD)?PWD|HOSTNAME|COLUMNS|LINES|DISPLAY|WINDOWID|TMPDIR|TE?MP|LS_COLORS|COLORTERM|MEMORY_PRESSURE_\w+"
    r"|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|ImageVersion|ENABLE_RUNNER_TRACING|SECURITYSESSIONID"
    r"|(TERM|TMUX|SSH|XDG|DBUS|STATS|VSCODE|ITERM|KITTY|WT|PYTEST)(_\w+)?|\w+_(API_KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD)"
)


class UnseenError(Exception):
    """What lies around the agent cannot be hashed."""


def _project(path: Path) -> Path:
    """The git checkout that holds the path, else its folder."""
    folder = path if path.is_dir() else path.parent
    top = git(folder, "rev-parse", "--show-toplevel")
    is_ignored = top is not None and git(folder, "check-ignore", ".") is not None
    return Path(top) if top and not is_ignored else folder


def _files(path: Path, seen: set[Path], ask_git: bool = True) -> Iterator[Path]:
    """Every file at or below the path that git does not ignore, through submodules and links; and `.env` files."""
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in seen:
        seen.add(real)
        listing = git(path, "ls-files", "-z", "--cached", "--others", "--exclude-standard") if ask_git else None
        children = [path / name for name in listing.split("\0") if name] if listing else list(path.iterdir())
        for child in {*children, *(file for folder in {c.parent for c in children} for file in folder.glob(".env*"))}:
            parts = child.relative_to(path).parts
            is_skipped = any(_SKIPPED_FOLDERS.fullmatch(part) or CACHE_NAME.fullmatch(part) for part in parts)
            if not is_skipped and not (child / "pyvenv.cfg").exists():
                yield from _files(child, seen, bool(listing))


def digest_file(path: Path) -> str | None:
    """None for what cannot be part of an agent: a missing file, a log, or paretobot's own output."""
    if path.suffix == ".log" or not path.is_file():
        return None
    with path.open("rb") as file:
        if _OWN_OUTPUT.match(file.read(16384)):
            return None
        file.seek(0)
        return file_digest(file, "sha256").hexdigest()


def _importable_sources() -> list[Path]:
    """Code that Python can import from elsewhere, and that can change without a new version."""
    folders = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    for package in distributions():
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable") and package.name != "paretobot":
            folders.append(Path(url2pathname(urlsplit(origin["url"]).path)))
    return folders


def digest_files(entry_points: Sequence[Path], only: Sequence[Path], ignored: Iterable[Path]) -> dict[str, str]:
    """Hash the projects around the entry points and the working directory, or else `only` and the entry points."""
    roots = list(only) or [_project(path.resolve()) for path in (*entry_points, Path.cwd())] + _importable_sources()
    skipped = {path.resolve() for path in ignored}
    digests, size, seen = {}, 0, set[Path]()
    try:
        for count, path in enumerate(file for root in (*roots, *entry_points) for file in _files(root.resolve(), seen)):
            if skipped.isdisjoint((path, *path.parents)) and path.is_file():
                size += path.stat().st_size
                if count > _MAX_FILES or size > _MAX_BYTES:
                    raise UnseenError(f"there are over {_MAX_FILES:,} files or 4 GiB around it")
                if digest := digest_file(path):
                    digests[os.path.relpath(path)] = digest
    except OSError as error:
        raise UnseenError(f"{error.filename} cannot be read") from None
    return digests


def drop_doubtful_bytecode(names: Iterable[str]) -> None:
    """Python trusts bytecode whose source has the same size and second, so it can miss an edit that our hash sees."""
    for source in (Path(name) for name in names if name.endswith(".py")):
        for compiled in source.parent.glob(f"__pycache__/{glob.escape(source.stem)}.*.pyc"):
            with suppress(OSError):
                if compiled.stat().st_mtime <= source.stat().st_mtime:
                    compiled.unlink()


def surroundings(env: Mapping[str, str]) -> object:
    """The settings in the environment, and the Python packages that are installed."""
    settings = {name: value for name, value in env.items() if not _NOT_SETTINGS.fullmatch(name)}
    packages = sorted(path.name for folder in sys.path if folder for path in Path(folder).glob("*.dist-info"))
    return [settings, packages, sys.version]
