"""Accounts. Every login exists, since the list of those that the history knows would show who came later."""

from dataclasses import dataclass

from bot.replay.graphql.views import View
from bot.replay.ids import node_id
from bot.replay.session import Session


@dataclass
class User(View):
    FIXED = {"isSiteAdmin": False}
    NEUTRAL = dict.fromkeys(["name", "bio", "company", "location", "websiteUrl"]) | {"email": ""}

    account: str

    def id(self) -> str:
        return node_id("Bot" if self.account.endswith("[bot]") else "User", self.account)

    def login(self) -> str:
        return self.account

    def url(self) -> str:
        return f"https://github.com/{self.account}"

    def avatar_url(self, size: int = 0) -> str:
        return f"https://avatars.githubusercontent.com/{self.account}"

    def created_at(self) -> str | None:
        return self.session.show(self.session.past.account(self.account).created_at)


class Bot(User):
    def login(self) -> str:
        return self.account.removesuffix("[bot]")

    def url(self) -> str:
        return f"https://github.com/apps/{self.login()}"


def actor(session: Session, login: str | None) -> User | None:
    """A deleted account is null."""
    if login is None:
        return None
    return Bot(session, login) if login.endswith("[bot]") else User(session, login)
