"""Passes a request on to a real host, by the user's own proxy and authorities, and streams the reply back."""

import asyncio
from collections.abc import AsyncIterable, Callable, Mapping
from typing import Any, Final

import aiohttp
from aiohttp import web
from yarl import URL

from bot.network import proxy_for, tls_context
from bot.replay.sandbox.completions import Completion

_HOP_BY_HOP: Final = ("connection", "keep-alive", "proxy-", "transfer-encoding", "upgrade", "expect", "host")
# These alone go to GitHub and to installers' hosts, so that no credential does.
_ANONYMOUS: Final = ("accept", "user-agent", "range", "git-protocol", "content-")


def end_to_end(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if not name.lower().startswith(_HOP_BY_HOP)]


def anonymous_headers(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower().startswith(_ANONYMOUS)]


async def relay(
    request: web.BaseRequest, status: int, headers: list[tuple[str, str]], chunks: AsyncIterable[bytes]
) -> web.StreamResponse:
    """Stream a reply to the client."""
    response = web.StreamResponse(status=status, headers=headers)
    await response.prepare(request)
    try:
        async for chunk in chunks:
            await response.write(chunk)
    except aiohttp.ClientError:
        if request.transport:  # The client must not take half a reply for the whole.
            request.transport.abort()
    return response


def is_websocket(request: web.BaseRequest) -> bool:
    return request.headers.get("Upgrade", "").lower() == "websocket"


def _uncompressed(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Ask for a reply that the proxy can read, unless a signature covers that header, as one of AWS's may."""
    if any(name.lower() == "authorization" and "accept-encoding" in value for name, value in headers):
        return headers
    return [(name, "identity" if name.lower() == "accept-encoding" else value) for name, value in headers]


async def _pass_messages(source: Any, target: Any, may_pass: Callable[[bytes], bool]) -> None:
    """Pass on each message, and close the connection at the first that may not pass."""
    async for message in source:
        if message.type is aiohttp.WSMsgType.TEXT:
            if not may_pass(message.data.encode()):
                break
            await target.send_str(message.data)
        elif message.type is aiohttp.WSMsgType.BINARY:
            if not may_pass(message.data):
                break
            await target.send_bytes(message.data)
    await target.close()


class Outside:
    def __init__(self) -> None:
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=30),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept-Encoding", "Content-Type"),
        )

    async def close(self) -> None:
        await self._client.close()

    def _route(self, url: URL) -> dict[str, Any]:
        proxy = proxy_for(str(url))
        return {"proxy": proxy, "ssl": tls_context() if proxy or url.scheme == "https" else True}

    async def get_json(self, url: URL) -> Any:
        """Return None for a 404."""
        async with self._client.get(url, **self._route(url)) as reply:
            if reply.status == 404:
                return None
            reply.raise_for_status()
            return await reply.json()

    async def get(self, url: URL, headers: list[tuple[str, str]]) -> aiohttp.ClientResponse:
        """Return the reply as soon as its head is here. A host that then falls silent ends it with a timeout."""
        timeout = aiohttp.ClientTimeout(sock_connect=30, sock_read=120)
        return await self._client.get(url, headers=headers, allow_redirects=False, timeout=timeout, **self._route(url))

    async def forward(
        self, request: web.BaseRequest, url: URL, *, anonymous: bool = False, completion: Completion | None = None
    ) -> web.StreamResponse:
        """A redirect goes back to the client, so that its target is judged like any other.

        If the request is for a `completion`, that is shown the reply as it passes.
        """
        headers = end_to_end(request.headers)
        if anonymous:
            headers = anonymous_headers(headers)
        elif is_websocket(request):
            return await self._forward_websocket(request, url, headers, completion)
        if completion:
            headers = _uncompressed(headers)
            if not completion.ask():  # Clients do not try again after a 400.
                return web.json_response({"message": "paretobot's cost cap stopped this request."}, status=400)
        body = await request.read() or None
        async with self._client.request(
            request.method, url, headers=headers, data=body, allow_redirects=False, **self._route(url)
        ) as reply:
            chunks = completion.follow(reply) if completion else reply.content.iter_any()
            return await relay(request, reply.status, end_to_end(reply.headers), chunks)

    async def _forward_websocket(
        self, request: web.BaseRequest, url: URL, headers: list[tuple[str, str]], completion: Completion | None
    ) -> web.StreamResponse:
        headers = [(name, value) for name, value in headers if not name.lower().startswith("sec-websocket-")]
        try:
            theirs = await self._client.ws_connect(url, headers=headers, max_msg_size=0, **self._route(url))
        except aiohttp.WSServerHandshakeError as error:
            if completion:
                completion.refuse(error.status, "the websocket was not opened")
            return web.Response(status=error.status)

        def read_reply(data: bytes) -> bool:
            if completion:
                completion.read_message(data)
            return True

        async with theirs:
            ours = web.WebSocketResponse(max_msg_size=0)
            await ours.prepare(request)
            await asyncio.gather(
                _pass_messages(ours, theirs, lambda _: completion is None or completion.ask()),
                _pass_messages(theirs, ours, read_reply),
            )
            return ours
