"""Commits, comparisons and diffs."""

import re
from collections.abc import Callable, Sequence
from email.utils import format_datetime
from typing import Final, Literal
from urllib.parse import quote

from bot.history.timeline import ChangedFile, Commit
from bot.replay import limits
from bot.replay.ids import node_id
from bot.replay.messages import Refusal, Response, Unserved
from bot.replay.rest.call import Call, route
from bot.replay.rest.shapes import WEB, Json, api_url, user_json
from bot.replay.session import GitCommit, Session

# The largest count that git takes.
_WHOLE_LOG: Final = 2**31 - 1
_EMPTY_TREE: Final = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def commit_at(session: Session, ref: str | None) -> GitCommit:
    return session.code.log(session, session.code.resolve(session, ref))[0]


def commits_of(session: Session, commits: Sequence[Commit]) -> list[GitCommit]:
    """Complete a PR's commits from git, where the benchmark has it."""
    if session.replayed.code:
        return [session.code.log(session, commit.sha)[0] for commit in commits]
    session.note_stand_in("commits without parents or addresses, where the benchmark has no code")
    return [GitCommit(one.sha, _EMPTY_TREE, [], one.author_name, "", one.at, one.at, one.message) for one in commits]


def _pointer(session: Session, sha: str, under: str) -> Json:
    return {"sha": sha, "url": api_url(session, f"{under}/{sha}"), "html_url": f"{WEB}/{session.repo}/commit/{sha}"}


def git_commit_json(session: Session, commit: GitCommit) -> Json:
    session.note_stand_in("an unsigned commit whose committer is its author")
    author = {"name": commit.author_name, "email": commit.author_email}
    return {
        **_pointer(session, commit.sha, "git/commits"),
        "node_id": node_id("Commit", commit.sha),
        "author": author | {"date": session.show(commit.authored_at)},
        "committer": author | {"date": session.show(commit.committed_at)},
        "message": commit.message,
        "tree": {"sha": commit.tree, "url": api_url(session, f"git/trees/{commit.tree}")},
        "parents": [_pointer(session, sha, "git/commits") for sha in commit.parents],
        "verification": {"verified": False, "reason": "unsigned"}
        | dict.fromkeys(["signature", "payload", "verified_at"]),
    }


def commit_json(session: Session, commit: GitCommit, login: str | None = None) -> Json:
    session.note_stand_in("a commit's account, which is its PR's author or none")
    in_git = git_commit_json(session, commit)
    account = user_json(session, login) if login else None
    return {
        **_pointer(session, commit.sha, "commits"),
        "node_id": in_git["node_id"],
        "comments_url": api_url(session, f"commits/{commit.sha}/comments"),
        "commit": {field: in_git[field] for field in ("url", "author", "committer", "message", "tree", "verification")}
        | {"comment_count": 0},
        "author": account,
        "committer": account,
        "parents": [_pointer(session, sha, "commits") for sha in commit.parents],
    }


def _split_patch(patch: str) -> tuple[str, str]:
    """Return git's header of a file's diff, and its hunks."""
    header, start, hunks = patch.partition("\n@@")
    return header, (start + hunks).strip("\n")


def _file_json(session: Session, head: str, file: ChangedFile, patch: str | None, blob: str | None) -> Json:
    if patch is None:
        session.note_stand_in("a changed file without its patch")
    _, hunks = _split_patch(patch or "")
    path = quote(file.path)
    return {
        "sha": blob,
        "filename": file.path,
        "status": file.status,
        "additions": file.additions,
        "deletions": file.deletions,
        "changes": file.additions + file.deletions,
        "blob_url": f"{WEB}/{session.repo}/blob/{head}/{path}",
        "raw_url": f"{WEB}/{session.repo}/raw/{head}/{path}",
        "contents_url": api_url(session, f"contents/{path}?ref={head}"),
        **({"patch": hunks} if hunks and limits.is_patch_shown(hunks) else {}),
        **({"previous_filename": file.previous_path} if file.previous_path else {}),
    }


def _changed_file(path: str, patch: str) -> ChangedFile:
    header, hunks = _split_patch(patch)
    renamed = re.search(r"^rename from (.+)", header, re.MULTILINE)
    status: Literal["added", "removed", "modified", "renamed"] = "renamed" if renamed else "modified"
    if "\nnew file" in header:
        status = "added"
    elif "\ndeleted file" in header:
        status = "removed"
    return ChangedFile(path, status, hunks.count("\n+"), hunks.count("\n-"), renamed[1] if renamed else None)


def files_json(session: Session, base: str, head: str, files: Sequence[ChangedFile]) -> list[Json]:
    """A removed file has the blob that it had in the base."""
    code = session.replayed.code if files else None
    patches = code.patches(session, base, head) if code else {}
    blobs = {entry.path: entry.sha for sha in (base, head) for entry in code.tree(session, sha)} if code else {}
    return [_file_json(session, head, file, patches.get(file.path), blobs.get(file.path)) for file in files]


def _changes_json(session: Session, base: str, head: str) -> list[Json]:
    patches = session.code.patches(session, base, head)
    return files_json(session, base, head, [_changed_file(path, patch) for path, patch in patches.items()])


