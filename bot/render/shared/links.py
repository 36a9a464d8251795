"""How every display names a PR, and where it links to."""

import re
from typing import Final

from bot.render.shared.text import one_line

_WORK_UNIT: Final = re.compile(r"(?P<repo>[\w.-]+/[\w.-]+)#(?P<number>\d{1,18})", re.ASCII)


def pull_name(work_unit_id: str, *, with_repo: bool) -> str:
    """Return `#12`, or the whole id where the repository is wanted or the id has another form."""
    match = _WORK_UNIT.fullmatch(work_unit_id)
    return f"#{match['number']}" if match and not with_repo else one_line(work_unit_id)


def pull_url(server_url: str, work_unit_id: str) -> str:
    """Return the PR's page, or nothing where the server is no web address or the id has another form."""
    match = _WORK_UNIT.fullmatch(work_unit_id)
    if match is None or not server_url.startswith(("https://", "http://")):
        return ""
    return f"{server_url.rstrip('/')}/{match['repo']}/pull/{match['number']}"


def server_without_backlinks(server_url: str) -> str:
    """Return where a comment can link to a PR without leaving a backlink on it. Only github.com has such a place."""
    return "https://redirect.github.com" if server_url.rstrip("/") == "https://github.com" else ""
