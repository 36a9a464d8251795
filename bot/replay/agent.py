"""An agent that calls GitHub itself. Each call has its own session, folder and sandbox. Its writes are the answer."""

import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

import msgspec

from bot import __version__
from bot.agents.base import CallFailed, TaskData
from bot.agents.cache.fingerprint import is_project_file
from bot.agents.kinds.command import CommandAgent
from bot.agents.kinds.logins import drop_login_variables
from bot.agents.kinds.processes import Workspace
from bot.agents.spec import AgentSpec
from bot.formats.proposals import Proposal
from bot.replay.code.own_files import find_own_files
from bot.replay.ending import Exit, conclude, read_script_exit
from bot.replay.event import Event, fired_event
from bot.replay.repositories import Repositories
from bot.replay.sandbox.sandbox import Sandbox, SandboxOptions
from bot.replay.session import Session

_MOST_JOBS: Final = 512
# The sandbox must know the user's own GitHub, to keep the agent from it.
_ADDRESSES: Final = ("GITHUB_API_URL", "GITHUB_SERVER_URL", "GH_HOST")


class Places(NamedTuple):
    """What a run reads and writes, none of which the agent may see."""

    benchmark: Path
    cache_dir: Path | None
    out: Path | None


def _with_what_the_sandbox_replaces(env: dict[str, str]) -> dict[str, str]:
    """Add the user's GitHub credentials, so that the agent finds a made-up one under each of their names."""
    others = drop_login_variables(os.environ, set())
    return env | {name: value for name, value in os.environ.items() if name not in others or name in _ADDRESSES}


def _write_call_files(session: Session, event: Event, scratch: Path) -> dict[str, str]:
    """Write the event and a step's empty files, and return the variables that say what this call is about."""
    files = {
        "GITHUB_EVENT_PATH": (scratch / "event.json", msgspec.json.encode(event.payload)),
        "GITHUB_OUTPUT": (scratch / "output", b""),
        "GITHUB_STEP_SUMMARY": (scratch / "summary.md", b""),
    }
    for path, content in files.values():
        path.write_bytes(content)
    return {name: str(path) for name, (path, _) in files.items()} | {
        "PR_NUMBER": str(session.number),
        "GITHUB_REPOSITORY": session.repo,
        "GH_REPO": session.repo,
        "GITHUB_EVENT_NAME": event.name,
        "GITHUB_WORKFLOW": "paretobot",  # Tools such as Danger read the event only where this is set.
        "PARETOBOT_REPLAY": "1",
    }


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a virtualenv's Python is a link, and must stay one


