"""Tells a download from another repository, which the real GitHub may serve, from all that it may not."""

import asyncio
import re
from typing import Final

import aiohttp
from yarl import URL

from bot.replay.sandbox.hosts import host_of
from bot.replay.sandbox.outside import Outside

_REPO: Final = r"/([\w.-]+/[\w.-]+?)"
_DOWNLOADS: Final = {
    "github.com": rf"{_REPO}(?:\.git)?/(?:(?:releases|archive|raw|tarball|zipball)/.+|info/refs|git-upload-pack)",
    "api.github.com": rf"/repos{_REPO}/(?:releases|tarball|zipball|contents|tags|git/(?:refs?|trees|blobs))(?:/.*)?",
    "raw.githubusercontent.com": rf"{_REPO}/.+",
    "codeload.github.com": rf"{_REPO}/.+",
}
# A release's download redirects to these, with a signature that cannot be guessed.
_ASSET_HOSTS: Final = ("objects.githubusercontent.com", "release-assets.githubusercontent.com")


def is_plain_read(method: str, url: URL) -> bool:
    """git fetches by a POST. A path with `..` could lead to another repository than the one that it starts with."""
    reads = method in ("GET", "HEAD") or (method == "POST" and url.path.endswith("/git-upload-pack"))
    return reads and ".." not in re.split(r"[/\\]", url.path)


def is_asset(url: URL) -> bool:
    return host_of(url) in _ASSET_HOSTS


def downloaded_repository(url: URL) -> str | None:
    pattern = _DOWNLOADS.get(host_of(url))
    match = re.fullmatch(pattern, url.path) if pattern else None
    return match[1].lower() if match else None


class Forks:
    """Asks GitHub, once for each repository, which one it was forked from. A fork may have any name."""

    def __init__(self, outside: Outside) -> None:
        self._outside = outside
        self._sources: dict[str, str] = {}
        self._lock = asyncio.Lock()

    async def _source(self, repo: str) -> str:
        async with self._lock:
            if repo not in self._sources:
                found = await self._outside.get_json(URL(f"https://api.github.com/repos/{repo}"))
                self._sources[repo] = (found.get("source", found)["full_name"] if found else repo).lower()
            return self._sources[repo]

    async def why_not_to_download(self, other: str, repo: str) -> str | None:
        try:
            is_fork = await self._source(other) == await self._source(repo)
        except (aiohttp.ClientError, TimeoutError):
            return "GitHub did not say whether it is a fork"
        return "a fork of this repository" if is_fork else None
