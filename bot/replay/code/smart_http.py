"""Git's smart HTTP protocol, answered by `git upload-pack` with only what a session may see.

Upload-pack hands out any object that is wanted, and confirms any that a client says it has. So it reads only requests
that are written anew here, from lines that are known to be harmless.
"""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from bot.clones.command import GitError, init_borrowing, run_git
from bot.replay.code.store import GitCode
from bot.replay.facts import head_branch
from bot.replay.messages import Refusal, Request, Response, Unserved
from bot.replay.session import Session

_ROUTE: Final = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
_LENGTH: Final = re.compile(rb"[0-9a-f]{4}")
_NAMES_OBJECT: Final = re.compile(r"(want|have|shallow) ([0-9a-f]{40})((?: [!-~]+)* ?)")
_HARMLESS: Final = re.compile(
    r"command=(?:ls-refs|fetch)|(?:agent|session-id|server-option)=.*|object-format=sha1|peel|symrefs|unborn"
    r"|ref-prefix .*|thin-pack|no-progress|include-tag|ofs-delta|done|wait-for-done"
    r"|deepen(?:-since)? [0-9]+|deepen-relative|deepen-not (?![0-9a-fA-F]{4})[\w./-]+"
)
_PUSHED_REF: Final = re.compile(r"[0-9a-f]{40} [0-9a-f]{40} ([^\0]+)(?:\0.*)?")
_NO_SUCH_OBJECT: Final = "f" * 40
_FLUSH: Final = b"0000"
_LONGEST_REQUEST: Final = 16 * 2**20
_SETTINGS: Final = {"uploadpack.allowAnySHA1InWant": "true"}


def _packet(line: str) -> bytes:
    content = f"{line}\n".encode()
    return b"%04x" % (len(content) + 4) + content


def _packets(request: Request) -> Iterator[str | bytes]:
    """Yield each line as text, and each flush or delimiter as its four bytes."""
    body = request.body
    # A server may have unpacked the body already, so its first bytes tell, and not the header.
    if body.startswith(b"\x1f\x8b"):
        try:
            body = gzip.GzipFile(fileobj=BytesIO(body)).read(_LONGEST_REQUEST)
        except (OSError, EOFError, zlib.error):
            raise Refusal(400, "The request is not valid gzip.") from None
    stream = BytesIO(body)
    while prefix := stream.read(4):
        if not _LENGTH.fullmatch(prefix):
            raise Refusal(400, "The request is not in git's protocol.")
        length = int(prefix, 16)
        yield prefix if length < 4 else stream.read(length - 4).decode(errors="replace").removesuffix("\n")


def _screened(request: Request, shows: Callable[[str], bool]) -> Iterator[bytes]:
    for line in _packets(request):
        if isinstance(line, bytes):
            yield line
        elif match := _NAMES_OBJECT.fullmatch(line):
            verb, sha, capabilities = match.groups()
            is_shown = shows(sha)
            if verb == "want" and not is_shown:
                raise GitError(f"upload-pack: not our ref {sha}")
            yield _packet(f"{verb} {sha if is_shown else _NO_SUCH_OBJECT}{capabilities}")
        elif _HARMLESS.fullmatch(line):
            yield _packet(line)
        else:
            raise Unserved(f"git's request {line[:40]!r}")


def _upload(session: Session, code: GitCode, request: Request, *, advertises: bool, is_fork: bool) -> bytes:
    horizon, own = code.horizon, session.pull(session.number)
    refs = horizon.fork_refs(session) if is_fork else horizon.refs(session)
    version = 2 if "version=2" in request.headers.get("git-protocol", "").split(":") else 0
    screened = b"" if advertises else b"".join(_screened(request, lambda sha: horizon.shows(session, sha)))
    with TemporaryDirectory(dir=code.database.directory) as scratch:
        view = Path(scratch)
        init_borrowing(view, code.database.directory)
        (view / "HEAD").write_bytes(f"ref: refs/heads/{head_branch(own) if is_fork else own.base_branch}\n".encode())
        (view / "packed-refs").write_bytes("".join(f"{sha} {name}\n" for name, sha in refs.items()).encode())
        arguments = "upload-pack", "--stateless-rpc", *(["--advertise-refs"] if advertises else []), scratch
        variables = {"GIT_PROTOCOL": f"version={version}"}
        try:
            output = run_git(view, *arguments, lines=screened, settings=_SETTINGS, variables=variables)
        except GitError:  # Git's own words could name a path or a later object.
            raise GitError("upload-pack: the request could not be served") from None
    return _packet("# service=git-upload-pack") + _FLUSH + output if advertises and version == 0 else output


def _receive(session: Session, request: Request, *, advertises: bool) -> bytes:
    """Accept a push and keep nothing of it. The refs are shown so that the client sends only what is new."""
    if advertises:
        code = session.replayed.code
        refs = code.horizon.refs(session) if isinstance(code, GitCode) else {}
        lines = [f"{sha} {name}" for name, sha in sorted(refs.items()) if name.startswith("refs/heads/")]
        first, *rest = lines or [f"{'0' * 40} capabilities^{{}}"]
        shown = b"".join(map(_packet, [f"{first}\0report-status delete-refs", *rest]))
        return _packet("# service=git-receive-pack") + _FLUSH + shown + _FLUSH
    report = [_packet("unpack ok")]
    for line in _packets(request):
        if isinstance(line, bytes):
            break
        if match := _PUSHED_REF.fullmatch(line):
            session.note_write(None, f"pushed to {match[1]}")
            report.append(_packet(f"ok {match[1]}"))
    return b"".join(report) + _FLUSH


def respond(session: Session, request: Request, *, is_fork: bool = False) -> Response:
    """Answer for the repository, or for the fork that the session's PR comes from."""
    route = _ROUTE.fullmatch(request.path)
    if route is None or not (is_fork or route[1].lower() == session.repo.lower()):
        raise Refusal(404, "Repository not found.")
    advertises = route[2] == "info/refs"
    service = request.query.get("service") if advertises else route[2]
    if service == "git-receive-pack":
        body = _receive(session, request, advertises=advertises)
    elif service == "git-upload-pack":
        code = session.code
        assert isinstance(code, GitCode)
        try:
            body = _upload(session, code, request, advertises=advertises, is_fork=is_fork)
        except GitError as error:
            body = _packet(f"ERR {error}")
    else:
        raise Refusal(403, "Please upgrade your git client. GitHub.com no longer supports git over dumb-http.")
    kind = f"application/x-{service}-{'advertisement' if advertises else 'result'}"
    return Response(200, body, {"Content-Type": kind, "Cache-Control": "no-cache"})
