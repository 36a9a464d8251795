"""The own files that can be found without running the agent: those that its command or its workflow names."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Final

from bot.agents.cache.fingerprint import is_skipped
from bot.errors import InputError
from bot.git import git
from bot.replay.workflow.file import read_workflow_file, strings_in
from bot.storage.benchmark import SNAPSHOT_FILE, TRUTH_FILE
from bot.storage.kinds import identify_file
from bot.storage.yaml import read_yaml

_PATH: Final = re.compile(r"[\w@+./-]+")
_WORKSPACE: Final = re.compile(r"\$\{\{\s*github\.workspace\s*\}\}|\$\{?(?:process\.env\.)?GITHUB_WORKSPACE\}?|\$(?=/)")
_SCRIPT: Final = re.compile(r".*\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|nu|ps1|go)")
_MANIFEST: Final = re.compile(
    r"(.*/)?(package(-lock)?\.json|pnpm-lock\.yaml|.*\.lock|requirements.*\.txt|pyproject\.toml|go\.(mod|sum)"
    r"|Cargo\.toml|Gemfile|Makefile|action\.ya?ml)"
)
_NOT_THE_AGENTS: Final = re.compile(r"\.github/(?:workflows/[^/]*\.ya?ml|dependabot\.ya?ml)")
_SKIPPED_FOLDERS: Final = frozenset({".git", "__pycache__"})


def is_script(name: str) -> bool:
    return bool(_SCRIPT.fullmatch(name))


def is_manifest(name: str) -> bool:
    """Whether a file says what to install or how to start it."""
    return bool(_MANIFEST.fullmatch(name))


def is_code(name: str, source: Path) -> bool:
    """Whether a file is a script, a manifest or a workflow, and so no document or list."""
    with source.open("rb") as file:
        has_interpreter = file.read(2) == b"#!"
    return has_interpreter or is_script(name) or is_manifest(name) or name.startswith(".github/workflows/")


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


def _allowed(root: Path, files: Iterable[Path], hidden: Collection[Path]) -> dict[str, Path]:
    """Return the files by their paths in `root`, without those of a benchmark, of `hidden` or from outside."""
    found = {file: file.resolve() for file in files if file.is_file()}
    folders = {folder for target in found.values() for folder in target.parents if root in folder.parents}
    benchmarks = {one for one in folders if (one / TRUTH_FILE).exists() and (one / SNAPSHOT_FILE).exists()}
    barred = {*benchmarks, *(path.resolve() for path in hidden), root / ".git", root / TRUTH_FILE}
    return {
        file.relative_to(root).as_posix(): file
        for file, target in sorted(found.items())
        if root in target.parents and barred.isdisjoint((target, *target.parents))
    }


def working_tree(root: Path, hidden: Collection[Path]) -> dict[str, Path]:
    """Return today's files, without those that git ignores, installed packages and what paretobot wrote."""
    root = root.resolve()
    listing = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = [root / name for name in listing.split("\0")] if listing else list(_walk(root))
    folders = {folder for file in files for folder in file.parents if root in folder.parents}
    allowed = _allowed(root, files, [*hidden, *filter(is_skipped, folders)])
    return {name: file for name, file in allowed.items() if not identify_file(file).is_output}


def find_named_files(
    root: Path,
    command: Iterable[str] = (),
    *,
    workflow: Path | None = None,
    agent_paths: Iterable[Path] = (),
    hidden: Collection[Path] = (),
) -> dict[str, Path]:
    """Return the named files of an agent that is started in `root`, with these words or as this workflow.

    Nothing is taken from `hidden`, which names the results and the cache, nor from any benchmark or outside the root.
    """
    root = root.resolve()
    given = [Path(os.path.normpath(root / path)) for path in (*agent_paths, *filter(None, [workflow]))]
    for path in given:
        if not path.exists() or not path.resolve().is_relative_to(root):
            raise InputError(f"{path} is not in {root}. Name a file or a folder of the agent that lies there.")
    given = [path if path.is_relative_to(root) else path.resolve() for path in given]
    named = {*given, *_named(root, [*command, *(_workflow_texts(root / workflow, root) if workflow else ())])}
    files = _allowed(root, (file for path in (*named, root / ".github") for file in _walk(path)), hidden)
    return {name: file for name, file in files.items() if file in named or not _NOT_THE_AGENTS.fullmatch(name)}
