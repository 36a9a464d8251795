"""An agent that is a command line: one process a task, the task on stdin and the answer on stdout."""

import asyncio
import os
import re
import shlex
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from shutil import which
from typing import Final

import msgspec

from bot.agents.base import CallFailed, TaskData
from bot.agents.cache.fingerprint import is_project_file
from bot.agents.kinds.local import LocalAgent
from bot.agents.kinds.processes import Workspace
from bot.agents.kinds.python import find_module
from bot.agents.meter import note_reply
from bot.agents.replies import read_command_output
from bot.errors import InputError
from bot.formats.proposals import Proposal

_PYTHON: Final = re.compile(r"python[\d.]*(\.exe)?")
_INTERPRETERS: Final = re.compile(r"(python[\d.]*|node|bash|sh|ruby|perl)(\.exe)?")


def _existing_files(words: list[str]) -> list[Path]:
    return [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113 - a word may be too long for a path


def _shebang(program: Path) -> list[str]:
    """The words of the program's #! line, if it has one."""
    with suppress(OSError), program.open("rb") as file:
        if file.read(2) == b"#!":
            return os.fsdecode(file.readline(1024)).split()
    return []


def parse_command(command: str) -> tuple[list[str], Path]:
    """Return a command line's words, and the program that it starts."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"Cannot read the agent's command line: {error}. Check its quotes.") from None
    program = which(words[0]) if words else None
    if program is None:
        raise InputError(
            f"The agent {command!r} is not a program that can be run. Give a command line such as "
            "'python agent.py' (a script needs chmod +x), or builtin:NAME, python:module:function or openai:MODEL."
        )
    return words, Path(program)


def files_among(words: list[str]) -> list[Path]:
    """Return the files that a command's arguments name, as in `rules.txt` or `--rules=rules.txt`."""
    return _existing_files([word.rpartition("=")[2] for word in words[1:]])


def find_entry_points(words: list[str], program: Path) -> list[Path]:
    """Return the user's script or module that a command starts, if it is plain to see."""
    if not _INTERPRETERS.fullmatch(program.name):
        return [program] if is_project_file(program) else []
    for before, word in pairwise(words):
        if before == "-m":
            return find_module(word)
        if not word.startswith("-"):
            return _existing_files([word])
    return []


def _find_python(program: Path) -> str:
    """A program that does not name a Python may still start one, most likely paretobot's own."""
    for word in (str(program), *_shebang(program)):
        if _PYTHON.fullmatch(Path(word).name):
            return which(word) or word
    return sys.executable


class CommandAgent(LocalAgent):
    def __init__(self, command: str, env: dict[str, str], timeout: float) -> None:
        self._argv, program = parse_command(command)
        entry_points = find_entry_points(self._argv, program)
        calls_a_service = any("://" in word for word in self._argv)
        super().__init__(env, timeout, [] if calls_a_service else entry_points, _find_python(program))
        self.named_files = [program, *entry_points, *files_among(self._argv)]

    async def ask(self, task: TaskData) -> Proposal:
        return await asyncio.to_thread(self._ask_in_thread, task)

    def _ask_in_thread(self, task: TaskData) -> Proposal:
        with self._children.run(self._argv, Workspace(), msgspec.json.encode(task) + b"\n", self._timeout) as ended:
            child, output = ended
            note_reply(output)
            if code := child.process.returncode:
                with suppress(CallFailed):
                    read_command_output(output, task)  # This charges any cost that it printed before it failed.
                raise child.failure(f"exited with code {code}")
            if not output.strip():
                raise child.failure("printed nothing; print the answer as JSON on standard output")
            try:
                return read_command_output(output, task)
            except CallFailed as error:
                raise child.failure(str(error)) from None
