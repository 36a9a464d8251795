"""Finds a folder for each action and workflow that a workflow takes from another repository."""

import os
import re
import tarfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

from bot.agents.cache.fingerprint import digest_files
from bot.agents.cache.version import make_key
from bot.clones.command import SHA, GitError, init_bare, run_git
from bot.errors import InputError
from bot.network import git_variables
from bot.replay.workflow.file import WorkflowFile, add_action, add_jobs

_USES: Final = re.compile(r"(\w[\w.-]*/[\w.-]+)(?:/([^@]*))?@([^\s=]+)")
_OPTION: Final = re.compile(r"([\w.-]+/[\w.-]+(?:@[^=]+)?)=(.+)")
_STAND_INS: Final = {"actions/checkout": Path(__file__).with_name("checkout")}
_STALL: Final = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "120"}


class Source(NamedTuple):
    """`version` changes with the files. Without a `folder`, they are those of the task's own folder."""

    folder: Path | None
    version: str


def split_uses(uses: str) -> tuple[str, str]:
    """Return the OWNER/REPO@REF that a `uses` names, and the path within it."""
    match = _USES.fullmatch(uses)
    if not match:
        raise InputError(f"Cannot read `uses: {uses}`. Write OWNER/REPO@REF, ./FOLDER or $/FOLDER.")
    repo, path, ref = match.groups("")
    return f"{repo}@{ref}", path


def parse_action_options(options: Iterable[str]) -> dict[str, Path]:
    folders = {}
    for option in options:
        match = _OPTION.fullmatch(option)
        if not match:
            raise InputError(f"Cannot read --action {option!r}. Write OWNER/REPO=DIR or OWNER/REPO@REF=DIR.")
        folder = folders[match[1].lower()] = Path(match[2]).expanduser().resolve()
        if not folder.is_dir():
            raise InputError(f"--action {option}: there is no such folder. Name a checkout of that repository.")
    return folders


def _fetch(repo: str, ref: str, store: Path) -> Source:
    """A commit is downloaded once. A tag or a branch is looked up on every run, since it may have moved."""
    url = f"{os.environ.get('GITHUB_SERVER_URL') or 'https://github.com'}/{repo}"
    store.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=store) as scratch:
        directory, files = Path(scratch, "git"), Path(scratch, "files")
        init_bare(directory)
        variables = git_variables(url, Path(scratch))

        def git(*arguments: str) -> bytes:
            return run_git(directory, *arguments, settings=_STALL, variables=variables)

        sha = ref
        if not SHA.fullmatch(ref):
            names = f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}"
            listed = {name: sha for sha, name in map(bytes.split, git("ls-remote", url, *names).splitlines())}
            sha = next((listed[name].decode() for name in map(str.encode, names) if name in listed), "")
            if not sha:
                raise GitError("It has no such tag or branch.")
        if not (store / sha).is_dir():
            git("fetch", "--quiet", "--depth=1", url, sha)
            with tarfile.open(fileobj=BytesIO(git("archive", sha))) as archive:
                archive.extractall(files, filter="tar")
            with suppress(OSError):  # Another run may have been quicker.
                files.rename(store / sha)
    return Source(store / sha, sha)


def _find_source(repo: str, ref: str, given: dict[str, Path], store: Path) -> Source:
    if folder := given.get(f"{repo}@{ref}".lower()) or (_STAND_INS | given).get(repo.lower()):
        return Source(folder, make_key(list(digest_files([folder], ()).values())))
    try:
        return _fetch(repo, ref, store)
    except GitError as error:
        raise InputError(
            f"{repo}@{ref} was not fetched. Check its name and the network, or take it from a folder with "
            f"--action {repo}=DIR, as a private one needs. {error}"
        ) from None


def find_sources(
    workflow: WorkflowFile, given: dict[str, Path], store: Path, replayed: Collection[str]
) -> dict[str, Source]:
    """Return each OWNER/REPO@REF that is used, however indirectly, and add to the workflow what they need.

    A `replayed` repository is never fetched, since its files of today would show what was merged.
    """
    sources: dict[str, Source] = {}
    done: set[str] = set()
    while waiting := workflow.uses - done:
        done.add(uses := min(waiting))
        name, path = split_uses(uses)
        if name not in sources:
            repo, _, ref = name.partition("@")
            is_replayed = repo.lower() in map(str.lower, replayed)
            sources[name] = Source(None, "") if is_replayed else _find_source(repo, ref, given, store)
        root = sources[name].folder or Path()
        if path.endswith((".yml", ".yaml")):
            add_jobs(workflow, root / path, root, has_secrets=uses in workflow.heirs)
        else:
            add_action(workflow, root / path, uses, Path())
    used = {spelling.lower() for name in sources for spelling in (name, name.partition("@")[0])}
    if unused := given.keys() - used:
        raise InputError(f"{workflow.path} does not use {min(unused)}. Correct that --action, or leave it out.")
    return sources
