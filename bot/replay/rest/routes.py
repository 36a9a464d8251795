"""Finds the handler of a REST request, and turns what it returns into a reply.

Importing a module of handlers registers its routes.
"""

import re
from typing import Final
from urllib.parse import unquote

from werkzeug.exceptions import HTTPException

from bot.replay.messages import Request, Response, Unserved
from bot.replay.rest import accounts, checks, comments, commits, contents, issues, pulls, timeline  # noqa: F401
from bot.replay.rest.call import ROUTES, Call
from bot.replay.rest.shapes import REPOSITORY_ID
from bot.replay.session import Session

# A ref may hold slashes, so a route that ends in one would take these routes of GitHub's for a ref that does not
# exist, and answer 404. Replay has no tags either, and no list of refs.
_UNSERVED: Final = re.compile(
    r"/repo/commits/.+/(pulls|comments|branches-where-head)"
    r"|/repo/branches/.+/protection(/.*)?"
    r"|/repo/git/refs?/(heads|pull|tags(/.*)?)"
    r"|/repo/commits/(refs/)?tags/.+"
)


def _route_path(session: Session, request: Request) -> str:
    """Put `/repo` or `/org` in place of each way to name the replayed repository or its owner."""
    repo, path = re.escape(session.repo), unquote(request.path)
    path = re.sub(rf"^/(repos/{repo}|repositories/{REPOSITORY_ID})(?=/|$)", "/repo", path, flags=re.IGNORECASE)
    return re.sub(rf"^/orgs/{re.escape(session.owner)}(?=/|$)", "/org", path, flags=re.IGNORECASE)


def respond(session: Session, request: Request) -> Response:
    path, unserved = _route_path(session, request), Unserved(f"{request.method} {request.path}")
    if _UNSERVED.fullmatch(path.rstrip("/")):
        raise unserved
    try:
        handler, arguments = ROUTES.bind(request.host).match(path, request.method)
    except HTTPException as error:
        raise unserved from error
    call = Call(session, request)
    reply = handler(call, **arguments)
    if not isinstance(reply, Response):
        reply = Response(204) if reply is None else Response.json(reply)
    reply.headers |= call.headers
    return reply
