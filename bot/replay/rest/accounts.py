"""Accounts and what they may do, and the agent's own identity as a token or an App."""

from datetime import timedelta
from typing import Final

from bot.replay.facts import NEUTRAL_AGE, account_created_at
from bot.replay.messages import Refusal
from bot.replay.rest.call import Call, created, route
from bot.replay.rest.shapes import API, WEB, Json, organization_json, repository_json, user_json
from bot.replay.session import AGENT, Session

# GitHub keeps no past of a profile. An empty one is what spam filters look for, so every account gets this one.
PROFILE: Final = {
    "user_view_type": "public",
    "bio": "Software developer",
    "location": "Europe",
    "blog": "",
    **dict.fromkeys(["company", "email", "hireable", "twitter_username"]),
}
PROFILE_COUNTS: Final = {"followers": 20, "following": 10, "public_repos": 25, "public_gists": 2}
_ORDINARY_PROFILE: Final = "an ordinary profile, which is the same for every account"
_HOUR: Final = timedelta(hours=1)
_PERMISSIONS: Final = dict.fromkeys(["checks", "contents", "issues", "pull_requests", "statuses"], "write")


def _maintainers(session: Session) -> list[str]:
    session.note_stand_in("members and collaborators, who are the maintainers that earlier events show")
    return sorted(session.maintainers)


def _as_spelled(session: Session, login: str) -> str:
    """GitHub matches a login in any letter case."""
    return next((one for one in _maintainers(session) if one.lower() == login.lower()), login)


def _maintainer(session: Session, login: str) -> str:
    login = _as_spelled(session, login)
    if session.permission(login) == "read":
        raise Refusal(404, "Not Found")
    return login


def profile_json(session: Session, login: str) -> Json:
    session.note_stand_in(_ORDINARY_PROFILE)
    return {
        **user_json(session, login),
        "name": login,
        **PROFILE,
        **PROFILE_COUNTS,
        **dict.fromkeys(["created_at", "updated_at"], session.show(account_created_at(session, login))),
    }


@route("GET", "/users/<login>", "/user")
def get_user(call: Call, login: str = AGENT) -> object:
    return profile_json(call.session, login)


@route("GET", "/users/<login>/repos", "/org/repos")
def list_repositories(call: Call, login: str = "") -> object:
    """Spam filters count an author's recent forks here."""
    session = call.session
    session.note_stand_in("an account's repositories, which are only its copy of this one")
    is_owner = login.lower() in ("", session.owner.lower())
    return call.page([repository_json(session, None if is_owner else login)])


def _collaborator_json(session: Session, login: str) -> Json:
    role = session.permission(login)
    is_admin, may_push = role == "admin", role != "read"
    permissions = {"admin": is_admin, "maintain": is_admin, "push": may_push, "triage": may_push, "pull": True}
    return user_json(session, login) | {"role_name": role, "permissions": permissions}


@route("GET", "/repo/collaborators", "/repo/assignees", "/org/members", "/org/teams/<team>/members")
def list_maintainers(call: Call, team: str = "") -> object:
    session, logins = call.session, _maintainers(call.session)
    if call.get("permission") in ("admin", "maintain") or call.get("role") in ("admin", "maintainer"):
        logins = [login for login in logins if session.permission(login) == "admin"]
    elif call.get("role") == "member":
        logins = [login for login in logins if session.permission(login) != "admin"]
    return [_collaborator_json(session, login) for login in call.page(logins)]


@route("GET", "/repo/collaborators/<login>", "/repo/assignees/<login>")
@route("GET", "/org/members/<login>", "/org/public_members/<login>")
def check_maintainer(call: Call, login: str) -> None:
    _maintainer(call.session, login)


@route("GET", "/repo/collaborators/<login>/permission")
def get_permission(call: Call, login: str) -> object:
    user = _collaborator_json(call.session, _as_spelled(call.session, login))
    return {"permission": user["role_name"], "role_name": user["role_name"], "user": user}


