"""An agent that is a command line: one process a task, the task on stdin and the answer on stdout."""

import asyncio
import os
import re
import shlex
from codecs import BOM_UTF8
from itertools import pairwise
from pathlib import Path
from shutil import which
from tempfile import TemporaryFile
from typing import IO, Final

import msgspec

from bot.agents.base import Agent, CallFailed, TaskData
from bot.agents.processes import Children
from bot.agents.python import find_module
from bot.agents.replies import MAX_REPLY_BYTES, read_command_output
from bot.errors import InputError
from bot.formats.proposals import Proposal

_INTERPRETERS: Final = re.compile(r"(python[\d.]*|node|bash|sh|ruby|perl)(\.exe)?")


def _read_end(file: IO[bytes]) -> bytes:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - MAX_REPLY_BYTES))
    return file.read().removeprefix(BOM_UTF8)


class CommandAgent(Agent):
    def __init__(self, command: str, env: dict[str, str], timeout: float) -> None:
        try:
            self._argv = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise InputError(f"Cannot read the agent's command line: {error}. Check its quotes.") from None
        if not self._argv or which(self._argv[0]) is None:
            raise InputError(
                f"The agent {command!r} is not a program that can be run. Give a command line such as "
                "'python agent.py' (a script needs chmod +x), or builtin:NAME, python:module:function or openai:MODEL."
            )
        self._children, self._timeout = Children(env), timeout

    async def ask(self, task: TaskData) -> Proposal:
        return await asyncio.to_thread(self._ask_in_thread, task)

    def _ask_in_thread(self, task: TaskData) -> Proposal:
        # Files rather than pipes: nothing blocks on an agent that reads no input or leaves a process behind.
        with TemporaryFile() as stdin, TemporaryFile() as stdout:
            stdin.write(msgspec.json.encode(task) + b"\n")
            stdin.seek(0)
            child = self._children.start(self._argv, stdin, stdout)
            try:
                with child.time_limit(self._timeout):
                    code = child.process.wait()
                if code:
                    raise child.failure(f"exited with code {code}")
                output = _read_end(stdout)
                if not output.strip():
                    raise child.failure("printed nothing; print the answer as JSON on standard output")
                try:
                    return read_command_output(output, task)
                except CallFailed as error:
                    raise child.failure(str(error)) from None
            finally:
                self._children.end(child)

    def definition(self) -> object:
        calls_out = any("://" in word for word in self._argv)
        return self._argv if self.local_files() and not calls_out else None

    def local_files(self) -> list[Path]:
        program, *words = self._argv
        paths = [Path(word.rpartition("=")[2]) for word in words]
        if Path(program).name != program and not _INTERPRETERS.fullmatch(Path(program).name):
            paths.append(Path(program))
        modules = [path for flag, name in pairwise(words) if flag == "-m" for path in find_module(name)]
        return [path for path in paths if os.path.isfile(path)] + modules  # noqa: PTH113 - a word may be too long for a path

    async def close(self) -> None:
        self._children.kill_all()
