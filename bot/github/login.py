"""Finds the user's token and their GitHub, as the `gh` command does."""

import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from bot.errors import InputError
from bot.github.client import DEFAULT_API_URL, MAX_WAIT_SECONDS, Client


def find_api_url(env: Mapping[str, str]) -> str:
    if env.get("GITHUB_API_URL"):
        return env["GITHUB_API_URL"]
    host = env.get("GH_HOST") or "github.com"
    if host == "github.com":
        return DEFAULT_API_URL
    if host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"https://{host}/api/v3"


def server_url(api_url: str) -> str:
    """Where the pages of this API's GitHub are."""
    parts = urlsplit(api_url)
    return f"{parts.scheme}://{parts.netloc.removeprefix('api.')}"


def find_token(env: Mapping[str, str], api_url: str) -> str:
    """Take the token from the environment, or else ask the `gh` command for it."""
    token = env.get("GITHUB_TOKEN") or env.get("GH_TOKEN") or ""
    if not token.strip():
        with suppress(OSError, subprocess.SubprocessError):
            command = ["gh", "auth", "token", "--hostname", urlsplit(server_url(api_url)).netloc]
            token = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout
    if not token.strip():
        raise InputError("There is no GitHub token. Set GITHUB_TOKEN or GH_TOKEN, or run `gh auth login`.")
    if not token.isascii():
        raise InputError("The GitHub token holds characters that no token has. Copy it again.")
    return token.strip()


def connect(
    env: Mapping[str, str], max_wait: float = MAX_WAIT_SECONDS, on_wait: Callable[[str], None] | None = None
) -> Client:
    """Return a client for the user's GitHub, with their token."""
    api_url = find_api_url(env)
    return Client(find_token(env, api_url), api_url, max_wait, on_wait)
