"""The agent's own files, which it sees as they are today. Everything else stays as it was at the task's instant."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Final, TypeVar

from bot.errors import InputError
from bot.replay.workflow.file import read_workflow_file, strings_in
from bot.storage.benchmark import SNAPSHOT_FILE, TRUTH_FILE
from bot.storage.yaml import read_yaml

T = TypeVar("T")

# Each file on this machine, by its path in the agent's folder.
OwnFiles = Mapping[str, Path]

_PATH: Final = re.compile(r"[\w@+./-]+")
_WORKSPACE: Final = re.compile(r"\$\{\{\s*github\.workspace\s*\}\}|\$\{?(?:process\.env\.)?GITHUB_WORKSPACE\}?")
_SCRIPT: Final = re.compile(r".*\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|nu|ps1|go)")
_ACCOUNT_LIST: Final = re.compile(
    r"\.mailmap|\.all-contributorsrc|(?:(?:approved|allowed|trusted|blocked|banned)[_-](?:contributors|users|authors)"
    r"|(?:code)?owners(?:_aliases)?|vouched|maintainers|contributors|authors|committers|collaborators|members)"
    r"(?:\.(?:td|txt|md|rst|json|ya?ml|toml|csv))?",
    re.IGNORECASE,
)
_NOT_THE_AGENTS: Final = re.compile(r"\.github/(?:workflows/[^/]*\.ya?ml|dependabot\.ya?ml)")
_SKIPPED_FOLDERS: Final = frozenset({".git", "__pycache__"})


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that leads to one of these paths, but for the root."""
    parents = {path.rpartition("/")[0] for path in paths} - {""}
    return parents and parents | folders_of(parents)


def lay_over(below: Mapping[str, T], own: Mapping[str, T]) -> dict[str, T]:
    """Return both, without what stands where the agent has a folder, or lies under what is now one of its files."""
    beneath = tuple(f"{path}/" for path in folders_of(below).intersection(own))
    merged = {path: value for path, value in below.items() if not path.startswith(beneath)} if beneath else dict(below)
    for folder in folders_of(own):
        merged.pop(folder, None)
    return merged | dict(own)


def _workflow_texts(workflow: Path, root: Path) -> list[str]:
    """The files that a workflow's triggers name are the repository's, so only its steps and variables count."""
    documents = map(read_yaml, read_workflow_file(workflow, root).files)
    return list(strings_in([document.get(key) for document in documents for key in ("jobs", "env", "runs")]))


def _named(root: Path, texts: Iterable[str]) -> Iterator[Path]:
    """Yield the files that the texts name, the folders of the scripts among them, and local actions' folders."""
    text = _WORKSPACE.sub(".", "\n".join(texts))
    modules = [name.replace(".", "/") for name in re.findall(r"(?<!\S)-m\s+(\w[\w.]*)", text)]
    words = {*text.splitlines(), *_PATH.findall(text)}
    for word in words.union(f"{name}{end}" for name in modules for end in (".py", "/__main__.py")):
        path = Path(os.path.normpath(root / word))
        if root not in path.parents:
            continue
        # Unlike pathlib's, this function takes a word that is too long for a file's name.
        if os.path.isfile(path):  # noqa: PTH113
            yield path
            if path.parent != root and (_SCRIPT.fullmatch(path.name) or os.access(path, os.X_OK)):
                yield path.parent
        elif os.path.isdir(path) and any(path.glob("action.y*ml")):  # noqa: PTH112
            yield path


def _walk(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = set(folders) - _SKIPPED_FOLDERS
        yield from (Path(folder, name) for name in names)


def find_own_files(
    root: Path,
    command: Iterable[str] = (),
    *,
    workflow: Path | None = None,
    agent_paths: Iterable[Path] = (),
    hidden: Collection[Path] = (),
) -> dict[str, Path]:
    """Return the own files of an agent that is started in `root`, with these words or as this workflow.

    Nothing is taken from `hidden`, which names the results and the cache, nor from any benchmark or outside the root.
    """
    root = root.resolve()
    given = [Path(os.path.normpath(root / path)) for path in (*agent_paths, *filter(None, [workflow]))]
    for path in given:
        if not path.exists() or not path.resolve().is_relative_to(root):
            raise InputError(f"{path} is not in {root}. Name a file or a folder of the agent that lies there.")
    given = [path if path.is_relative_to(root) else path.resolve() for path in given]
    named = {*given, *_named(root, [*command, *(_workflow_texts(root / workflow, root) if workflow else ())])}
    found = {file: file.resolve() for path in (*named, root / ".github") for file in _walk(path) if file.is_file()}
    folders = {folder for target in found.values() for folder in target.parents if root in folder.parents}
    benchmarks = {one for one in folders if (one / TRUTH_FILE).exists() and (one / SNAPSHOT_FILE).exists()}
    barred = {*benchmarks, *(path.resolve() for path in hidden), root / ".git", root / TRUTH_FILE}
    own = {}
    for file, target in sorted(found.items()):
        name = file.relative_to(root).as_posix()
        is_allowed = root in target.parents and barred.isdisjoint((target, *target.parents))
        is_the_agents = file in named or not _NOT_THE_AGENTS.fullmatch(name)
        if is_allowed and is_the_agents and not _ACCOUNT_LIST.fullmatch(file.name):
            own[name] = file
    return own
