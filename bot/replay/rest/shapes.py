"""Accounts, the repository, labels, issues and PRs, as REST and webhook events spell them."""

from hashlib import sha256
from typing import Any, Final
from urllib.parse import quote

from bot.history.timeline import Issue, Label, Pull, merged_at
from bot.replay import facts
from bot.replay.ids import node_id
from bot.replay.session import Session

Json = dict[str, Any]

API: Final = "https://api.github.com"
WEB: Final = "https://github.com"
REPOSITORY_ID: Final = 1

_USER_LINKS: Final = "events followers following gists organizations received_events repos starred subscriptions"
_REPOSITORY_LINKS: Final = {
    f"{name}_url": f"/{name}"
    for name in (
        *("archive", "assignees", "branches", "collaborators", "comments", "commits", "compare", "contents"),
        *("contributors", "deployments", "downloads", "events", "forks", "hooks", "issues", "keys", "labels"),
        *("languages", "merges", "milestones", "notifications", "pulls", "releases", "stargazers", "statuses"),
        *("subscribers", "subscription", "tags", "teams"),
    )
} | {
    "blobs_url": "/git/blobs",
    "git_commits_url": "/git/commits",
    "git_refs_url": "/git/refs",
    "git_tags_url": "/git/tags",
    "trees_url": "/git/trees",
    "issue_comment_url": "/issues/comments",
    "issue_events_url": "/issues/events",
}
_REPOSITORY_COUNTS: Final = (
    "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count "
    "watchers watchers_count"
)


def id_of(name: str) -> int:
    """GitHub's own ids grow with time, so an account or a label gets one that is made of its name."""
    return int.from_bytes(sha256(name.lower().encode()).digest()[:4]) // 2


def api_url(session: Session, path: str) -> str:
    return f"{API}/repos/{session.repo}/{path}"


def web_url(session: Session, item: Issue) -> str:
    return f"{WEB}/{session.repo}/{'pull' if isinstance(item, Pull) else 'issues'}/{item.number}"


def user_json(session: Session, login: str | None) -> Json:
    """A deleted account is `ghost`, as on GitHub."""
    login = login or "ghost"
    url = f"{API}/users/{quote(login)}"
    is_organization = login == session.owner and not session.is_owned_by_person
    kind = "Bot" if login.endswith("[bot]") else "Organization" if is_organization else "User"
    return {
        "login": login,
        "id": id_of(login),
        "node_id": node_id(kind, login),
        "type": kind,
        "site_admin": False,
        "url": url,
        "html_url": f"{WEB}/{quote(login)}",
        "avatar_url": f"https://avatars.githubusercontent.com/u/{id_of(login)}",
        "gravatar_id": "",
        **{f"{name}_url": f"{url}/{name}" for name in _USER_LINKS.split()},
    }


def organization_json(session: Session) -> Json:
    url = f"{API}/orgs/{session.owner}"
    owner = user_json(session, session.owner)
    lists = ("repos", "events", "hooks", "issues", "members", "public_members")
    return {
        **{field: owner[field] for field in ("login", "id", "node_id", "avatar_url")},
        **{f"{name}_url": f"{url}/{name}" for name in lists},
        "url": url,
        "description": None,
    }


def repository_json(session: Session, fork_owner: str | None = None) -> Json:
    name = session.repo.partition("/")[2]
    owner = fork_owner or session.owner
    full_name = f"{owner}/{name}"
    url, html_url = f"{API}/repos/{full_name}", f"{WEB}/{full_name}"
    first = next(iter(session.replayed.history.by_number.values()))
    return {
        "id": id_of(full_name) if fork_owner else REPOSITORY_ID,
        "node_id": node_id("Repository", full_name),
        "name": name,
        "full_name": full_name,
        "owner": user_json(session, owner),
        "fork": bool(fork_owner),
        "visibility": "public",
        "default_branch": session.replayed.history.default_branch,
        "url": url,
        "html_url": html_url,
        "svn_url": html_url,
        "clone_url": f"{html_url}.git",
        "git_url": f"git://github.com/{full_name}.git",
        "ssh_url": f"git@github.com:{full_name}.git",
        "created_at": session.show(min(first.created_at, session.at)),
        "updated_at": session.show(session.at),
        "pushed_at": session.show(session.at),
        "has_issues": True,
        **dict.fromkeys(["private", "archived", "disabled", "has_discussions", "has_downloads"], False),
        **dict.fromkeys(["has_pages", "has_projects", "has_wiki"], False),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **{field: url + path for field, path in _REPOSITORY_LINKS.items()},
    }


