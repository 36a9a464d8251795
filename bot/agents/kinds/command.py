"""An agent that is a command line: one process a task, the task on stdin and the answer on stdout."""

import asyncio
import os
import re
import shlex
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise, takewhile
from pathlib import Path
from shutil import which
from tempfile import TemporaryFile
from typing import IO, Final

import msgspec

from bot.agents.base import Agent, CallFailed, TaskData
from bot.agents.cache.fingerprint import is_project_file
from bot.agents.cache.reads import PYTHON_HOOK
from bot.agents.kinds.processes import Child, Children, Workspace
from bot.agents.kinds.python import find_module
from bot.agents.meter import note_reply
from bot.agents.replies import MAX_REPLY_BYTES, read_command_output
from bot.errors import InputError
from bot.formats.proposals import Proposal

_PYTHON: Final = re.compile(r"python[\d.]*(\.exe)?")
# With -E, -I or -S, Python does not load a `sitecustomize` from PYTHONPATH.
_ISOLATING_FLAGS: Final = re.compile(r"-[bBdOPqsuv]*[EIS][bBdEIOPqsSuv]*")
_INTERPRETERS: Final = re.compile(r"(python[\d.]*|node|bash|sh|ruby|perl)(\.exe)?")


def _existing_files(words: list[str]) -> list[Path]:
    return [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113 - a word may be too long for a path


def _shebang(program: Path) -> list[str]:
    """The words of the program's #! line, if it has one."""
    with suppress(OSError), program.open("rb") as file:
        if file.read(2) == b"#!":
            return os.fsdecode(file.readline(1024)).split()
    return []


def _read_end(file: IO[bytes]) -> bytes:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - MAX_REPLY_BYTES))
    return file.read().removeprefix(BOM_UTF8)


class CommandAgent(Agent):
    open_files_per_call = 5

    def __init__(self, command: str, env: dict[str, str], timeout: float) -> None:
        try:
            self._argv = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise InputError(f"Cannot read the agent's command line: {error}. Check its quotes.") from None
        program = which(self._argv[0]) if self._argv else None
        if program is None:
            raise InputError(
                f"The agent {command!r} is not a program that can be run. Give a command line such as "
                "'python agent.py' (a script needs chmod +x), or builtin:NAME, python:module:function or openai:MODEL."
            )
        self._program = Path(program)
        self._hooked_argv: list[str] | None = None
        self._children, self._timeout = Children(env), timeout

    @contextmanager
    def _run(self, argv: Sequence[str], workspace: Workspace, given: bytes) -> Iterator[tuple[Child, bytes]]:
        """Run a process to its end, and yield it with the end of its output. Raise CallFailed if it times out."""
        # Files rather than pipes: nothing blocks on an agent that reads no input or leaves a process behind.
        with TemporaryFile() as stdin, TemporaryFile() as stdout:
            stdin.write(given)
            stdin.seek(0)
            child = self._children.start(argv, workspace, stdin, stdout)
            try:
                with child.time_limit(self._timeout):
                    child.process.wait()
                yield child, _read_end(stdout)
            finally:
                self._children.end(child)

    async def ask(self, task: TaskData) -> Proposal:
        return await asyncio.to_thread(self._ask_in_thread, task)

    def _ask_in_thread(self, task: TaskData) -> Proposal:
        with self._run(self._hooked_argv or self._argv, Workspace(), msgspec.json.encode(task) + b"\n") as ended:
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

    def definition(self) -> object:
        calls_out = any("://" in word for word in self._argv)
        return self._argv if self.entry_points() and not calls_out else None

    def entry_points(self) -> list[Path]:
        if not _INTERPRETERS.fullmatch(self._program.name):
            return [self._program] if is_project_file(self._program) else []
        for before, word in pairwise(self._argv):
            if before == "-m":
                return find_module(word)
            if not word.startswith("-"):
                return _existing_files([word])
        return []

    def local_files(self) -> list[Path]:
        named = _existing_files([word.rpartition("=")[2] for word in self._argv[1:]])
        return [self._program, *self.entry_points(), *named]

    def python(self) -> str:
        """A program that does not name a Python may still start one, most likely paretobot's own."""
        for word in (str(self._program), *_shebang(self._program)):
            if _PYTHON.fullmatch(Path(word).name):
                return which(word) or word
        return sys.executable

    def scripts(self) -> list[Path]:
        return [] if _PYTHON.fullmatch(self._program.name) else self.entry_points()

    def log_reads(self, folder: Path) -> None:
        """A Python that would skip the hook is given it as its script, and the hook then runs the agent."""
        if {"--permission", "--experimental-permission"} & set(self._argv):
            return  # Node would refuse the hook its files, and exit.
        self._children.load_hooks(folder)
        program, *arguments = self._argv
        flags = list(takewhile(lambda word: word.startswith("-") and word != "-m", arguments))
        if (
            _PYTHON.fullmatch(self._program.name)
            and self.entry_points()
            and any(map(_ISOLATING_FLAGS.fullmatch, flags))
        ):
            self._hooked_argv = [program, *flags, str(folder / PYTHON_HOOK), *arguments[len(flags) :]]

    async def close(self) -> None:
        self._children.kill_all()
