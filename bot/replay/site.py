"""GitHub's hosts as one task sees them. A request goes to REST, GraphQL or git by its host and path."""

import re
from typing import Final
from urllib.parse import unquote, urlencode

from msgspec.structs import replace

from bot.replay.code import smart_http
from bot.replay.facts import fork_owner, head_branch
from bot.replay.graphql import execute
from bot.replay.messages import Refusal, Request, Response, Unserved
from bot.replay.rest import routes
from bot.replay.session import Session

# Clients retry a 5xx, and take a 404 for an answer.
_UNSERVED_STATUS: Final = 400
_GIT_PATH: Final = r"(\.git)?/(info/refs|git-upload-pack|git-receive-pack)"
_FILE_PATH: Final = r"/(?:refs/heads/)?([^/]+)/(.+)"


def fork_of(session: Session) -> str | None:
    """Return the name, in lower case, that replay gives the fork which the session's PR comes from."""
    owner = fork_owner(session.pull(session.number))
    fork = f"{owner}/{session.repo.partition('/')[2]}".lower()
    return fork if owner and fork != session.repo.lower() else None


def _ref_in_fork(session: Session, ref: str | None) -> str:
    """Return what the repository itself calls a ref of the fork, whose only branch is the PR's."""
    branch = head_branch(session.pull(session.number))
    return f"pull/{session.number}/head" if not ref or ref.removeprefix("refs/heads/") in (branch, "HEAD") else ref


def _route_fork(session: Session, request: Request, fork: str) -> Response | None:
    """Answer a request for the code of the PR's fork, if this is one."""
    repo, name, path = session.repo, re.escape(fork), unquote(request.path)
    if re.fullmatch(f"/{name}{_GIT_PATH}", path, re.IGNORECASE):
        return smart_http.respond(session, request, is_fork=True)
    if request.method != "GET":
        return None
    if file := re.fullmatch(f"/repos/{name}(/contents(?:/.*)?)", request.path, re.IGNORECASE):
        query = {"ref": _ref_in_fork(session, request.query.get("ref"))}
        return routes.respond(session, replace(request, path=f"/repos/{repo}{file[1]}", query=query))
    # A branch's name may hold slashes, so it is tried before a ref of one part.
    branch = re.escape(head_branch(session.pull(session.number)))
    raw = "" if request.host.startswith("raw.") else "/raw"
    if file := re.fullmatch(f"/{name}{raw}/(?:refs/heads/)?({branch}|[^/]+)/(.+)", request.path, re.IGNORECASE):
        return _ask_rest(
            session, request, f"/repos/{repo}/contents/{file[2]}", "raw", ref=_ref_in_fork(session, file[1])
        )
    return None


def _ask_rest(session: Session, request: Request, path: str, media_type: str, **query: str) -> Response:
    headers = {"accept": f"application/vnd.github.{media_type}"}
    return routes.respond(session, Request(request.method, request.host, path, query, headers))


def _route(session: Session, request: Request) -> Response:
    host, path, repo = request.host, request.path, session.repo
    if (fork := fork_of(session)) and (reply := _route_fork(session, request, fork)):
        return reply
    if host.startswith("api.") or re.match("/api/(v3/|graphql)", path):
        if not host.startswith("api."):  # An Enterprise server has its APIs under a path.
            request = replace(request, path=re.sub("^/api(/v3)?", "", path))
        if request.path == "/graphql":
            return execute.respond(session, request)
        return routes.respond(session, request)

    def match(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(f"/{re.escape(repo)}{pattern}", path, re.IGNORECASE)

    if match(_GIT_PATH):
        return smart_http.respond(session, request)
    if request.method == "GET":
        if file := match(_FILE_PATH if host.startswith("raw.") else f"/raw{_FILE_PATH}"):
            return _ask_rest(session, request, f"/repos/{repo}/contents/{file[2]}", "raw", ref=file[1])
        if pull := match(r"/pull/(\d+)\.(diff|patch)"):
            return _ask_rest(session, request, f"/repos/{repo}/pulls/{pull[1]}", pull[2])
    raise Unserved(f"{request.method} {host}{path}")


def respond(session: Session, request: Request) -> Response:
    host = "" if request.host == "api.github.com" else request.host
    query = f"?{urlencode(request.query, safe=':/,')}" if request.query else ""
    session.note_request(f"{request.method} {host}{request.path}{query}")
    try:
        return _route(session, request)
    except Refusal as refusal:
        return refusal.as_response()
    except Unserved as error:
        session.note_unserved(error)
        return Response.json({"message": f"paretobot's replay does not serve {error}."}, _UNSERVED_STATUS)
