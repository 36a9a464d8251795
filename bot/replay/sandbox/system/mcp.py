"""Finds GitHub's MCP server as a program, for an agent that would start it with `docker run`."""

import platform
import re
import shutil
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

import aiohttp

from bot.errors import InputError
from bot.network import proxy_for, tls_context

PROGRAM: Final = "github-mcp-server"
_RELEASES: Final = f"https://github.com/github/{PROGRAM}/releases"
_IMAGE: Final = f"ghcr.io/github/{PROGRAM}"
# claude-code-action pins its image by a commit, and links to the release beside that.
_VERSION: Final = re.compile(rf"{PROGRAM}(?::|/releases/tag/)v?(\d+\.\d+\.\d+)")
_CLAUDES_SERVERS: Final = "src/mcp/install-mcp-server.ts"


def wanted_release(text: str, actions: list[Path]) -> str | None:
    """Return the release that the agent starts, such as `v0.17.1` or `latest`, or None if it starts none.

    The release matters, since the tools' names change. claude-code-action starts the server only if `text` allows
    one of its tools.
    """
    if _IMAGE not in text and re.search(r"mcp__github(__|\b)", text):
        files = [folder / _CLAUDES_SERVERS for folder in actions]
        text = "".join(file.read_text(errors="replace") for file in files if file.is_file())
    if _IMAGE not in text:
        return None
    version = _VERSION.search(text)
    return f"v{version[1]}" if version else "latest"


async def _download(url: str) -> bytes:
    timeout = aiohttp.ClientTimeout(sock_connect=30, sock_read=60)
    async with (
        aiohttp.ClientSession(timeout=timeout, raise_for_status=True) as client,
        client.get(url, proxy=proxy_for(url), ssl=tls_context()) as reply,
    ):
        return await reply.read()


async def fetch_server(release: str, cache_dir: Path) -> Path | None:
    """Return that release's program, or None if the user has put one on PATH instead.

    A numbered release is downloaded once. The latest is downloaded on every run, since there may be a newer one.
    """
    if shutil.which(PROGRAM):
        return None
    place = "latest/download" if release == "latest" else f"download/{release}"
    processor = platform.machine().replace("aarch64", "arm64")
    program = cache_dir / "programs" / f"{release}-{processor}" / PROGRAM
    if release != "latest" and program.is_file():
        return program
    program.parent.mkdir(parents=True, exist_ok=True)
    url = f"{_RELEASES}/{place}/{PROGRAM}_Linux_{processor}.tar.gz"
    try:
        with (
            tarfile.open(fileobj=BytesIO(await _download(url))) as archive,
            TemporaryDirectory(dir=program.parent) as scratch,
        ):
            archive.extract(PROGRAM, scratch, filter="data")
            Path(scratch, PROGRAM).replace(program)  # No run must find half of the program.
    except (aiohttp.ClientError, TimeoutError, tarfile.TarError, KeyError) as error:
        raise InputError(
            f"The agent starts GitHub's MCP server in Docker, which replay runs as the program {PROGRAM}. {url} was "
            f"not downloaded ({type(error).__name__}). Check the network, or put that release's program on PATH."
        ) from None
    return program
