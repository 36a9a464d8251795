"""Answers every connection of one task: with the replay, from an allowed host, or with a refusal.

The task is known by the socket that a connection came to. Each socket takes TLS, plain HTTP and a proxy's requests.
"""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Final

import aiohttp
import dns.exception
import dns.message
import dns.rdatatype
import dns.rrset
from aiohttp import web
from yarl import URL

from bot.errors import InputError
from bot.network import certificate_failure, proxy_failure
from bot.replay import site
from bot.replay.messages import Request, Response
from bot.replay.model_calls import ModelCalls
from bot.replay.sandbox.authority import Authority
from bot.replay.sandbox.completions import Completion, asks_for_completion
from bot.replay.sandbox.download_cache import DownloadCache
from bot.replay.sandbox.downloads import Forks, downloaded_repository, is_asset, is_plain_read
from bot.replay.sandbox.hosts import Hosts, host_of, is_installer, is_public_registry
from bot.replay.sandbox.outside import Outside, is_websocket
from bot.replay.sandbox.variables import TOKEN
from bot.replay.services.runner import Services, is_service
from bot.replay.services.tokens import holds_token
from bot.replay.session import Session

_TLS_HANDSHAKE: Final = b"\x16"
_LARGEST_REQUEST: Final = 64 * 2**20
_LARGEST_HEAD: Final = 8192
# Claude Code tells its model this of every command when its own sandbox lacks a package, or cannot be nested in ours,
# as under root. It then ends well, so the agent would seem to have chosen to do nothing.
_NO_COMMANDS: Final = re.compile(rb'"content": ?"(Sandbox is required but failed to initialize|Exit code 1\\nbwrap: )')
_WHY_NO_COMMANDS: Final = (
    "Claude Code could not start its own sandbox, and so could run no command. "
    "Install bubblewrap and socat on this machine, and run paretobot as a user other than root."
)


class Proxy:
    """What the tasks of a run share."""

    def __init__(self, hosts: Hosts, authority: Authority, outside: Outside, downloads: DownloadCache) -> None:
        self.hosts = hosts
        self.authority = authority
        self.outside = outside
        self.downloads = downloads
        self.forks = Forks(outside)

    @asynccontextmanager
    async def serve(
        self, session: Session, listeners: Sequence[socket.socket], resolver: socket.socket | None = None
    ) -> AsyncIterator[None]:
        """The event loop must be one with `add_reader`. Afterwards the sockets are free for another task."""
        gate, loop = _Gate(self, session), asyncio.get_running_loop()
        readers = dict.fromkeys(listeners, gate.accept) | ({resolver: gate.resolve} if resolver else {})
        for one, read in readers.items():
            one.setblocking(False)
            loop.add_reader(one, read, one)
        try:
            yield
        finally:
            for one, read in readers.items():
                loop.remove_reader(one)
                while read(one):  # What still waits belongs to this task, and must not reach the next.
                    pass
            await gate.close()


