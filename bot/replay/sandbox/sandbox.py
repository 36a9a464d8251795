"""Encloses each call of an agent, so that it reaches the replay and never GitHub."""

import asyncio
import json
import os
import socket
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct, field

from bot.agents.kinds.logins import log_out
from bot.errors import InputError
from bot.replay.sandbox.authority import Authority
from bot.replay.sandbox.disk import Disk
from bot.replay.sandbox.download_cache import DownloadCache
from bot.replay.sandbox.hosts import Hosts
from bot.replay.sandbox.namespace import Namespace, why_no_sandbox
from bot.replay.sandbox.outside import Outside
from bot.replay.sandbox.proxy import Proxy
from bot.replay.sandbox.system.system import System, system_variables
from bot.replay.sandbox.variables import certificate_variables, proxy_variables, without_credentials
from bot.replay.session import Session


class SandboxOptions(Struct, kw_only=True):
    """`variables` are the agent's, with the user's credentials still among them.

    `hidden` names the benchmark, the results, the cache and the like, which stay unseen even in a folder that is
    shown, such as /usr. `programs` are those that the agent runs by their full path and that are not on PATH.
    `mcp_server` is the program that `docker run` starts for GitHub's MCP server, unless that is on PATH.
    """

    variables: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    allow_hosts: tuple[str, ...] = ()
    no_sandbox: bool = False
    checkout: Path = field(default_factory=Path.cwd)
    hidden: tuple[Path, ...] = ()
    programs: tuple[Path, ...] = ()
    mcp_server: Path | None = None


class Enclosure(Struct):
    """Start the process with `prefix` before its words, in a session of its own, with `variables` and no others.

    When that process ends or is killed, so is everything in the sandbox.
    """

    prefix: list[str]
    variables: dict[str, str]


@contextmanager
def _socket_for_gh() -> Iterator[tuple[socket.socket, str]]:
    """Yield a socket, and a folder of settings that send gh to it. On macOS, gh reads no certificate variable."""
    with TemporaryDirectory(prefix="paretobot-gh-") as folder:
        address = f"{folder}/socket"
        Path(folder, "config.yml").write_text(f"version: '1'\nhttp_unix_socket: {json.dumps(address)}\n")
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            yield listener, folder


class Sandbox:
    """Use it on one event loop, which must keep running while agents do."""

    def __init__(self, options: SandboxOptions) -> None:
        self._options = options
        self._hosts = Hosts(options.variables, options.allow_hosts)
        self._variables = without_credentials(options.variables)
        self._idle: list[Namespace] = []
        self._opened = AsyncExitStack()

    async def open(self) -> None:
        options = self._options
        if sys.platform == "win32":
            raise InputError("Replay does not run on Windows itself. Run paretobot in WSL 2.")
        if not options.no_sandbox and (reason := why_no_sandbox()):
            raise InputError(
                f"{reason} Or pass --no-sandbox, and accept that the agent can then read your files, and reach GitHub "
                "if it ignores the proxy."
            )
        folder = Path(self._opened.enter_context(TemporaryDirectory(prefix="paretobot-sandbox-")))
        self._authority = Authority(folder)
        outside = Outside()
        self._opened.push_async_callback(outside.close)
        downloads = DownloadCache(outside, folder)
        self._opened.push_async_callback(downloads.close)
        self._proxy = Proxy(self._hosts, self._authority, outside, downloads)
        if options.no_sandbox:
            self._variables = log_out({}, set()) | self._variables | {"NODE_USE_ENV_PROXY": "1"}
        else:
            self._disk = Disk(options.variables, options.checkout, options.hidden, options.programs)
            self._disk.prepare(folder / "etc", self._authority.certificate)
            self._system = System(folder / "system", options.mcp_server)
            self._variables |= {"HOME": str(Path.home()), "TMPDIR": "/tmp"} | system_variables(options.variables)

    async def close(self) -> None:
        await self._opened.aclose()

    async def _take_namespace(self) -> Namespace:
        if self._idle:
            return self._idle.pop()
        namespace = await asyncio.to_thread(Namespace, self._hosts.ports)
        self._opened.callback(namespace.close)
        return namespace

    @asynccontextmanager
    async def enclose(
        self, session: Session, folder: Path, *, writable: Iterable[Path] = (), readable: Iterable[Path] = ()
    ) -> AsyncIterator[Enclosure]:
        """The agent works in `folder`. It also sees `writable` and `readable`, each at its own absolute path."""
        certificate = self._authority.certificate
        if self._options.no_sandbox:
            with socket.create_server(("127.0.0.1", 0)) as listener, _socket_for_gh() as (for_gh, settings):
                variables = proxy_variables(listener.getsockname()[1], certificate) | {"GH_CONFIG_DIR": settings}
                async with self._proxy.serve(session, [listener, for_gh]):
                    yield Enclosure([], self._variables | variables)
            return
        namespace = await self._take_namespace()
        async with self._proxy.serve(session, namespace.listeners, namespace.resolver):
            mounts = [*self._system.mounts, *self._disk.arguments(folder, writable, readable)]
            prefix = [*namespace.prefix, *mounts, *self._system.start]
            yield Enclosure(prefix, self._variables | certificate_variables(certificate))
        # After an error a process may still be inside, so that namespace is not used again.
        self._idle.append(namespace)