def label_json(session: Session, label: Label) -> Json:
    return {
        "id": id_of(label.name),
        "node_id": node_id("Label", label.name),
        "url": api_url(session, f"labels/{quote(label.name, safe='')}"),
        "name": label.name,
        "color": label.color or "ededed",
        "description": label.description,
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }


def reviewers_json(session: Session, pull: Pull) -> list[Json]:
    return [user_json(session, login) for login in facts.requested_reviewers(pull)]


def _item_json(session: Session, item: Issue) -> Json:
    """The fields that an issue and a PR have in common."""
    assignees = [user_json(session, login) for login in facts.assignees_of(item)]
    return {
        "id": item.number,
        "node_id": node_id("PullRequest" if isinstance(item, Pull) else "Issue", item.number),
        "number": item.number,
        "html_url": web_url(session, item),
        "comments_url": api_url(session, f"issues/{item.number}/comments"),
        "state": "closed" if item.closed_at else "open",
        "title": item.title,
        "body": session.body(item) or None,
        "user": user_json(session, item.author),
        "author_association": session.association(item.author),
        "labels": [label_json(session, label) for label in session.labels_on(item)],
        "assignee": assignees[0] if assignees else None,
        "assignees": assignees,
        "milestone": None,
        "locked": facts.is_locked(item),
        "active_lock_reason": None,
        "comments": len(session.comments(item)),
        "created_at": session.show(item.created_at),
        "updated_at": session.show(session.updated_at(item)),
        "closed_at": session.show(item.closed_at),
    }


def _pull_links(session: Session, pull: Pull) -> Json:
    html_url = web_url(session, pull)
    return {
        "url": api_url(session, f"pulls/{pull.number}"),
        "html_url": html_url,
        "diff_url": f"{html_url}.diff",
        "patch_url": f"{html_url}.patch",
        "merged_at": session.show(merged_at(pull)),
    }


def issue_json(session: Session, item: Issue) -> Json:
    url = api_url(session, f"issues/{item.number}")
    links = {
        "url": url,
        "repository_url": f"{API}/repos/{session.repo}",
        "labels_url": f"{url}/labels{{/name}}",
        "events_url": f"{url}/events",
        "timeline_url": f"{url}/timeline",
    }
    as_pull = {"draft": item.draft, "pull_request": _pull_links(session, item)} if isinstance(item, Pull) else {}
    return _item_json(session, item) | links | as_pull


def _branch_json(session: Session, ref: str, sha: str, fork_owner: str | None = None) -> Json:
    repository = repository_json(session, fork_owner)
    owner = repository["owner"]
    return {"label": f"{owner['login']}:{ref}", "ref": ref, "sha": sha, "user": owner, "repo": repository}


def pull_json(session: Session, pull: Pull) -> Json:
    revision = facts.known_revision(session, pull)
    url = api_url(session, f"pulls/{pull.number}")
    links = {
        "issue": api_url(session, f"issues/{pull.number}"),
        "comments": api_url(session, f"issues/{pull.number}/comments"),
        "commits": f"{url}/commits",
        "review_comments": f"{url}/comments",
        "review_comment": api_url(session, "pulls/comments{/number}"),
        "statuses": api_url(session, f"statuses/{revision.head}"),
    }
    return {
        **_item_json(session, pull),
        **_pull_links(session, pull),
        **{f"{name}_url": href for name, href in links.items()},
        "_links": {
            name: {"href": href} for name, href in (links | {"self": url, "html": web_url(session, pull)}).items()
        },
        "base": _branch_json(session, pull.base_branch, revision.base),
        "head": _branch_json(session, facts.head_branch(pull), revision.head, facts.fork_owner(pull)),
        "draft": pull.draft,
        "requested_reviewers": reviewers_json(session, pull),
        "requested_teams": [],
        "merged": pull.merged_at is not None,
        "merged_by": user_json(session, pull.merged_by) if pull.merged_at else None,
        "merge_commit_sha": None,
        "mergeable": facts.is_mergeable(session, pull),
        "mergeable_state": facts.merge_state(session, pull),
        "auto_merge": None,
        "maintainer_can_modify": True,
        "review_comments": len(pull.review_comments),
        "commits": len(revision.commits),
        "changed_files": len(revision.files),
        "additions": sum(file.additions for file in revision.files),
        "deletions": sum(file.deletions for file in revision.files),
    }