async def _peek(connection: socket.socket) -> bytes:
    """Wait for the first bytes, and leave them unread."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(connection)
    return connection.recv(len(b"CONNECT "), socket.MSG_PEEK)


def _address_dialled(connection: socket.socket) -> str:
    """A client that connects to an IP address names no host in its handshake, so it needs a certificate for this."""
    return connection.getsockname()[0] if connection.family == socket.AF_INET else "127.0.0.1"


def _name(url: URL) -> str:
    """Leave out the path, which for a webhook is a secret."""
    return host_of(url) if url.port in (80, 443) else f"{host_of(url)}:{url.port}"


async def _read(request: web.BaseRequest, url: URL) -> Request:
    headers = {name.lower(): value for name, value in request.headers.items()}
    return Request(request.method, host_of(url), url.raw_path, dict(url.query), headers, await request.read())


async def _logs_in_by_oidc(request: web.BaseRequest) -> bool:
    """Whether the request presents our made-up OIDC token, which a real service would only reject."""
    return any(map(holds_token, [await request.read(), *(value for _, value in request.raw_headers)]))


def _to_web(reply: Response) -> web.Response:
    return web.Response(status=reply.status, body=reply.body, headers=reply.headers)


class _Gate:
    def __init__(self, proxy: Proxy, session: Session) -> None:
        self._proxy = proxy
        self._session = session
        self._services = Services(session, TOKEN)
        self._loop = asyncio.get_running_loop()
        self._server = web.Server(self._answer, access_log=None, handler_cancellation=True, auto_decompress=False)
        self._openings: dict[asyncio.Task[None], socket.socket] = {}
        self._replies: list[asyncio.Future[web.Response]] = []
        self._one_at_a_time = asyncio.Lock()
        self._runs_no_commands = False
        self._completions: set[Completion] = set()

    async def close(self) -> None:
        for opening in self._openings:
            opening.cancel()
        await asyncio.gather(*self._openings, return_exceptions=True)
        for connection in self._server.connections:
            if connection.transport:
                connection.transport.abort()
        for completion in self._completions:  # A reply that the agent did not wait for is paid for too.
            completion.charge()
        await asyncio.gather(*self._replies, return_exceptions=True)
        for opening, unopened in self._openings.items():
            if opening.cancelled():
                unopened.close()

    def resolve(self, resolver: socket.socket) -> bool:
        """Answer a waiting DNS query, if there is one.

        Every name leads here, even one that is refused, as only the request shows whether it was meant for a model.
        """
        try:
            packet, client = resolver.recvfrom(_LARGEST_HEAD)
        except OSError:
            return False
        with suppress(dns.exception.DNSException, IndexError, OSError):
            reply = dns.message.make_response(dns.message.from_wire(packet), recursion_available=True)
            question = reply.question[0]
            host = question.name.to_text(omit_final_dot=True).lower()
            if not self._proxy.hosts.knows(host):
                self._session.note_refused(host)
            if question.rdtype == dns.rdatatype.A:
                reply.answer.append(dns.rrset.from_text(question.name, 60, "IN", "A", "127.0.0.1"))
            resolver.sendto(reply.to_wire(), client)
        return True

    def accept(self, listener: socket.socket) -> bool:
        """Take a waiting connection, if there is one."""
        try:
            connection, _ = listener.accept()
        except OSError:
            return False
        connection.setblocking(False)
        self._openings[asyncio.create_task(self._open(connection))] = connection
        return True

    async def _open(self, connection: socket.socket) -> None:
        try:
            host, start = _address_dialled(connection), await _peek(connection)
            if start == b"CONNECT ":
                host, start = await self._open_tunnel(connection), await _peek(connection)
            tls = self._proxy.authority.context_for(host) if start.startswith(_TLS_HANDSHAKE) else None
            await self._loop.connect_accepted_socket(self._server, connection, ssl=tls)
        except (OSError, ValueError):
            connection.close()

    async def _open_tunnel(self, connection: socket.socket) -> str:
        """Agree to a CONNECT, and return its host. The tunnel ends here, so that each request in it is judged."""
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            more = await self._loop.sock_recv(connection, _LARGEST_HEAD)
            if not more or len(head) > _LARGEST_HEAD:
                raise ConnectionAbortedError
            head += more
        url = URL("https://" + head.split(b" ")[1].decode())
        if not self._proxy.hosts.access(host_of(url), url.port or 0):
            self._session.note_refused(_name(url))
        await self._loop.sock_sendall(connection, b"HTTP/1.1 200 OK\r\n\r\n")
        return url.raw_host or ""

    def _refuse(self, what: str) -> web.Response:
        self._session.note_refused(what)
        return web.json_response({"message": f"paretobot's sandbox refused {what}."}, status=403)

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        request = request.clone(client_max_size=_LARGEST_REQUEST)
        try:
            url = request.url.with_user(None)
        except ValueError:
            return web.Response(status=400)
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        completion = self._completion_for(request, url)
        try:
            return await self._route(request, url, completion)
        except (aiohttp.ClientError, TimeoutError, InputError) as error:
            cause = _why_not_reached(url, error)
            if completion:
                completion.fail(cause)
            return web.json_response({"message": cause}, status=502)
        finally:
            if completion:
                completion.charge()
                self._completions.discard(completion)

    def _completion_for(self, request: web.BaseRequest, url: URL) -> Completion | None:
        """Return what follows this request, if it asks a model for a completion."""
        if not asks_for_completion(request.method, url.path, is_websocket=is_websocket(request)):
            return None
        route = f"{_name(url)}{url.path}"
        is_ignored = self._session.replayed.config.replay.ignores(f"{request.method} {route}")
        # A request that the agent does not need is billed like any other, but its errors fail no call.
        completion = Completion(ModelCalls() if is_ignored else self._session.model_calls, route)
        self._completions.add(completion)
        return completion

    async def _route(self, request: web.BaseRequest, url: URL, completion: Completion | None) -> web.StreamResponse:
        outside, downloads, repo = self._proxy.outside, self._proxy.downloads, self._session.repo.lower()
        reads = is_plain_read(request.method, url)
        if is_service(host_of(url), url.path):
            return _to_web(self._services.respond(await _read(request, url)))
        match self._proxy.hosts.access(host_of(url), url.port or 0):
            case "open":
                if not completion and await _logs_in_by_oidc(request):
                    return self._refuse(f"{_name(url)} (a login by OIDC, which works only on GitHub: use an API key)")
                if completion and (self._runs_no_commands or _NO_COMMANDS.search(await request.read())):
                    self._runs_no_commands = True  # A later reply of the model must not make up for this.
                    completion.fail(_WHY_NO_COMMANDS, is_final=True)
                    return web.json_response({"message": _WHY_NO_COMMANDS}, status=400)
                self._session.model_calls.may_have_paid = True
                return await outside.forward(request, url, completion=completion)
            case "installer" if reads and is_installer(url):
                return await downloads.forward(request, url, anonymous=True)
            case "registry":
                # Go's registry serves any repository as it is today, and puts a `!` before each capital.
                if reads and f"/{repo}/" not in url.path.lower().replace("!", ""):
                    return await (downloads if is_public_registry(url) else outside).forward(request, url)
                return self._refuse(f"{_name(url)} (an upload, or this repository)")
            case "github":
                other = downloaded_repository(url)
                if reads and other and other not in (repo, site.fork_of(self._session)):
                    if reason := await self._proxy.forks.why_not_to_download(other, repo):
                        return self._refuse(f"{_name(url)}/{other} ({reason})")
                elif not (reads and is_asset(url)):
                    # A reply that has begun is finished even if its client leaves, as it may be a write.
                    self._replies = [reply for reply in self._replies if not reply.done()]
                    self._replies.append(asyncio.ensure_future(self._replay(await _read(request, url))))
                    return await asyncio.shield(self._replies[-1])
                return await downloads.forward(request, url.with_scheme("https").with_port(None), anonymous=True)
        if completion:
            completion.fail(f"the sandbox refused that host. Pass --allow-host {_name(url)}.", is_final=True)
        return self._refuse(_name(url))

    async def _replay(self, request: Request) -> web.Response:
        async with self._one_at_a_time:
            return _to_web(await asyncio.to_thread(site.respond, self._session, request))


def _why_not_reached(url: URL, error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    said = certificate_failure(str(url), error) or proxy_failure(str(url), error)
    return said or f"{_name(url)} was not reached ({type(error).__name__}). Check that it is up."
