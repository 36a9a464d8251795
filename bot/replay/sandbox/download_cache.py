"""Keeps the public files that a run's calls download, so that each crosses the network once.

The host is still asked about every request, with the ETag of the kept copy, and the copy is used only if the host
answers "304 Not Modified". So a call gets what it would have got without the cache. The files end with the run.
"""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path
from typing import BinaryIO, Final

import aiohttp
from aiohttp import web
from yarl import URL

from bot.replay.sandbox.downloads import is_asset
from bot.replay.sandbox.outside import Outside, anonymous_headers, end_to_end, relay

MOST_BYTES: Final = 4 * 2**30
_CHUNK_BYTES: Final = 2**20
# A request with one of these is for one user, for a part of a file, or about a copy that the client keeps itself.
_NOT_SHARED: Final = ("authorization", "cookie", "range", "if-")

# A URL, and the media types and encodings that the client accepts.
_Key = tuple[URL, str, str]


class _File:
    """A download that is whole or still arriving. Any number of calls can read it as it grows."""

    def __init__(self, path: Path, reply: aiohttp.ClientResponse) -> None:
        self.path = path
        self.etag = reply.headers["ETag"]
        self.headers = [(name, value) for name, value in end_to_end(reply.headers) if name.lower() != "set-cookie"]
        self.size = 0
        self.is_whole = False
        self.has_ended = False
        self.changed = asyncio.Event()

    async def chunks(self, source: BinaryIO) -> AsyncIterator[bytes]:
        while True:
            if chunk := source.read(_CHUNK_BYTES):
                yield chunk
            elif self.is_whole:
                return
            elif self.has_ended:
                raise aiohttp.ClientPayloadError("The download broke off.")
            else:
                self.changed.clear()
                await self.changed.wait()


def _may_be_kept(reply: aiohttp.ClientResponse) -> bool:
    """Whether the reply is a file that can be checked later, and whose end can be told from a broken connection."""
    has_known_end = reply.content_length is not None or "chunked" in reply.headers.get("Transfer-Encoding", "")
    is_forbidden = "no-store" in ",".join(reply.headers.getall("Cache-Control", ())).lower()
    return reply.status == 200 and "ETag" in reply.headers and has_known_end and not is_forbidden


class DownloadCache:
    """Holds at most `most_bytes` in `folder`, and drops the files that were used longest ago to stay within that."""

    def __init__(self, outside: Outside, folder: Path, most_bytes: int = MOST_BYTES) -> None:
        self._outside = outside
        self._most_bytes = most_bytes
        self._paths = (folder / f"download-{number}" for number in count())
        self._files: OrderedDict[_Key, _File] = OrderedDict()
        self._bytes_held = 0
        self._asking: defaultdict[_Key, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unfit: set[_Key] = set()
        self._fetches: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        for fetch in self._fetches:
            fetch.cancel()
        await asyncio.gather(*self._fetches, return_exceptions=True)

    async def forward(self, request: web.BaseRequest, url: URL, *, anonymous: bool = False) -> web.StreamResponse:
        """Answer a request for a public download as `Outside.forward` would, but from the kept copy if that holds."""
        headers = anonymous_headers(end_to_end(request.headers)) if anonymous else end_to_end(request.headers)
        # A release's asset has a new signature in its query each time.
        address = url.with_query(None) if is_asset(url) else url
        key = address, request.headers.get("Accept", ""), request.headers.get("Accept-Encoding", "")
        is_shared = not any(name.lower().startswith(_NOT_SHARED) for name, _ in headers)
        if request.method != "GET" or request.body_exists or not is_shared or key in self._unfit:
            return await self._outside.forward(request, url, anonymous=anonymous)
        async with self._asking[key]:
            found = await self._find(key, url, headers)
        if isinstance(found, aiohttp.ClientResponse):
            async with found:
                return await relay(request, found.status, end_to_end(found.headers), found.content.iter_any())
        with found.path.open("rb", buffering=0) as source:  # Once open, it can be read to its end even if dropped.
            return await relay(request, 200, found.headers, found.chunks(source))

    async def _find(self, key: _Key, url: URL, headers: list[tuple[str, str]]) -> _File | aiohttp.ClientResponse:
        """Return the current file, after starting its download if need be, or else the host's reply."""
        if kept := self._files.get(key):
            reply = await self._outside.get(url, [*headers, ("If-None-Match", kept.etag)])
            if reply.status == 304:
                reply.release()
                if key not in self._files:  # It was dropped while the host was being asked.
                    return await self._find(key, url, headers)
                self._files.move_to_end(key)
                return kept
        else:
            reply = await self._outside.get(url, headers)
        if not _may_be_kept(reply) or (reply.content_length or 0) > self._most_bytes:
            return reply
        self._drop(key)
        file = _File(next(self._paths), reply)
        try:
            target = file.path.open("wb")
        except OSError:
            return reply
        self._files[key] = file
        # The download goes on even if this client leaves, as others may be reading it.
        fetch = asyncio.create_task(self._fetch(key, file, reply, target))
        self._fetches.add(fetch)
        fetch.add_done_callback(self._fetches.discard)
        return file

    async def _fetch(self, key: _Key, file: _File, reply: aiohttp.ClientResponse, target: BinaryIO) -> None:
        try:
            async with reply:
                with target:
                    async for chunk in reply.content.iter_any():
                        target.write(chunk)
                        target.flush()
                        file.changed.set()
                        if self._files.get(key) is file:
                            file.size += len(chunk)
                            self._bytes_held += len(chunk)
                            self._make_room()
            file.is_whole = True
        except (aiohttp.ClientError, TimeoutError):
            pass  # Its readers' connections are broken off, as they would have been without the cache.
        except OSError:  # The disk is full, so a client that tries again gets the file straight from its host.
            self._unfit.add(key)
        finally:
            file.has_ended = True
            file.changed.set()
            if not file.is_whole and self._files.get(key) is file:
                self._drop(key)

    def _make_room(self) -> None:
        while self._bytes_held > self._most_bytes:
            self._drop(next(iter(self._files)))

    def _drop(self, key: _Key) -> None:
        if file := self._files.pop(key, None):
            self._bytes_held -= file.size
            file.path.unlink(missing_ok=True)
