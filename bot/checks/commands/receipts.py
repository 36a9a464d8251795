"""The Action's acceptances. It has no database, so it keeps each one as a receipt: a comment of its own on the PR.

Any bot could write a receipt. So one counts only as far as the maintainer's own comment bears it out.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Final

import msgspec
from msgspec import Struct

from bot.checks.commands.acceptance import Acceptance, accept_command
from bot.checks.commands.parse import SlashCommand
from bot.errors import ForbiddenError
from bot.formats.comparison import Fault
from bot.github.comments import CommentThread
from bot.github.repository import Repository

_KEY_PREFIX: Final = "accepted:"
# Base64 has no hyphen, so nothing in a receipt can end its HTML comment.
_ENCODED: Final = re.compile(r"<!-- receipt ([A-Za-z0-9+/=]+) -->")


class _Receipt(Struct, rename="camel"):
    """`comment_id` is the maintainer's `/paretobot accept` comment."""

    comment_id: int
    head_sha: str
    covers: dict[str, list[Fault]]


def _decode(body: str) -> _Receipt | None:
    match = _ENCODED.search(body)
    if match is None:
        return None
    try:
        return msgspec.json.decode(b64decode(match[1]), type=_Receipt)
    except (ValueError, msgspec.DecodeError):
        return None


class Receipts:
    """One repository's acceptances. `thread_of` gives the run's own thread, so that its listing is shared."""

    def __init__(self, repo: Repository, thread_of: Callable[[int], CommentThread]) -> None:
        self._repo = repo
        self._thread_of = thread_of

    def _on_pull(self, number: int) -> list[_Receipt]:
        """Return the PR's receipts, with that of the latest command first."""
        try:
            ours = self._thread_of(number).ours(_KEY_PREFIX)
        except ForbiddenError:  # A token that cannot read comments still applies the gate.
            return []
        decoded = [_decode(marked.comment.body or "") for marked in ours]
        receipts = [receipt for receipt in decoded if receipt]
        return sorted(receipts, key=lambda receipt: receipt.comment_id, reverse=True)

    def _command_behind(self, number: int, receipt: _Receipt) -> SlashCommand | None:
        """Return the command that the receipt names, if it accepts that head."""
        comments = {comment.id: comment for comment in self._thread_of(number).comments()}
        comment = comments.get(receipt.comment_id)
        return accept_command(self._repo, number, receipt.head_sha, comment) if comment else None

    def find(self, number: int, head_sha: str) -> Acceptance | None:
        for receipt in self._on_pull(number):
            if receipt.head_sha == head_sha and (command := self._command_behind(number, receipt)):
                return Acceptance(command.login, command.argument, receipt.covers)
        return None

    def has_recorded(self, number: int, comment_id: int) -> bool:
        return any(receipt.comment_id == comment_id for receipt in self._on_pull(number))

    def record(self, number: int, head_sha: str, comment_id: int, acceptance: Acceptance) -> None:
        encoded = b64encode(msgspec.json.encode(_Receipt(comment_id, head_sha, acceptance.covers))).decode()
        text = (
            f"<!-- receipt {encoded} -->\n"
            f"The acceptance of commit `{head_sha[:7]}` is on record. It covers no later push. "
            "To withdraw it, delete this comment and re-run the check."
        )
        self._thread_of(number).upsert_comment(f"{_KEY_PREFIX}{comment_id}", "-", text)