def _parent(commit: GitCommit) -> str:
    if not commit.parents:
        raise Unserved("the changes of a commit that has no parent")
    return commit.parents[0]


def _diff(session: Session, base: str, head: str) -> str:
    return "".join(session.code.patches(session, base, head).values())


def _mail(session: Session, commit: GitCommit) -> str:
    """Spell a commit in the mailbox format that `git am` reads."""
    subject, _, rest = commit.message.partition("\n")
    return (
        f"From {commit.sha} Mon Sep 17 00:00:00 2001\nFrom: {commit.author_name} <{commit.author_email}>\n"
        f"Date: {format_datetime(commit.authored_at)}\nSubject: [PATCH] {subject}\n\n{rest.strip()}\n---\n\n"
        f"{_diff(session, _parent(commit), commit.sha)}\n"
    )


def diff_response(call: Call, base: str, head: str, commits: Callable[[], Sequence[GitCommit]]) -> Response:
    """Answer in the `diff` or the `patch` media type. Only the second needs the commits."""
    form = "diff" if call.accepts("diff") else "patch"
    if form == "diff":
        text = _diff(call.session, base, head) if head else ""
    else:
        text = "".join(_mail(call.session, commit) for commit in commits() if len(commit.parents) < 2)
    return call.reply_as(form, text.encode())


@route("GET", "/repo/commits")
def list_commits(call: Call) -> object:
    session, author = call.session, call.get("author").lower()
    since, until = call.date("since"), call.date("until")
    if call.get("committer") or (author and "@" not in author):
        session.note_stand_in("commits by an account, matched by the name or the address in git")
        author = author or call.get("committer").lower()
    head = session.code.resolve(session, call.get("sha") or None)
    commits = [
        commit
        for commit in session.code.log(session, head, call.get("path"), limit=_WHOLE_LOG)
        if (not since or commit.committed_at >= since)
        and (not until or commit.committed_at <= until)
        and (not author or author in _names(commit))
    ]
    return [commit_json(session, commit) for commit in call.page(commits)]


def _names(commit: GitCommit) -> set[str]:
    """GitHub's private addresses have the form ID+LOGIN@users.noreply.github.com."""
    address = commit.author_email.lower()
    return {commit.author_name.lower(), address, address.partition("@")[0].rpartition("+")[2]}


@route("GET", "/repo/commits/<path:ref>")
def get_commit(call: Call, ref: str) -> object:
    session, commit = call.session, commit_at(call.session, ref)
    if call.accepts("sha"):
        return call.reply_as("sha", commit.sha.encode())
    if call.accepts("diff") or call.accepts("patch"):
        return diff_response(call, _parent(commit), commit.sha, lambda: [commit])
    files = _changes_json(session, _parent(commit), commit.sha)
    stats = {field: sum(file[field] for file in files) for field in ("additions", "deletions")}
    shown = call.page(files[: limits.MOST_PULL_FILES], size=limits.MOST_DIFF_FILES)
    return commit_json(session, commit) | {"stats": stats | {"total": sum(stats.values())}, "files": shown}


@route("GET", "/repo/git/commits/<sha>")
def get_git_commit(call: Call, sha: str) -> object:
    return git_commit_json(call.session, commit_at(call.session, sha))


@route("GET", "/repo/compare/<path:base>...<path:head>")
def compare(call: Call, base: str, head: str) -> object:
    session, code = call.session, call.session.code
    base_log, head_log = (
        code.log(session, code.resolve(session, ref.rpartition(":")[2]), limit=_WHOLE_LOG) for ref in (base, head)
    )
    in_base = {commit.sha for commit in base_log}
    common = [commit for commit in head_log if commit.sha in in_base]
    if not common:
        raise Refusal(404, f"No common ancestor between {base} and {head}.")
    ancestors = {sha for commit in common for sha in commit.parents}
    merge_base = next(commit for commit in common if commit.sha not in ancestors)
    ahead = [commit for commit in reversed(head_log) if commit.sha not in in_base]
    if call.accepts("diff") or call.accepts("patch"):
        return diff_response(call, merge_base.sha, head_log[0].sha, lambda: ahead)
    behind_by = len(base_log) - len(common)
    html_url = f"{WEB}/{session.repo}/compare/{base}...{head}"
    is_paged = call.get("page") or call.get("per_page")
    return {
        "url": api_url(session, f"compare/{base}...{head}"),
        "html_url": html_url,
        "permalink_url": html_url,
        "diff_url": f"{html_url}.diff",
        "patch_url": f"{html_url}.patch",
        "base_commit": commit_json(session, base_log[0]),
        "merge_base_commit": commit_json(session, merge_base),
        "status": ("diverged" if behind_by else "ahead") if ahead else ("behind" if behind_by else "identical"),
        "ahead_by": len(ahead),
        "behind_by": behind_by,
        "total_commits": len(ahead),
        "commits": [commit_json(session, commit) for commit in (call.page(ahead) if is_paged else ahead[-250:])],
        "files": _changes_json(session, merge_base.sha, head_log[0].sha)[: limits.MOST_DIFF_FILES],
    }
