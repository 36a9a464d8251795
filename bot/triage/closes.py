"""Closes a PR within the daily limit.

Each close is announced by a comment first. GitHub gives comments rising ids, so runs that know nothing of each other
agree on which of them came within the limit, and a run that came too late withdraws its comment.
"""

from datetime import UTC, datetime, timedelta
from typing import Final

from bot.github.moderation import IssueComment, Moderation
from bot.history.timeline import Pull

_MARKER: Final = "<!-- paretobot triage:close - -->"
# It holds no outside text. A model's words could also read as a landing mark, and so turn the close into a merge.
NOTICE: Final = (
    f"{_MARKER}\nThis pull request is being closed automatically by this repository's triage agent, which can be "
    "wrong. To object, reply here and ask a maintainer to reopen it. It will not be closed automatically again."
)
_DAY: Final = timedelta(hours=24)
# The second reading overlaps the first by more than this machine's clock is likely to be off.
_OVERLAP: Final = timedelta(minutes=10)


class DailyCloses:
    """`own_login` is the token's account, if it is a user's."""

    def __init__(self, moderation: Moderation, limit: int, own_login: str | None) -> None:
        self._moderation, self._limit, self._own_login = moderation, limit, own_login
        self._read_at = datetime.now(UTC)
        self._notices: dict[int, IssueComment] = {}
        self._read(self._read_at - _DAY)

    def _is_notice(self, text: str, login: str | None) -> bool:
        """Anyone can type the marker, so it counts only from a bot or from this token's account."""
        return text.startswith(_MARKER) and login is not None and (login.endswith("[bot]") or login == self._own_login)

    def _read(self, since: datetime) -> None:
        for comment in self._moderation.comments_since(since):
            if self._is_notice(comment.body or "", comment.user.login if comment.user else None):
                self._notices[comment.id] = comment

    def _in_order(self) -> list[IssueComment]:
        return [self._notices[comment_id] for comment_id in sorted(self._notices)]

    def has_room_for(self, number: int) -> bool:
        queue = dict.fromkeys([*(notice.number for notice in self._in_order()), number])
        return list(queue).index(number) < self._limit

    def close(self, pull: Pull) -> bool:
        """Close a PR for which there was room. Return False if other runs have taken that room since."""
        if not any(self._is_notice(comment.text, comment.author) for comment in pull.comments):
            own = self._moderation.comment(pull.number, NOTICE)
            self._notices[own.id] = own
            self._read(self._read_at - _OVERLAP)
            first = next(notice for notice in self._in_order() if notice.number == pull.number)
            if first.id != own.id or not self.has_room_for(pull.number):
                self._moderation.delete_comment(own)
        if self.has_room_for(pull.number):
            self._moderation.close(pull.number)
        return self.has_room_for(pull.number)
