"""What labels, comments and accounts mean in one repository: the built-in conventions plus `paretobot.toml`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from bot.formats.base import Action
from bot.formats.config import Config
from bot.history.timeline import Event, Pull, account_key
from bot.label_names import label_identity

_REQUEST_CHANGES_LABELS: Final = (
    "waiting for author",
    "waiting on author",
    "awaiting author",
    "changes requested",
    "needs changes",
    "awaiting changes",
    "needs update",
)
_HOLD_LABELS: Final = ("hold", "on hold", "do not merge", "do not merge hold", "blocked")
_STATUS_PREFIXES: Final = ("S-", "status:")
_STALE_WORDS: Final = ("stale", "rotten")
_LANDING_LABELS: Final = ("merged", "merged externally")
_LANDING_TITLES: Final = ("[Merged by Bors]",)
# A person's comment must name the commit. "#12 has been merged" from a person says that this PR is superseded.
_PERSONS_LANDING_COMMENT: Final = re.compile(
    r"(?:^|[.!,] )\W*(?:landed|merged|pushed|committed|cherry.picked) (?:in|as|via|with):?\s+\W*"
    r"(?:\S+/commit/|\S+@)?[0-9a-f]{7,40}\b",
    re.IGNORECASE | re.MULTILINE,
)
_BOTS_LANDING_COMMENT: Final = re.compile(r"\b(?:has been|was) (?:merged|landed)\b", re.IGNORECASE)
_BOT_ENDINGS: Final = ("[bot]", "Bot", "-bot", "_bot", "robot")
# These are ordinary user accounts, and their names do not give them away.
_WELL_KNOWN_BOTS: Final = (
    "bors",
    "bors-servo",
    "copilot",
    "elasticmachine",
    "gopherbot",
    "homu",
    "llvmbot",
    "miss-islington",
    "modularbot",
    "pytorchbot",
    "pytorchmergebot",
    "rust-highfive",
    "rust-timer",
    "rustbot",
)
_WORKFLOW_ACCOUNT: Final = "github-actions"
MAINTAINER_ASSOCIATIONS: Final = ("OWNER", "MEMBER", "COLLABORATOR")


@lru_cache(maxsize=4096)
def label_key(name: str) -> str:
    """Return a form in which `Do-Not-Merge` and `do not merge` are equal."""
    return re.sub(r"[-_/:\s]+", " ", label_identity(name)).strip()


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


def _keys(*names: str) -> list[str]:
    return [label_key(name) for name in names if label_key(name)]


class Conventions:
    def __init__(self, config: Config, pulls: Iterable[Pull]) -> None:
        self.config = config
        labels, merge_bot = config.labels, config.merge_bot
        self._actions: dict[str, Action | None] = {}
        self._actions |= dict.fromkeys(_keys(*_REQUEST_CHANGES_LABELS, *labels.request_changes), "request_changes")
        self._actions |= dict.fromkeys(_keys(*_HOLD_LABELS, *labels.hold), "hold")
        self._actions |= dict.fromkeys(_keys(*labels.close), "close")
        self._actions |= dict.fromkeys(_keys(*labels.ignore), None)
        self._status_prefixes = _keys(*_STATUS_PREFIXES, *labels.status_prefixes)
        self._stale_words = _keys(*_STALE_WORDS, *labels.stale)
        self._landing_labels = set(_keys(*_LANDING_LABELS, *merge_bot.labels))
        self._landing_titles = (*_LANDING_TITLES, *(prefix for prefix in merge_bot.title_prefixes if prefix))
        self._landing_phrases = [phrase.casefold() for phrase in merge_bot.comments if phrase.strip()]
        self._bots = {account_key(login) for login in (*_WELL_KNOWN_BOTS, *config.bots)}
        self._agents = {account_key(login) for login in config.agents}
        self._maintainers = {account_key(login) for login in (*config.maintainers, *_mergers(pulls))}

    def _spellings(self, name: str) -> list[str]:
        """A label matches whole, or after a status prefix."""
        key = label_key(name)
        return [key, *(key.removeprefix(f"{prefix} ") for prefix in self._status_prefixes)]

    def label_action(self, name: str) -> Action | None:
        """Return what putting this label on decides, or None for an ignored label."""
        for key in self._spellings(name):
            if key in self._actions:
                return self._actions[key]
        return "label"

    def is_stale_label(self, name: str) -> bool:
        return any(f" {word} " in f" {label_key(name)} " for word in self._stale_words)

    def is_landing_label(self, name: str) -> bool:
        return not self._landing_labels.isdisjoint(self._spellings(name))

    def is_landing_title(self, title: str) -> bool:
        return title.startswith(self._landing_titles)

    def is_landing_comment(self, text: str, author: str) -> bool:
        if _PERSONS_LANDING_COMMENT.search(text) or any(phrase in text.casefold() for phrase in self._landing_phrases):
            return True
        return self.is_bot(author) and _BOTS_LANDING_COMMENT.search(text) is not None

    def is_bot(self, login: str | None) -> bool:
        return login is not None and (login.endswith(_BOT_ENDINGS) or account_key(login) in self._bots)

    def is_own_agent(self, login: str | None) -> bool:
        """Whether this is one of the user's own triage agents, whose decisions must not become truth."""
        return login is not None and account_key(login) in self._agents

    def is_own_labeller(self, login: str | None) -> bool:
        """Whether this account's labels are the user's own agent's. Unless `agents` is set, workflows' labels are."""
        return login is not None and account_key(login) in (self._agents or {_WORKFLOW_ACCOUNT})

    def is_person(self, login: str | None) -> bool:
        return login is not None and not self.is_bot(login) and not self.is_own_agent(login)

    def is_listed_maintainer(self, login: str) -> bool:
        return account_key(login) in map(account_key, self.config.maintainers)

    def is_maintainer(self, login: str | None) -> bool:
        return login is not None and self.is_person(login) and account_key(login) in self._maintainers

    def is_maintainer_review(self, review: Event) -> bool:
        if review.actor is None or self.is_bot(review.actor):
            return False
        return review.association in MAINTAINER_ASSOCIATIONS or account_key(review.actor) in self._maintainers
