"""An agent that is a Python function. Each job has a lasting worker process, which a timeout can end."""

import asyncio
import re
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE
from typing import Final

import msgspec

from bot.agents.base import CallFailed, TaskData
from bot.agents.kinds.local import LocalAgent
from bot.agents.kinds.processes import Child, Workspace
from bot.agents.kinds.worker import NO_SUCH_FUNCTION
from bot.agents.meter import note_reply
from bot.agents.replies import MAX_REPLY_BYTES, read_reply
from bot.errors import InputError
from bot.formats.proposals import Proposal, ShortForm

_GRACE_SECONDS: Final = 2
_EXAMPLE: Final = "For triage() in agent.py, write python:agent:triage."
_WHOSE_PYTHON: Final = (
    f"A function runs in paretobot's own Python, {sys.executable}. If the agent needs another environment, install "
    "paretobot in that one and run it from there, or make the agent a command, such as 'python agent.py'."
)


def find_module(name: str) -> list[Path]:
    """Where a module's top-level package is, found without importing it."""
    top = name.partition(".")[0]
    if not top.isidentifier():
        return []
    spec = PathFinder.find_spec(top, [str(Path.cwd())]) or find_spec(top)
    if spec is None:
        return []
    places = spec.submodule_search_locations or [spec.origin or ""]
    return [Path(place) for place in places if Path(place).is_absolute()]


def parse_target(target: str) -> tuple[str, str]:
    """Split module:function into its two names."""
    module, _, function = target.partition(":")
    if not all(name.isidentifier() for name in [*module.split("."), function]):
        raise InputError(f"Cannot read python:{target}. {_EXAMPLE}")
    return module, function


class PythonAgent(LocalAgent):
    def __init__(self, target: str, env: dict[str, str], timeout: float) -> None:
        self._module, self._function = parse_target(target)
        super().__init__(env, timeout, find_module(self._module))
        if not self._entry_points:
            raise InputError(
                f"There is no module {self._module!r} in the working directory or paretobot's environment. {_EXAMPLE} "
                + _WHOSE_PYTHON
            )
        self._idle: list[Child] = []

    def _worker(self) -> Child:
        with suppress(IndexError):
            return self._idle.pop()
        script = str(Path(__file__).with_name("worker.py"))
        arguments = [self._module, self._function, *ShortForm.__struct_fields__]
        return self._children.start([sys.executable, "-P", script, *arguments], Workspace(), PIPE, PIPE)

    async def ask(self, task: TaskData) -> Proposal:
        try:
            return await asyncio.to_thread(self._ask_in_thread, task)
        except CallFailed as failure:
            if re.search("^(ModuleNotFound|Import)Error: ", str(failure), re.MULTILINE):
                raise CallFailed(f"{str(failure).rstrip()}\n{_WHOSE_PYTHON}") from None
            raise

    def _ask_in_thread(self, task: TaskData) -> Proposal:
        worker = self._worker()
        stdin, stdout = worker.process.stdin, worker.process.stdout
        assert stdin is not None and stdout is not None
        try:
            with worker.time_limit(self._timeout):
                with suppress(OSError):
                    stdin.write(msgspec.json.encode(task) + b"\n")
                    stdin.flush()
                line = stdout.readline(MAX_REPLY_BYTES)
                code = None if line else worker.process.wait()
            if code == NO_SUCH_FUNCTION:
                raise InputError(f"There is no function {self._function!r} in a module {self._module!r}. {_EXAMPLE}")
            if not line.endswith(b"\n"):
                raise worker.failure("its answer is over 1 MiB" if line else f"exited with code {code}")
        except BaseException:
            self._children.end(worker)
            raise
        self._children.note_reads(worker)
        self._idle.append(worker)
        note_reply(line)
        return read_reply(line, task)

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        for worker in idle:  # The end of its input lets a worker flush its files and exit by itself.
            with suppress(OSError):
                assert worker.process.stdin is not None
                worker.process.stdin.close()
        for worker in idle:
            with suppress(CallFailed), worker.time_limit(_GRACE_SECONDS):
                worker.process.wait()
            self._children.end(worker)
        await super().close()
