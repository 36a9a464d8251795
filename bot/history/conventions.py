"""What labels and accounts mean in one repository: the built-in conventions plus `paretobot.toml`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from bot.formats.base import Action
from bot.formats.config import Config
from bot.history.timeline import Event, Pull, account_key

_REQUEST_CHANGES: Final = (
    "waiting for author",
    "waiting on author",
    "awaiting author",
    "changes requested",
    "needs changes",
)
_HOLD: Final = ("hold", "on hold", "do not merge", "do not merge hold", "blocked")
_BOT_ENDINGS: Final = ("[bot]", "Bot", "-bot", "_bot", "robot")
_MAINTAINER_ASSOCIATIONS: Final = ("OWNER", "MEMBER", "COLLABORATOR")


@lru_cache(maxsize=4096)
def label_key(name: str) -> str:
    return re.sub(r"[-_/:\s]+", " ", name.casefold()).strip()


def merger(pull: Pull) -> str | None:
    """Who decided the merge. Behind a merge queue or auto-merge, that is whoever last asked for it."""
    return next((event.actor for event in reversed(pull.events) if event.kind == "queued"), pull.merged_by)


class Conventions:
    def __init__(self, config: Config, pulls: Iterable[Pull]) -> None:
        self.config = config
        self._labels: dict[str, Action | None] = {
            **dict.fromkeys(map(label_key, (*_REQUEST_CHANGES, *config.labels.request_changes)), "request_changes"),
            **dict.fromkeys(map(label_key, (*_HOLD, *config.labels.hold)), "hold"),
            **dict.fromkeys(map(label_key, config.labels.ignore)),
        }
        self._landed_labels = set(map(label_key, ("Merged", *config.merge_bot.labels)))
        self._landed_prefixes = ("[Merged by Bors]", *filter(None, config.merge_bot.title_prefixes))
        self._bots = set(map(account_key, config.bots))
        self._agents = set(map(account_key, config.agents))
        mergers = {login for pull in pulls if pull.merged_at for login in (pull.merged_by, merger(pull)) if login}
        self._maintainers = set(map(account_key, (*config.maintainers, *mergers)))

    def label_action(self, name: str) -> Action | None:
        """What putting this label on decides; None for an ignored label."""
        return self._labels.get(label_key(name), "label")

    def is_bot(self, login: str) -> bool:
        return login.endswith(_BOT_ENDINGS) or account_key(login) in self._bots

    def is_own_agent(self, login: str | None) -> bool:
        return login is not None and account_key(login) in self._agents

    def is_maintainer_review(self, review: Event) -> bool:
        if review.actor is None or self.is_bot(review.actor):
            return False
        return review.detail in _MAINTAINER_ASSOCIATIONS or account_key(review.actor) in self._maintainers

    def marks_landing(self, title: str, labels: Iterable[str]) -> bool:
        """Whether a merge bot has marked a closed PR as landed."""
        return title.startswith(self._landed_prefixes) or not self._landed_labels.isdisjoint(map(label_key, labels))
