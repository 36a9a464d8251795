"""Finds the handler of a REST request, and turns what it returns into a reply.

Importing a module of handlers registers its routes.
"""

import re
from urllib.parse import unquote

from werkzeug.exceptions import HTTPException

from bot.replay.messages import Request, Response, Unserved
from bot.replay.rest import accounts, checks, comments, commits, contents, issues, pulls, timeline  # noqa: F401
from bot.replay.rest.call import ROUTES, Call
from bot.replay.rest.shapes import REPOSITORY_ID, owner_of
from bot.replay.session import Session


def _route_path(session: Session, request: Request) -> str:
    """Put `/repo` or `/org` in place of each way to name the replayed repository or its owner."""
    repo, path = re.escape(session.repo), unquote(request.path)
    path = re.sub(rf"^/(repos/{repo}|repositories/{REPOSITORY_ID})(?=/|$)", "/repo", path, flags=re.IGNORECASE)
    return re.sub(rf"^/orgs/{re.escape(owner_of(session))}(?=/|$)", "/org", path, flags=re.IGNORECASE)


def respond(session: Session, request: Request) -> Response:
    try:
        handler, arguments = ROUTES.bind(request.host).match(_route_path(session, request), request.method)
    except HTTPException as error:
        raise Unserved(f"{request.method} {request.path}") from error
    call = Call(session, request)
    reply = handler(call, **arguments)
    if not isinstance(reply, Response):
        reply = Response(204) if reply is None else Response.json(reply)
    reply.headers |= call.headers
    return reply
