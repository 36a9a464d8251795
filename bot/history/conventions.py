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
    """Return a form in which `Do-Not-Merge` and `do not merge` are equal."""
    return re.sub(r"[-_/:\s]+", " ", name.casefold()).strip()


def merger(pull: Pull) -> str | None:
    """Who decided the merge. Behind a merge queue or auto-merge, that is whoever last asked for it."""
    for event in reversed(pull.events):
        if event.kind == "queued":
            return event.actor
    return pull.merged_by


def _mergers(pulls: Iterable[Pull]) -> set[str]:
    """Return everyone who has merged a PR or queued one that was then merged."""
    logins: set[str | None] = set()
    for pull in pulls:
        if pull.merged_at:
            logins.update((pull.merged_by, merger(pull)))
    return {login for login in logins if login}


class Conventions:
    def __init__(self, config: Config, pulls: Iterable[Pull]) -> None:
        self.config = config
        self._labels: dict[str, Action | None] = {}
        for name in (*_REQUEST_CHANGES, *config.labels.request_changes):
            self._labels[label_key(name)] = "request_changes"
        for name in (*_HOLD, *config.labels.hold):
            self._labels[label_key(name)] = "hold"
        for name in config.labels.ignore:
            self._labels[label_key(name)] = None
        self._landed_labels = {label_key(name) for name in ("Merged", *config.merge_bot.labels)}
        self._landed_prefixes = ("[Merged by Bors]", *(prefix for prefix in config.merge_bot.title_prefixes if prefix))
        self._bots = {account_key(login) for login in config.bots}
        self._agents = {account_key(login) for login in config.agents}
        self._maintainers = {account_key(login) for login in (*config.maintainers, *_mergers(pulls))}

    def label_action(self, name: str) -> Action | None:
        """What putting this label on decides; None for an ignored label."""
        return self._labels.get(label_key(name), "label")

    def is_bot(self, login: str) -> bool:
        return login.endswith(_BOT_ENDINGS) or account_key(login) in self._bots

    def is_own_agent(self, login: str | None) -> bool:
        """Whether this is one of the user's own triage agents, whose decisions must not become truth."""
        return login is not None and account_key(login) in self._agents

    def is_maintainer_review(self, review: Event) -> bool:
        if review.actor is None or self.is_bot(review.actor):
            return False
        return review.association in _MAINTAINER_ASSOCIATIONS or account_key(review.actor) in self._maintainers

    def marks_landing(self, title: str, labels: Iterable[str]) -> bool:
        """Whether a merge bot has marked a closed PR as landed."""
        return title.startswith(self._landed_prefixes) or any(label_key(name) in self._landed_labels for name in labels)
