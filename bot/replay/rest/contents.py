"""The repository itself: its files, trees, refs and branches."""

from base64 import b64encode
from pathlib import PurePosixPath
from typing import Final
from urllib.parse import quote

from bot.history.rewind import revision_at
from bot.replay import limits
from bot.replay.files import files_of
from bot.replay.ids import node_id
from bot.replay.messages import Refusal, Unserved
from bot.replay.rest.call import Call, route
from bot.replay.rest.commits import commit_at, commit_json
from bot.replay.rest.shapes import WEB, Json, api_url, repository_json
from bot.replay.session import NO_CODE, Entry, Session

_MODES_AND_TYPES: Final = {
    "file": ("100644", "blob"),
    "symlink": ("120000", "blob"),
    "dir": ("040000", "tree"),
    "submodule": ("160000", "commit"),
}


@route("GET", "/repo")
def get_repository(call: Call) -> object:
    call.session.note_stand_in("the repository's settings and counts, which are neutral")
    permissions = {"admin": False, "maintain": False, "push": True, "triage": True, "pull": True}
    return repository_json(call.session) | {"permissions": permissions}


def _object_url(session: Session, entry: Entry) -> str:
    return api_url(session, f"git/{_MODES_AND_TYPES[entry.kind][1]}s/{entry.sha}")


def _entry_json(session: Session, commit: str, entry: Entry) -> Json:
    path, is_folder = quote(entry.path), entry.kind == "dir"
    url, git_url = api_url(session, f"contents/{path}?ref={commit}"), _object_url(session, entry)
    html_url = f"{WEB}/{session.repo}/{'tree' if is_folder else 'blob'}/{commit}/{path}"
    return {
        "type": entry.kind,
        "name": PurePosixPath(entry.path).name,
        "path": entry.path,
        "sha": entry.sha,
        "size": entry.size,
        "url": url,
        "git_url": git_url,
        "html_url": html_url,
        "download_url": None if is_folder else f"https://raw.githubusercontent.com/{session.repo}/{commit}/{path}",
        "_links": {"self": url, "git": git_url, "html": html_url},
    }


def _encoded(content: bytes) -> Json:
    return {"encoding": "base64", "content": b64encode(content).decode()}


@route("GET", "/repo/contents", "/repo/contents/<path:path>")
def get_contents(call: Call, path: str = "") -> object:
    session, files = call.session, files_of(call.session)
    commit = files.resolve(session, call.get("ref") or None)
    entry, content = files.read(session, commit, path.strip("/"))
    if isinstance(content, list):
        entries = [_entry_json(session, commit, one) for one in content[: limits.MOST_FOLDER_ENTRIES]]
        return _entry_json(session, commit, entry) | {"entries": entries} if call.accepts("object") else entries
    if call.accepts("raw"):
        return call.reply_as("raw", content)
    if call.accepts("html"):
        raise Unserved("a file rendered as HTML")
    if len(content) > limits.LARGEST_ENCODED_FILE_BYTES:
        return _entry_json(session, commit, entry) | {"encoding": "none", "content": ""}
    details = {"symlink": {"target": content.decode(errors="replace")}, "submodule": {"submodule_git_url": ""}}
    return _entry_json(session, commit, entry) | (details.get(entry.kind) or _encoded(content))


@route("GET", "/repo/readme")
def get_readme(call: Call) -> object:
    session, files = call.session, files_of(call.session)
    entries = files.tree(session, files.resolve(session, call.get("ref") or None))
    paths = [PurePosixPath(entry.path) for entry in entries if entry.kind == "file"]
    for folder in (".github", ".", "docs"):  # This is GitHub's order of preference.
        for path in paths:
            if path.stem.lower() == "readme" and str(path.parent) == folder:
                return get_contents(call, str(path))
    raise Refusal(404, "Not Found") if session.replayed.code else Unserved(NO_CODE)


def _find_object(session: Session, sha: str) -> tuple[str, Entry]:
    """Return a commit that holds a tree or a blob, of the base and the head of the task's PR, and its entry there."""
    revision = revision_at(session.pull(session.number), session.at)
    for ref in (None, revision.head) if revision else (None,):
        commit = commit_at(session, ref)
        for entry in (Entry("", "dir", commit.tree, 0), *session.code.tree(session, commit.sha)):
            if entry.sha == sha:
                return commit.sha, entry
    raise Refusal(404, "Not Found")


@route("GET", "/repo/git/trees/<path:ref>")
def get_tree(call: Call, ref: str) -> object:
    session = call.session
    try:
        commit, folder = session.code.resolve(session, ref), ""
    except Refusal:
        commit, found = _find_object(session, ref)
        folder = f"{found.path}/".lstrip("/")
    tree = []
    for entry in session.code.tree(session, commit):
        path = entry.path.removeprefix(folder)
        if entry.path.startswith(folder) and (call.get("recursive") or "/" not in path):
            mode, kind = _MODES_AND_TYPES[entry.kind]
            size = {"size": entry.size} if kind == "blob" else {}
            url = _object_url(session, entry)
            tree.append({"path": path, "mode": mode, "type": kind, "sha": entry.sha, "url": url, **size})
    sha = ref if folder else commit_at(session, commit).tree
    shown = tree[: limits.MOST_TREE_ENTRIES]
    return {"sha": sha, "url": api_url(session, f"git/trees/{sha}"), "tree": shown, "truncated": len(shown) < len(tree)}


@route("GET", "/repo/git/blobs/<sha>")
def get_blob(call: Call, sha: str) -> object:
    session = call.session
    commit, entry = _find_object(session, sha)
    _, content = session.code.read(session, commit, entry.path)
    if isinstance(content, list):
        raise Refusal(404, "Not Found")
    if call.accepts("raw"):
        return call.reply_as("raw", content)
    blob = {"sha": sha, "node_id": node_id("Blob", sha), "url": _object_url(session, entry), "size": len(content)}
    return blob | _encoded(content)


@route("GET", "/repo/git/ref/<path:ref>", "/repo/git/refs/<path:ref>")
def get_ref(call: Call, ref: str) -> object:
    session = call.session
    sha = session.code.resolve(session, ref.removeprefix("heads/"))
    return {
        "ref": f"refs/{ref}",
        "node_id": node_id("Ref", f"refs/{ref}"),
        "url": api_url(session, f"git/refs/{ref}"),
        "object": {"type": "commit", "sha": sha, "url": api_url(session, f"git/commits/{sha}")},
    }


@route("DELETE", "/repo/git/refs/<path:ref>")
def delete_ref(call: Call, ref: str) -> None:
    call.session.note_write(None, f"deleted {ref}")


@route("GET", "/repo/branches")
def list_branches(call: Call) -> object:
    session = call.session
    session.note_stand_in("a list of branches that holds only the PR's base")
    sha = session.code.resolve(session, None)
    commit = {"sha": sha, "url": api_url(session, f"commits/{sha}")}
    return call.page([{"name": session.pull(session.number).base_branch, "commit": commit, "protected": False}])


@route("GET", "/repo/branches/<path:name>")
def get_branch(call: Call, name: str) -> object:
    session, url = call.session, api_url(call.session, f"branches/{name}")
    session.note_stand_in("a branch without protection")
    return {
        "name": name,
        "commit": commit_json(session, commit_at(session, name)),
        "protected": False,
        "protection": {"enabled": False},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{WEB}/{session.repo}/tree/{name}"},
    }
