"""paretobot's comments on a pull request: one for each key, always about the newest head."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Final

from msgspec import Struct

from bot.errors import ForbiddenError, NotFoundError, OutageError
from bot.formats.base import DEFAULT_AGENT_ID
from bot.formats.run import UNNAMED
from bot.github.client import Reply
from bot.github.repository import Repository
from bot.github.retry import retry_outages
from bot.github.types import Comment, User

_MARKER: Final = re.compile(r"<!-- paretobot (?P<key>[a-z0-9_:-]+) (?P<head>[0-9a-f]{40}|-) -->")


class Marked(Struct):
    """`head` is `-` for a comment that is about no commit."""

    key: str
    head: str
    comment: Comment


def _is_for(key: str, found: str) -> bool:
    """The first agent to get a result takes over the comment of a failure that named none."""
    if key == UNNAMED:
        return found in (UNNAMED, DEFAULT_AGENT_ID)
    return found == key or (found == UNNAMED and ":" not in key)


class CommentThread:
    def __init__(self, repo: Repository, number: int) -> None:
        self._repo = repo
        self._client = repo.client
        self._number = number
        self._path = f"{repo.path}/issues/{number}/comments"
        self._listing: list[Comment] | None = None

    @cached_property
    def _own_login(self) -> str | None:
        try:
            return self._client.get("/user", User).login
        except (ForbiddenError, NotFoundError):  # A workflow's or an App's token is no user.
            return None

    def comments(self) -> list[Comment]:
        """Return everyone's comments. They are listed once, and again after each write."""
        if self._listing is None:
            self._listing = list(self._client.pages(self._path, Comment))
        return self._listing

    def ours(self, key_prefix: str = "") -> list[Marked]:
        """Comments that begin with the marker and were written by a bot or by this token's user, oldest first."""
        found = []
        for comment in self.comments():
            marker, user = _MARKER.match(comment.body or ""), comment.user
            if marker is None or user is None or not marker["key"].startswith(key_prefix):
                continue
            if user.type == "Bot" or user.login == self._own_login:
                found.append(Marked(marker["key"], marker["head"], comment))
        return sorted(found, key=lambda marked: marked.comment.id)

    def _write(self, verb: str, path: str, text: str | None = None) -> Reply:
        """Change the thread. A create is never resent, as it may have been stored."""
        self._listing = None
        body = None if text is None else {"body": text}
        return self._client.send(verb, path, body=body, retry=verb != "POST")

    def _only_comment(self, key: str) -> Comment | None:
        """The comment for this key. Runs that raced may have left several; every run picks the same survivor."""
        found = [marked for marked in self.ours() if _is_for(key, marked.key)]
        if len(found) > 1:
            newest = self._repo.pull(self._number).head.sha
            found.sort(key=lambda marked: (marked.head != newest, marked.key != key))
            for extra in found[1:]:
                with suppress(NotFoundError):
                    self._write("DELETE", f"{self._repo.path}/issues/comments/{extra.comment.id}")
        return found[0].comment if found else None

    def _upsert_once(self, key: str, head: str, body: str, create: bool) -> str | None:
        existing = self._only_comment(key)
        if existing is None and not create:
            return None
        # A first comment needs no look at the head: it replaces nothing, and the newest head's run will replace it.
        is_first = existing is None and all(marked.head in ("-", head) for marked in self.ours())
        if head != "-" and not is_first and self._repo.pull(self._number).head.sha != head:
            return None
        if existing is not None:
            with suppress(NotFoundError):  # Someone has just deleted it.
                if existing.body != body:
                    self._write("PATCH", f"{self._repo.path}/issues/comments/{existing.id}", body)
                return existing.html_url
        try:
            created = self._write("POST", self._path, body).parse(Comment)
        except OutageError as error:
            raise _MaybeCreatedError(str(error)) from None
        self._own_login = created.user.login if created.user else None
        return (self._only_comment(key) or created).html_url

    def upsert_comment(self, key: str, head: str, text: str, *, create: bool = True) -> str | None:
        """Make this the key's one comment and return its URL, unless the PR has moved on from `head`."""
        body = f"<!-- paretobot {key} {head} -->\n{text}".rstrip()
        return retry_outages(lambda: self._upsert_once(key, head, body, create), error=_MaybeCreatedError)

    def react(self, comment_id: int, content: str) -> None:
        """GitHub keeps one reaction of a kind for each account, so a repeat is harmless."""
        with suppress(NotFoundError):
            path = f"{self._repo.path}/issues/comments/{comment_id}/reactions"
            self._client.send("POST", path, body={"content": content})


class _MaybeCreatedError(OutageError):
    """The create failed, but may have been stored: look before trying again."""
