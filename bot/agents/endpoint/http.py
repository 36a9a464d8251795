"""Posts JSON to an endpoint. Retries, pauses and the timeout belong to the runner, and none happens here."""

import errno
from collections.abc import Mapping
from functools import cached_property
from http import HTTPStatus
from urllib.parse import urlsplit

import aiohttp
import msgspec

from bot.agents.base import CallFailed
from bot.agents.endpoint.refusals import refusal_error
from bot.agents.replies import MAX_REPLY_BYTES
from bot.network import certificate_failure, name_proxy, proxy_failure, proxy_for, tls_context


async def _read_bounded(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise CallFailed("the endpoint's reply is over 1 MiB")
    return bytes(body)


class JsonEndpoint:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url = url
        self._proxy = proxy_for(url)
        self._headers = {"Content-Type": "application/json", "User-Agent": "paretobot", **headers}

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(limit=0, ssl=tls_context())
        return aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(), proxy=self._proxy)

    def _proxy_refusal(self, status: int) -> CallFailed:
        return CallFailed(str(proxy_failure(self._url, f"it answered {status}")), is_final=status in (403, 407))

    def _unanswered(self, error: Exception) -> CallFailed:
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return self._proxy_refusal(error.status)
        if untrusted := certificate_failure(self._url, error):
            return CallFailed(untrusted, is_final=True)
        silent = f"{urlsplit(self._url).hostname} did not answer: {str(error) or type(error).__name__}"
        return CallFailed(proxy_failure(self._url, error) or silent)

    async def post(self, content: object) -> tuple[bytes, Mapping[str, str]]:
        """Return the body and the headers of a successful reply, or raise what the refusal means."""
        try:
            async with self._session.post(self._url, data=msgspec.json.encode(content), headers=self._headers) as reply:
                body = await _read_bounded(reply)
        except (aiohttp.ClientError, ValueError) as error:
            if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
                raise
            raise self._unanswered(error) from None
        if self._proxy and reply.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            raise self._proxy_refusal(reply.status)
        if reply.status >= 300:
            refusal = refusal_error(reply.status, reply.headers, body.decode(errors="replace"))
            if self._proxy and reply.url.scheme == "http":  # Without a tunnel, the refusal may be the proxy's own.
                refusal.args = (f"through {name_proxy(self._url)}, {refusal}",)
            raise refusal
        return body, reply.headers

    async def close(self) -> None:
        await self._session.close()
