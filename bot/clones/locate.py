"""Finds a git directory that holds some commits: the user's clone, or one in the cache that is fetched into."""

from base64 import b64encode
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple
from urllib.parse import quote, urlsplit

import msgspec

from bot.clones.command import SHA, GitError, init_bare, run_git
from bot.errors import InputError
from bot.formats.options import SnapshotOptions, find_path
from bot.git import git
from bot.network import git_variables
from bot.storage.benchmark import TRUTH_FILE
from bot.storage.codec import decode
from bot.storage.disk import read_bytes
from bot.storage.spare import whole

_REFS: Final = "refs/commits/"
_REFUSALS: Final = ("not our ref", "unadvertised object")
_STALL_SECONDS: Final = 120


class Remote(NamedTuple):
    """A GitHub, such as https://github.com, and the cache folder for what is fetched from it."""

    server_url: str
    token: str | None
    cache_dir: Path


class _Made(msgspec.Struct):
    """The one part of `truth.json` that holds no answers."""

    options: SnapshotOptions | None = None


def open_clone(folder: Path) -> Path:
    """Return the git directory of the user's clone, which is only ever read."""
    directory = git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
    if directory is None:
        raise InputError(
            f"git cannot read --clone {folder}. Check that git is installed, and pass a folder that "
            "`git clone --mirror` made, or --no-clone to do without it."
        )
    if Path(directory, "shallow").exists():
        raise InputError(f"--clone {folder} is shallow, so it lacks merge bases. Run `git fetch --unshallow` in it.")
    return Path(directory)


def fetch_commits(remote: Remote, repo: str, commits: Collection[str]) -> Path:
    """Return the repository's git directory in the cache, with those of the commits that GitHub still has.

    All are asked for at once. GitHub refuses the whole request for a commit that is gone, which is then dropped.
    """
    url = f"{remote.server_url}/{repo}.git"
    directory = remote.cache_dir.resolve() / "git" / quote(f"{urlsplit(url).netloc}/{repo}".lower(), safe="")
    init_bare(directory)
    # Git writes a ref only once all that it leads to has arrived.
    held = run_git(directory, "for-each-ref", "--format=%(objectname)", _REFS).decode().split()
    missing = set(filter(SHA.fullmatch, commits)).difference(held)
    settings = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": str(_STALL_SECONDS), "protocol.version": "2"}
    if remote.token:
        login = b64encode(f"x-access-token:{remote.token}".encode()).decode()
        settings[f"http.{remote.server_url}/.extraHeader"] = f"Authorization: Basic {login}"
    arguments = "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--stdin", url
    with TemporaryDirectory() as scratch:
        variables = git_variables(url, Path(scratch)) if missing else {}
        while missing:
            refspecs = [f"{sha}:{_REFS}{sha}" for sha in sorted(missing)]
            try:
                run_git(directory, *arguments, lines=refspecs, settings=settings, variables=variables)
                break
            except GitError as error:
                gone = missing.intersection(SHA.findall(str(error)))
                if not gone or not any(refusal in str(error) for refusal in _REFUSALS):
                    raise GitError(
                        f"The code of {repo} was not fetched. Check the network, and that the token may read the "
                        f"repository's contents. {error}"
                    ) from None
                missing -= gone
    return directory


def git_directory(benchmark: Path, repo: str, commits: Collection[str], remote: Remote) -> Path:
    """Return a git directory that holds these commits of a benchmark's repository, with their files and ancestry.

    It is the benchmark's `--clone` if that is there and has them all, and else the cache. A commit that GitHub no
    longer has is absent. The directory holds later commits too, so an agent must never be able to read it.
    """
    path = whole(benchmark) / TRUTH_FILE
    options = decode(read_bytes(path), _Made, path, "Restore it.").options or SnapshotOptions(repos=[])
    clones = dict(zip(map(str.lower, options.repos), options.clones, strict=False))
    if (stored := clones.get(repo.lower())) and (folder := find_path(stored, benchmark)).is_dir():
        directory = open_clone(folder)
        if b" missing" not in run_git(directory, "cat-file", "--batch-check", lines=filter(SHA.fullmatch, commits)):
            return directory
    return fetch_commits(remote, repo, commits)
