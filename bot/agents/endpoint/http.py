"""Posts JSON to an endpoint. Retries, pauses and the timeout belong to the runner, and none happens here."""

import errno
import ssl
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import urlsplit

import aiohttp
import certifi
import msgspec

from bot.agents.base import CallFailed
from bot.agents.endpoint.refusals import refusal_error
from bot.agents.replies import MAX_REPLY_BYTES


def _trusted_certificates() -> ssl.SSLContext:
    """Trust the system's authorities, and certifi's for a Python that was installed without any."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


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
        self._headers = {"Content-Type": "application/json", "User-Agent": "paretobot", **headers}

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        is_secure = self._url.lower().startswith("https:")
        connector = aiohttp.TCPConnector(limit=0, ssl=_trusted_certificates() if is_secure else True)
        return aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(), trust_env=True)

    async def post(self, content: object) -> bytes:
        """Return the body of a successful reply, or raise what the refusal means."""
        try:
            async with self._session.post(self._url, data=msgspec.json.encode(content), headers=self._headers) as reply:
                body = await _read_bounded(reply)
        except (aiohttp.ClientError, ValueError) as error:
            if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
                raise
            cause = str(error) or type(error).__name__
            raise CallFailed(f"{urlsplit(self._url).hostname} did not answer: {cause}") from None
        if reply.status >= 300:
            raise refusal_error(reply.status, reply.headers, body.decode(errors="replace"))
        return body

    async def close(self) -> None:
        await self._session.close()
