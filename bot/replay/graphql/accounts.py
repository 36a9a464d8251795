"""Accounts. Every login exists, since the list of those that the history knows would show who came later."""

import json
from dataclasses import dataclass
from urllib.parse import quote

from bot.replay.graphql.views import View
from bot.replay.messages import Request
from bot.replay.rest import routes
from bot.replay.rest.shapes import id_of, owner_of, user_json
from bot.replay.session import Session


@dataclass
class User(View):
    FIXED = {"isSiteAdmin": False}
    NEUTRAL = dict.fromkeys(["name", "bio", "company", "location", "websiteUrl"]) | {
        "email": "",
        "projectsV2": [],
        "followers": [],
        "following": [],
    }

    account: str

    def id(self) -> str:
        return str(user_json(self.session, self.account)["node_id"])

    def database_id(self) -> int:
        return id_of(self.account)

    def login(self) -> str:
        return self.account

    def url(self) -> str:
        return f"https://github.com/{self.account}"

    def avatar_url(self, size: int = 0) -> str:
        return str(user_json(self.session, self.account)["avatar_url"])

    def created_at(self) -> str:
        profile = routes.respond(self.session, Request("GET", "api.github.com", f"/users/{quote(self.account)}"))
        return str(json.loads(profile.body)["created_at"])


class Bot(User):
    def login(self) -> str:
        return self.account.removesuffix("[bot]")

    def url(self) -> str:
        return f"https://github.com/apps/{self.login()}"


class Organization(User):
    NEUTRAL = User.NEUTRAL | {"teams": [], "projects": []}


def owner_view(session: Session) -> User:
    login = owner_of(session)
    return (Organization if user_json(session, login)["type"] == "Organization" else User)(session, login)


def actor(session: Session, login: str | None) -> User | None:
    """A deleted account is null."""
    if login is None:
        return None
    return Bot(session, login) if login.endswith("[bot]") else User(session, login)