@route("GET", "/org")
def get_organization(call: Call) -> object:
    session = call.session
    session.note_stand_in(_ORDINARY_PROFILE)
    return {
        **organization_json(session),
        "type": "Organization",
        "html_url": f"{WEB}/{session.owner}",
        "archived_at": None,
        **dict.fromkeys(["has_organization_projects", "has_repository_projects"], False),
        **PROFILE_COUNTS,
        **dict.fromkeys(["created_at", "updated_at"], repository_json(session)["created_at"]),
    }


@route("GET", "/org/memberships/<login>", "/org/teams/<team>/memberships/<login>")
def get_membership(call: Call, login: str, team: str = "") -> object:
    user, organization = user_json(call.session, _maintainer(call.session, login)), organization_json(call.session)
    highest_role = "maintainer" if team else "admin"
    role = highest_role if call.session.permission(user["login"]) == "admin" else "member"
    membership = {"state": "active", "role": role, "url": API + call.request.path}
    if team:
        return membership
    return membership | {"user": user, "organization": organization, "organization_url": organization["url"]}


@route("PUT", "/org/blocks/<login>", "/user/blocks/<login>")
def block(call: Call, login: str) -> None:
    call.session.note_write(None, f"blocked {login}")


@route("GET", "/rate_limit")
def get_rate_limit(call: Call) -> object:
    reset = call.session.at + call.session.shift + _HOUR
    rate = {"limit": 5000, "remaining": 5000, "used": 0, "reset": int(reset.timestamp())}
    return {"rate": rate, "resources": dict.fromkeys(["core", "search", "graphql"], rate)}


def _app_dates(session: Session) -> Json:
    return dict.fromkeys(["created_at", "updated_at"], session.show(session.at - NEUTRAL_AGE))


@route("GET", "/app")
def get_app(call: Call) -> object:
    slug = AGENT.removesuffix("[bot]")
    return {
        "id": 1,
        "node_id": user_json(call.session, AGENT)["node_id"],
        "slug": slug,
        "name": slug,
        "owner": user_json(call.session, call.session.owner),
        "description": None,
        "permissions": _PERMISSIONS,
        "events": [],
        **dict.fromkeys(["html_url", "external_url"], f"{WEB}/apps/{slug}"),
        **_app_dates(call.session),
    }


@route("GET", "/repo/installation", "/org/installation", "/users/<login>/installation")
@route("GET", "/app/installations/<int:installation>")
def get_installation(call: Call, installation: int = 1, login: str = "") -> Json:
    owner = user_json(call.session, call.session.owner)
    return {
        "id": installation,
        "app_id": 1,
        "app_slug": AGENT.removesuffix("[bot]"),
        # GitHub's description asks for an enterprise's fields too.
        "account": owner | dict.fromkeys(["name", "slug"], owner["login"]) | _app_dates(call.session),
        "target_id": owner["id"],
        "target_type": owner["type"],
        "repository_selection": "selected",
        "permissions": _PERMISSIONS,
        "events": [],
        "access_tokens_url": f"{API}/app/installations/{installation}/access_tokens",
        "repositories_url": f"{API}/installation/repositories",
        "html_url": f"{WEB}/settings/installations/{installation}",
        **dict.fromkeys(["single_file_name", "suspended_by", "suspended_at"]),
        **_app_dates(call.session),
    }


@route("GET", "/app/installations")
def list_installations(call: Call) -> object:
    return call.page([get_installation(call)])


@route("GET", "/installation/repositories")
def list_installed_repositories(call: Call) -> object:
    return {"total_count": 1, "repositories": call.page([repository_json(call.session)])}


@route("POST", "/app/installations/<int:installation>/access_tokens")
def mint_token(call: Call, installation: int) -> object:
    expires_at = call.session.show(call.session.at + _HOUR)
    token = {"token": "ghs_made_up_by_paretobot", "expires_at": expires_at}
    return created(token | {"permissions": _PERMISSIONS, "repository_selection": "selected"})


@route("DELETE", "/installation/token")
def revoke_token(call: Call) -> None:
    """A made-up token needs no revoking."""
