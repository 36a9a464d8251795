"""An agent that calls GitHub itself. Each call has its own session, folder and sandbox. Its writes are the answer."""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Final, NamedTuple, TypeVar

import msgspec

from bot import __version__
from bot.agents.base import Agent, CallFailed, TaskData
from bot.agents.budget import current_budget
from bot.agents.cache.fingerprint import digest_file, is_project_file
from bot.agents.cache.tracing import EVERY_USE, INSTALL_STRACE, TraceReader, can_trace, trace_prefix
from bot.agents.cache.version import Setup, Version
from bot.agents.kinds.command import files_among, find_entry_points, parse_command
from bot.agents.kinds.logins import drop_login_variables
from bot.agents.kinds.processes import Children, Workspace
from bot.agents.meter import charge
from bot.agents.spec import AgentSpec
from bot.errors import InputError
from bot.formats.proposals import Call, Proposal, Reads
from bot.replay.answer import read_answer
from bot.replay.ending import Exit, conclude, read_script_exit
from bot.replay.event import Event, fired_event
from bot.replay.lacks import find_parts_read, note_lacked_parts
from bot.replay.own.files import OwnFiles
from bot.replay.own.named import find_named_files
from bot.replay.own.observed import Probe
from bot.replay.own.probing import Prober
from bot.replay.own.telltale import Telltales
from bot.replay.repositories import FrozenPull, Repositories
from bot.replay.sandbox.sandbox import Sandbox, SandboxOptions
from bot.replay.sandbox.system.mcp import fetch_server, wanted_release
from bot.replay.sandbox.system.system import uses_sudo, why_no_sudo
from bot.replay.session import Session
from bot.replay.stage import Stage

T = TypeVar("T")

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


