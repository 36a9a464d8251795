"""Accounts. Every login exists, since the list of those that the history knows would show who came later."""

from dataclasses import dataclass
from typing import ClassVar

from bot.replay.facts import account_created_at
from bot.replay.graphql.views import Listing, View
from bot.replay.messages import Unserved
from bot.replay.rest.accounts import PROFILE, PROFILE_COUNTS
from bot.replay.rest.shapes import id_of, user_json
from bot.replay.session import Session


def _only_counted(field: str, count: int) -> Listing:
    """Return a connection that has a `totalCount`, and whose nodes are unserved."""

    def refuse(_: int) -> None:
        raise Unserved(f"the nodes of the GraphQL field User.{field}")

    return Listing(range(count), refuse)


@dataclass
class User(View):
    FIXED = {"isSiteAdmin": False}
    NEUTRAL: ClassVar[dict[str, object]] = {
        **{field: PROFILE[field] for field in ("bio", "company", "location")},
        **dict.fromkeys(["websiteUrl", "twitterUsername"]),
        "email": "",
        "isHireable": False,
        "projectsV2": [],
        "followers": _only_counted("followers", PROFILE_COUNTS["followers"]),
        "following": _only_counted("following", PROFILE_COUNTS["following"]),
        "repositories": _only_counted("repositories", PROFILE_COUNTS["public_repos"]),
        "gists": _only_counted("gists", PROFILE_COUNTS["public_gists"]),
    }

    account: str

    def id(self) -> str:
        return str(user_json(self.session, self.account)["node_id"])

    def database_id(self) -> int:
        return id_of(self.account)

    def login(self) -> str:
        return self.account

    def name(self) -> str:
        return self.account

    def url(self) -> str:
        return f"https://github.com/{self.account}"

    def avatar_url(self, size: int = 0) -> str:
        return str(user_json(self.session, self.account)["avatar_url"])

    def created_at(self) -> str | None:
        return self.session.show(account_created_at(self.session, self.account))


class Bot(User):
    def login(self) -> str:
        return self.account.removesuffix("[bot]")

    def url(self) -> str:
        return f"https://github.com/apps/{self.login()}"


class Organization(User):
    NEUTRAL = User.NEUTRAL | {"teams": [], "projects": []}


def owner_view(session: Session) -> User:
    login = session.owner
    return (Organization if user_json(session, login)["type"] == "Organization" else User)(session, login)


def actor(session: Session, login: str | None) -> User | None:
    """A deleted account is null."""
    if login is None:
        return None
    return Bot(session, login) if login.endswith("[bot]") else User(session, login)
