"""Recognizes the files whose content of today would give away what became of past PRs."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Final

from bot.history.timeline import History
from bot.replay.own.named import is_code

# "Many" PRs are at least this many, and at least this share of those whose files are known.
_MANY_PRS: Final = 5
_MANY_PRS_SHARE: Final = 0.05
_FEWEST_ACCOUNTS_AMONG_STRANGERS: Final = 2
_LONGEST_READ: Final = 1024**2
_COMMENT: Final = re.compile(r"^\s*(#|//).*|\s#.*", re.MULTILINE)
_WORD: Final = re.compile(r"[a-z0-9][\w.-]*")


class Telltales:
    """What the benchmark's histories say about a repository's files."""

    def __init__(self, histories: Iterable[History]) -> None:
        self._histories = list(histories)
        self._changes = [
            {path for revision in pull.revisions for file in revision.files for path in (file.path, file.previous_path)}
            for history in self._histories
            for pull in history.pulls
            if pull.revisions
        ]
        self._times_changed = Counter(path for paths in self._changes for path in paths)
        self._many = max(_MANY_PRS, _MANY_PRS_SHARE * len(self._changes))

    @cached_property
    def _logins(self) -> set[str]:
        authors = (item.author for history in self._histories for item in history.by_number.values())
        return {login.lower() for login in authors if login}

    def was_ever_changed(self, name: str) -> bool:
        return name in self._times_changed

    def were_often_changed(self, names: Collection[str]) -> bool:
        """Whether many PRs changed at least one of these files."""
        return sum(not paths.isdisjoint(names) for paths in self._changes) >= self._many

    def _lists_accounts(self, source: Path) -> bool:
        """Half of the entries name an account, or the entries are single words and some of them are accounts."""
        with source.open(encoding="utf-8-sig", errors="replace") as file:
            text = _COMMENT.sub("", file.read(_LONGEST_READ)).lower()
        lines = [words for line in text.splitlines() if (words := _WORD.findall(line))]
        entries = [words for entry in re.split("[\n,]", text) if (words := _WORD.findall(entry))]
        accounts = self._logins.intersection(word for words in entries for word in words)
        if not accounts:
            return False
        # One sentence of a prompt may well name a maintainer, and that makes it no list.
        is_table = len(lines) >= 3 or median(map(len, lines)) <= 3
        if is_table and 2 * sum(not accounts.isdisjoint(words) for words in lines) >= len(lines):
            return True
        return len(accounts) >= _FEWEST_ACCOUNTS_AMONG_STRANGERS and median(map(len, entries)) == 1

    def why_not_todays(self, name: str, source: Path) -> str | None:
        """Return why a file must stay as it was at each PR's instant, if it must. The agent's code never does."""
        if is_code(name, source):
            return None
        if self._lists_accounts(source):
            return "a list of accounts"
        return "changed by many of the benchmark's PRs" if self._times_changed[name] >= self._many else None