class ReplayedAgent(Agent):
    """Runs a command line. Another way to start an agent overrides the methods from `find_named_files` to `read_exit`.

    Before the first answer of a new version, two probes show which files are the agent's own.
    """

    open_files_per_call = 24

    def __init__(self, spec: AgentSpec, env: dict[str, str], places: Places, command: str) -> None:
        self._spec, self._env, self._places = spec, env, places
        self._argv, self._program = parse_command(command)
        self._children = Children({})  # The sandbox gives each process all of its variables.
        self._hidden = [path.resolve() for path in places if path]
        self.named_files = [*find_entry_points(self._argv, self._program), *files_among(self._argv)]
        self._outside = self._find_outside_files()
        self._readable = list(self._outside)
        self._opened = AsyncExitStack()
        self._stage: Stage | None = None
        self._probing = asyncio.Lock()
        self._prober: Prober | None = None

    def find_named_files(self) -> dict[str, Path]:
        words = self._argv if is_project_file(self._program) else self._argv[1:]
        return find_named_files(Path.cwd(), words, agent_paths=self._spec.agent_paths, hidden=self._hidden)

    def scripts(self) -> list[Path]:
        """Return the files that say which commands the agent runs."""
        return list(self.named_files)

    def events_for(self, session: Session) -> list[Event]:
        """The agent is started once for each. This one gives a workflow the base's files and the right to write."""
        return [fired_event(session, "pull_request_target")]

    def command_for(self, session: Session, event: Event, folder: Path, scratch: Path) -> list[str]:
        """An own file is taken from the agent's folder, even if the command names it by its full path."""
        moved = {word: str(_absolute(word)) for word in self._argv if _absolute(word) in self._outside}
        moved |= {str(path): f"./{name}" for name, path in self._own.named.items()}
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
        program, named = self._program, list(self.named_files)
        if os.sep in self._argv[0] and program.parent.name != "bin":
            named.append(_absolute(program))
        barred = {Path.cwd().resolve(), *self._hidden}
        paths = {_absolute(path) for path in named if path.is_absolute() or os.pardir in path.parts}
        return sorted(path for path in paths if barred.isdisjoint(path.resolve().parents))

    def prepare(self, tasks: Sequence[TaskData], benchmark: Sequence[Path]) -> None:
        self._repositories = Repositories(self._places.benchmark, tasks)
        self._hidden += benchmark
        telltales = Telltales(self._repositories.all_histories)
        self._own = OwnFiles(self.find_named_files(), self._spec.agent_paths, self._hidden, telltales)

    def version(self, setup: Setup) -> Version:
        """paretobot's own version counts, as a release may serve more, or read writes by other rules."""
        files = {os.path.relpath(path): digest_file(path) for path in (*self._own.named.values(), *self._outside)}
        self._version = Version(setup, [__version__, sorted(self._spec.allowed_hosts), self._spec.is_sandboxed], files)
        self._version.notices = self._own.describe_held_back()
        return self._version

    def input_for(self, task: TaskData) -> object:
        return self._repositories.digest(task)

    async def _provide_programs(self, cache_dir: Path) -> Path | None:
        """Refuse an agent whose `sudo` could not work, and return the MCP server if one was fetched for it.

        Agents often carry on when these fail, and would then be scored without their tools.
        """
        text = "\n".join(path.read_text(errors="replace") for path in self.scripts() if path.is_file())
        if uses_sudo(text) and (reason := why_no_sudo()):
            raise InputError(f"The agent uses sudo. {reason}")
        if release := wanted_release(text, self._readable):
            return await fetch_server(release, cache_dir)
        return None

    async def open(self) -> None:
        stack = self._stack = self._opened.enter_context(ExitStack())
        cache_dir = self._places.cache_dir or Path(stack.enter_context(TemporaryDirectory()))
        self._repositories.open(cache_dir)
        options = SandboxOptions(
            variables=_with_what_the_sandbox_replaces(self._env),
            allow_hosts=self._spec.allowed_hosts,
            no_sandbox=not self._spec.is_sandboxed,
            hidden=(*self._hidden, *self._repositories.git_directories.values()),
            programs=(self._program.absolute(),) if self._program.parent.name == "bin" else (),
            mcp_server=await self._provide_programs(cache_dir) if self._spec.is_sandboxed else None,
        )
        self._sandbox = Sandbox(options)
        self._opened.push_async_callback(self._sandbox.close)
        await self._sandbox.open()
        # The loop's own threads must stay free to answer the processes that these wait for.
        self._waiters = self._opened.enter_context(ThreadPoolExecutor(_MOST_JOBS))

    async def close(self) -> None:
        self._children.kill_all()
        if self._prober:
            await self._prober.close()
        if self._stage and (missing := self._stage.missing_files()):
            self._version.notices.append(
                f"The clone lacks the content of some files, so the agent did not get them: {', '.join(missing[:8])}. "
                "Make it again with `git clone --mirror`, without a filter."
            )
        await self._opened.aclose()

    async def _in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        """Closing waits for these threads, so a run that stops early removes no folder while it is being laid."""
        return await asyncio.get_running_loop().run_in_executor(self._waiters, work, *arguments)

    def _run_to_end(self, session: Session, argv: list[str], workspace: Workspace) -> Exit:
        try:
            with self._children.run(argv, workspace, b"", self._spec.timeout) as (child, output):
                printed = output + child.end_of_stderr().encode(errors="replace")
                return self.read_exit(session, printed, child.process.returncode)
        except CallFailed as timeout:
            return Exit(b"", str(timeout))

    async def _start(self, stage: Stage, session: Session, event: Event, probe: Probe | None) -> Exit:
        """Start the agent for one event. With a `probe`, trace it into that."""
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="paretobot-", ignore_cleanup_errors=True)))
            variables = _write_call_files(session, event, scratch) | self.variables_for(session)
            folder = await self._in_thread(stack.enter_context, stage.folder_for(session))
            log = scratch / "trace"
            async with self._sandbox.enclose(session, folder, writable=[scratch], readable=self._readable) as inside:
                tracer = trace_prefix(log, EVERY_USE) if probe else []
                argv = [*inside.prefix, *tracer, *self.command_for(session, event, folder, scratch)]
                workspace = Workspace(inside.variables | variables | {"GITHUB_WORKSPACE": str(folder)}, folder)
                ended = await self._in_thread(self._run_to_end, session, argv, workspace)
            if probe and log.exists():
                await self._in_thread(probe.add, TraceReader(log, folder), folder)
            return ended

    async def _call(self, stage: Stage, pr: FrozenPull, probe: Probe | None = None) -> Session:
        """Run the agent on a PR, and return the session with its writes. Raise if the call failed."""
        session = await self._in_thread(stage.start_session, pr)
        exits = [await self._start(stage, session, event, probe) for event in self.events_for(session)]
        if self._spec.is_sandboxed and not session.model_calls.may_have_paid:
            current_budget().charge_free_call()
        if exits and not probe:
            note_lacked_parts(session, self._parts_read)
        conclude(session, exits)
        return session

    def _set_stage(self, reads: Reads) -> None:
        files, removed = self._own.to_lay(reads)
        self._parts_read = find_parts_read(path.read_bytes() for path in (*files.values(), *self._outside))
        self._stage = Stage(self._repositories, files, removed, self._stack)

    async def _find_own_files(self, pr: FrozenPull) -> Session | None:
        """Set the stage, after probing if need be. If the PR does not start the agent, return its session instead."""
        version = self._version
        if version.reads is None and can_trace():
            if self._prober is None:
                today = await self._in_thread(Stage, self._repositories, self._own.for_probes, ["*"], self._stack)
                self._prober = Prober(self._repositories, partial(self._call, today))
            session, probes = await self._prober.probe(pr)
            if not probes:
                return session
            version.reads = await self._in_thread(self._own.learn, probes)
            version.notices = self._own.describe_held_back()
        elif version.reads is None:
            version.notices.append(
                "Without strace, paretobot cannot see which files the agent opens, so only the named ones are today's. "
                f"Name all others with --agent-path, or the agent runs with their past versions. {INSTALL_STRACE}"
            )
        await self._in_thread(self._set_stage, version.reads or {})
        return None

    async def ask(self, task: TaskData) -> Proposal:
        pr = FrozenPull.of(task)
        async with self._probing:
            # An attempt that ends with its probe costs its PR nothing, as the probe is paid for separately.
            try:
                not_started = await self._find_own_files(pr) if self._stage is None else None
            except CallFailed:
                charge(None, 0)
                raise
            if not_started:
                charge(None, 0)
                return read_answer(not_started, task)
        assert self._stage
        start = perf_counter()  # The wait for the probes is no part of a call's time.
        answer = read_answer(await self._call(self._stage, pr), task)
        answer.call = answer.call or Call()
        answer.call.seconds = round(perf_counter() - start, 3)
        return answer
