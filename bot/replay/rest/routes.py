"""Finds the handler of a REST request, and turns what it returns into a reply.

Importing a module of handlers registers its routes.
"""

import re
from typing import Final
from urllib.parse import unquote

from werkzeug.exceptions import HTTPException

from bot.replay.messages import Refusal, Request, Response, Unserved
from bot.replay.rest import accounts, checks, comments, commits, contents, issues, overview, pulls, timeline  # noqa: F401
from bot.replay.rest.call import ROUTES, Call
from bot.replay.rest.shapes import REPOSITORY_ID
from bot.replay.session import Session

# A ref may hold slashes, so a route that ends in one would take these routes of GitHub's for a ref that does not
# exist, and answer 404. Replay knows no tag by its name either, and has no list of refs.
_UNSERVED: Final = re.compile(
    r"/repo/commits/.+/(pulls|comments|branches-where-head)"
    r"|/repo/branches/.+/protection(/.*)?"
    r"|/repo/git/refs?/(heads|pull|tags(/.*)?)"
    r"|/repo/commits/(refs/)?tags/.+"
)
# GitHub gives a workflow's own token no account, no teams and no view of private memberships.
_FORBIDDEN_TO_WORKFLOWS: Final = re.compile(r"/user(/.*)?|/org/(memberships|blocks)/.+|/org/teams")
_HIDDEN_FROM_WORKFLOWS: Final = re.compile(r"/org/teams/.+")


def _route_path(session: Session, request: Request) -> str:
    """Put `/repo` or `/org` in place of each way to name the replayed repository or its owner."""
    repo, path = re.escape(session.repo), unquote(request.path)
    path = re.sub(rf"^/(repos/{repo}|repositories/{REPOSITORY_ID})(?=/|$)", "/repo", path, flags=re.IGNORECASE)
    return re.sub(rf"^/orgs/{re.escape(session.owner)}(?=/|$)", "/org", path, flags=re.IGNORECASE)


def _add_bodies(session: Session, content: object, forms: list[str]) -> None:
    """Give each issue, PR and comment in a reply the `body_text` or `body_html` that the media type asks for."""
    if isinstance(content, dict):
        if "body" in content and "author_association" in content:
            session.note_stand_in("Markdown in place of plain text or HTML")
            content |= {f"body_{form}": content["body"] or "" for form in forms}
        content = content.get("items")
    for part in content if isinstance(content, list) else ():
        _add_bodies(session, part, forms)


def respond(session: Session, request: Request) -> Response:
    path, unserved = _route_path(session, request), Unserved(f"{request.method} {request.path}")
    call = Call(session, request)
    if call.has_workflow_token and _FORBIDDEN_TO_WORKFLOWS.fullmatch(path):
        raise Refusal(403, "Resource not accessible by integration")
    if call.has_workflow_token and _HIDDEN_FROM_WORKFLOWS.fullmatch(path):
        raise Refusal(404, "Not Found")
    if _UNSERVED.fullmatch(path.rstrip("/")):
        raise unserved
    try:
        handler, arguments = ROUTES.bind(request.host).match(path, request.method)
    except HTTPException as error:
        raise unserved from error
    reply = handler(call, **arguments)
    if not isinstance(reply, Response):
        if forms := [form for form in ("text", "html") if call.accepts(form) or call.accepts("full")]:
            _add_bodies(session, reply, forms)
        reply = Response(204) if reply is None else Response.json(reply)
    reply.headers |= call.headers
    return reply
