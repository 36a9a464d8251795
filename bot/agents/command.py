"""An agent that is a command line: one process a task, the task on stdin and the answer on stdout."""

import os
import re
import shlex
from codecs import BOM_UTF8
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from shutil import which
from tempfile import TemporaryFile
from typing import Any, Final

import msgspec

from bot.agents.base import MAX_REPLY_BYTES, Agent, CallFailed, Reply, parse_reply
from bot.agents.processes import Children
from bot.agents.python import find_module
from bot.errors import InputError

_INTERPRETERS: Final = re.compile(r"(python[\d.]*|node|bash|sh|ruby|perl)(\.exe)?")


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

    def ask(self, task: Mapping[str, Any]) -> Reply:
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
                stdout.seek(max(0, stdout.seek(0, os.SEEK_END) - MAX_REPLY_BYTES))
                output = b"\n" + stdout.read().removeprefix(BOM_UTF8)
                if output.isspace():
                    raise child.failure("printed nothing; print the answer as JSON on standard output")
                try:  # The answer is the last object that starts a line; what comes before it is the agent's log.
                    return parse_reply(output[output.rfind(b"\n{") + 1 :].strip(), task["number"])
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
        return [*filter(os.path.isfile, paths), *modules]

    def close(self) -> None:
        self._children.kill_all()
