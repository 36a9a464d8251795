"""Opens the stored answers of an agent's version, and says why they could not be used when that is a surprise."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from bot.agents.cache.answers import AnswerStore, Elsewhere, open_answers
from bot.agents.cache.version import Version, make_key

_HOW_TO_NARROW: Final = "If the agent does not use that, name the agent's own files with --agent-path."


class LastRun(Struct):
    """The files of an agent's version when it last ran from this folder, and those that it was seen to open."""

    files: dict[str, str | None] = {}
    opened: list[str] = []


def _last_run_file(folder: Path, agent: str) -> Path:
    return folder / f"files-{make_key('last run', agent, os.fsencode(Path.cwd()))}.json"


def recall_last_run(folder: Path, agent: str) -> LastRun:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_last_run_file(folder, agent).read_bytes(), type=LastRun)
    return LastRun()


def _printable(version: Version) -> dict[str, str | None]:
    return {name: digest for name, digest in version.files.items() if name.isprintable()}


def _remember_run(folder: Path, version: Version) -> None:
    """A run that made no calls saw nothing, and so keeps what the last one saw."""
    last, files = recall_last_run(folder, version.name), _printable(version)
    opened = {*version.own_files(), *(last.opened if last.files == files else ())}
    inside = sorted(name for name in opened if name.isprintable() and not name.startswith(".."))
    with suppress(OSError):
        _last_run_file(folder, version.name).write_bytes(msgspec.json.encode(LastRun(files, inside)))


def explain_miss(version: Version, folder: Path | None, store: AnswerStore) -> str | None:
    """Name what makes the agent run again, unless the user plainly edited the agent."""
    if not store.missing:
        return None
    if store.outdated_by:
        names = ", ".join(sorted(store.outdated_by)[:3])
        return f"The agent runs again, because it uses something that has changed: {names}."
    last = recall_last_run(folder, version.name) if folder else LastRun()
    changed = sorted({name for name, _ in last.files.items() ^ _printable(version).items()})
    if not last.files or not changed or store.has_found_any or not version.is_whole_project:
        return None
    if set(changed).isdisjoint([*last.opened, *version.opened]):
        return f"The agent runs again, as this changed since the last run: {', '.join(changed[:3])}. {_HOW_TO_NARROW}"
    return None


@contextmanager
def open_store(
    version: Version, folder: Path | None, elsewhere: Elsewhere, warn: Callable[[str], None]
) -> Iterator[AnswerStore]:
    """Yield the store for one run. However the block ends, the answers that may be kept are uploaded."""
    with open_answers(folder, version.key) if folder else nullcontext() as disk:
        store = AnswerStore(version, disk, elsewhere)
        try:
            yield store
        finally:
            # Answers from after an edit would be filed under the version from before it.
            if store.added and (edited := version.find_edit()):
                hint = f" {_HOW_TO_NARROW}" if version.is_whole_project and edited in version.files else ""
                warn(f"{edited} changed while the agent ran, so this run's answers are not kept.{hint}")
                store.roll_back()
            store.note_rewritten_files()
            if folder and version.files:
                _remember_run(folder, version)
            store.upload()
