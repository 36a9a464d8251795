"""Runs git so that neither the user's settings nor their attributes change what it does."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Final

from bot.errors import InputError

SHA: Final = re.compile(r"[0-9a-f]{40}")

_SETTINGS: Final = {"core.attributesFile": os.devnull, "core.quotePath": "false", "maintenance.auto": "false"}
_VARIABLES: Final = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_KEPT_VARIABLES: Final = ("GIT_ALLOW_PROTOCOL", "GIT_EXEC_PATH")


class GitError(InputError):
    """Git could not be started, or failed."""


def _environment(directory: Path, settings: Mapping[str, str], variables: Mapping[str, str]) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name in _KEPT_VARIABLES}
    pairs = {**_SETTINGS, **settings}
    env |= {**_VARIABLES, **variables, "GIT_DIR": str(directory), "GIT_CONFIG_COUNT": str(len(pairs))}
    for index, (key, value) in enumerate(pairs.items()):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env


def run_git(
    directory: Path,
    *arguments: str,
    lines: Iterable[str] | bytes = (),
    settings: Mapping[str, str] = {},
    variables: Mapping[str, str] = {},
    output: IO[bytes] | None = None,
) -> bytes:
    """Give git the `lines`, and return what it prints, unless that goes to `output`.

    `settings` travel in the environment, so one of them may be a secret.
    """
    env = _environment(directory, settings, variables)
    given = lines if isinstance(lines, bytes) else "".join(f"{line}\n" for line in lines).encode()
    try:
        done = subprocess.run(
            ["git", *arguments], input=given, stdout=output or subprocess.PIPE, stderr=subprocess.PIPE, env=env
        )
    except OSError as error:
        raise GitError(f"git could not be started ({error.strerror}). Install git 2.32 or later.") from None
    if done.returncode:
        raise GitError(f"`git {arguments[0]}` failed: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done.stdout or b""


def start_git(directory: Path, *arguments: str) -> subprocess.Popen[bytes]:
    """Start a git that answers one request after another, until its input is closed."""
    env, pipe = _environment(directory, {}, {}), subprocess.PIPE
    return subprocess.Popen(["git", *arguments], stdin=pipe, stdout=pipe, env=env, start_new_session=True)


def init_bare(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    run_git(directory, "init", "--bare", "--quiet", "--template=")


def init_borrowing(directory: Path, lender: Path) -> None:
    """Make an empty repository that borrows another's objects, and so has none of its refs or settings."""
    init_bare(directory)
    (directory / "objects/info/alternates").write_bytes(bytes(lender.absolute() / "objects") + b"\n")