class ReplayedAgent(CommandAgent):
    """Runs a command line. Another way to start an agent overrides the methods from `find_own_files` on."""

    open_files_per_call = 24

    def __init__(self, spec: AgentSpec, env: dict[str, str], places: Places, command: str) -> None:
        super().__init__(command, {}, spec.timeout)  # The sandbox gives each process all of its variables.
        self._spec, self._env, self._places = spec, env, places
        self._hidden = [path.resolve() for path in places if path]
        self._own = self.find_own_files()
        self._outside = self._find_outside_files()
        self._readable = list(self._outside)
        self._opened = AsyncExitStack()

    def find_own_files(self) -> dict[str, Path]:
        words = self._argv if is_project_file(self._program) else self._argv[1:]
        return find_own_files(Path.cwd(), words, agent_paths=self._spec.agent_paths, hidden=self._hidden)

    def events_for(self, session: Session) -> list[Event]:
        """The agent is started once for each. This one gives a workflow the base's files and the right to write."""
        return [fired_event(session, "pull_request_target")]

    def command_for(self, session: Session, event: Event, folder: Path, scratch: Path) -> list[str]:
        """An own file is taken from the agent's folder, even if the command names it by its full path."""
        moved = {word: str(_absolute(word)) for word in self._argv if _absolute(word) in self._outside}
        moved |= {str(path): f"./{name}" for name, path in self._own.items()}
        words = (moved.get(word, word) for word in (str(_absolute(self._program)), *self._argv[1:]))
        return [word.replace("{pr}", str(session.number)) for word in words]

    def variables_for(self, session: Session) -> dict[str, str]:
        """Return the variables that the command needs besides the agent's own."""
        return {}

    def read_exit(self, session: Session, printed: bytes, code: int) -> Exit:
        """Say what went wrong, if anything, given what the process printed and its exit code."""
        return read_script_exit(printed, code)

    def _find_outside_files(self) -> list[Path]:
        """Return the files beyond the checkout that the command names, but for an installed program."""
        program, *named = super().local_files()
        if os.sep in self._argv[0] and program.parent.name != "bin":
            named.append(_absolute(program))
        barred = {Path.cwd().resolve(), *self._hidden}
        paths = {_absolute(path) for path in named if path.is_absolute() or os.pardir in path.parts}
        return sorted(path for path in paths if barred.isdisjoint(path.resolve().parents))

    def own_files(self) -> list[Path]:
        return [*self._own.values(), *self._outside]

    def definition(self) -> object:
        """A release may serve more than the one before, or read writes by other rules."""
        return [__version__, sorted(self._spec.allowed_hosts), self._spec.is_sandboxed]

    def prepare(self, tasks: Sequence[TaskData], benchmark: Sequence[Path]) -> None:
        self._repositories = Repositories(self._places.benchmark, tasks)
        self._hidden += benchmark

    def input_for(self, task: TaskData) -> object:
        return self._repositories.digest(task)

    async def open(self) -> None:
        stack = self._opened.enter_context(ExitStack())
        cache_dir = self._places.cache_dir or Path(stack.enter_context(TemporaryDirectory()))
        self._repositories.open(self._own, cache_dir, stack)
        options = SandboxOptions(
            variables=_with_what_the_sandbox_replaces(self._env),
            allow_hosts=self._spec.allowed_hosts,
            no_sandbox=not self._spec.is_sandboxed,
            hidden=(*self._hidden, *self._repositories.git_directories),
            programs=(self._program.absolute(),) if self._program.parent.name == "bin" else (),
        )
        self._sandbox = Sandbox(options)
        self._opened.push_async_callback(self._sandbox.close)
        await self._sandbox.open()
        # The loop's own threads must stay free to answer the processes that these wait for.
        self._waiters = self._opened.enter_context(ThreadPoolExecutor(_MOST_JOBS))

    async def close(self) -> None:
        await super().close()
        await self._opened.aclose()

    def _run_to_end(self, session: Session, argv: list[str], workspace: Workspace) -> Exit:
        try:
            with self._run(argv, workspace, b"") as (child, output):
                code = child.process.returncode
                printed = output + child.end_of_stderr().encode(errors="replace")
                return self.read_exit(session, printed, code)
        except CallFailed as timeout:
            return Exit(b"", str(timeout))

    async def _call(self, task: TaskData, session: Session, event: Event) -> Exit:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="paretobot-", ignore_cleanup_errors=True)))
            variables = _write_call_files(session, event, scratch) | self.variables_for(session)
            # Closing waits for these threads, so a run that stops early removes no folder while it is being laid.
            loop, laying = asyncio.get_running_loop(), self._repositories.folders_for(task).lay(session)
            folder = await loop.run_in_executor(self._waiters, stack.enter_context, laying)
            async with self._sandbox.enclose(session, folder, writable=[scratch], readable=self._readable) as inside:
                argv = [*inside.prefix, *self.command_for(session, event, folder, scratch)]
                workspace = Workspace(inside.variables | variables | {"GITHUB_WORKSPACE": str(folder)}, folder)
                return await loop.run_in_executor(self._waiters, self._run_to_end, session, argv, workspace)

    async def ask(self, task: TaskData) -> Proposal:
        session = self._repositories.start_session(task)
        return conclude(session, task, [await self._call(task, session, event) for event in self.events_for(session)])
