"""The `/paretobot` commands in a PR's comments. Only people with write access are obeyed."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Final

from bot.checks.commands.acceptance import Acceptance, Acceptances
from bot.checks.commands.explain import explain_reply
from bot.checks.commands.parse import SlashCommand
from bot.checks.review import Review
from bot.checks.stored import StoredResult, runs_of, stored_results
from bot.errors import ForbiddenError
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.github.types import PullRequest
from bot.scoring.compare.outcome import is_stopped
from bot.scoring.gate.decision import acceptable_faults

_KNOWN_COMMANDS: Final = ("rerun", "explain", "accept", "help")
_HELP: Final = """\
| Command | What it does |
|:--|:--|
| `/paretobot rerun` | Compares this PR's stored result again. The Action also re-runs a failed check. |
| `/paretobot explain 123` | Shows one benchmark PR: its task, its truth with the evidence, and both answers. |
| `/paretobot accept REASON` | Takes this trade for the present head commit. The check passes; the verdict stands. |
| `/paretobot help` | Shows this table. |
"""


def _predates(stored: StoredResult, moment: datetime) -> bool:
    times = [time for time in (stored.run.created_at, stored.artifact.created_at) if time]
    return bool(times) and max(times) <= moment


class CommandHandler:
    """Obeys commands. `review_pull` reviews a PR's stored results, and runs none of its code."""

    def __init__(
        self, repo: Repository, acceptances: Acceptances, review_pull: Callable[[PullRequest], list[Review]]
    ) -> None:
        self._repo = repo
        self._acceptances = acceptances
        self._review_pull = review_pull

    def _explain(self, command: SlashCommand) -> str:
        if not command.argument:
            return "Name a PR of the benchmark, as in `/paretobot explain 123`."
        reviews = self._review_pull(self._repo.pull(command.number))
        return explain_reply(command.argument, reviews, self._repo.server_url)

    def _accept(self, command: SlashCommand) -> str | None:
        """Record the acceptance, or return the reply that says why there is none."""
        if not command.argument:
            return "Give the reason, as in `/paretobot accept fewer wrong closes is worth it`."
        if self._acceptances.has_recorded(command.number, command.comment_id):
            return None  # A redelivery must not accept a later commit.
        pull = self._repo.pull(command.number)
        results = stored_results(self._repo, runs_of(self._repo, pull))
        if not results:
            return "Nothing was accepted: no finished run has a result for this commit. Wait for one, and accept again."
        if not all(_predates(stored, command.written_at) for stored in results):
            return (
                "Nothing was accepted: the head commit's result is newer than that comment. Read it, and accept again."
            )
        covers = {}
        reviews = self._review_pull(pull)
        for review in reviews:
            if faults := acceptable_faults(review.outcome, review.decision):
                covers[review.slug] = faults
        if not covers and any(is_stopped(review.outcome) for review in reviews):
            return "Nothing was accepted: the run was stopped early. Have the rest of the PRs asked, and accept again."
        if not covers:
            return (
                "Nothing was accepted: this commit has no fault to accept. A run that ended in an error must be fixed."
            )
        acceptance = Acceptance(command.login, command.argument, covers)
        self._acceptances.record(pull.number, pull.head.sha, command.comment_id, acceptance)
        return None

    def reply(self, command: SlashCommand, text: str) -> None:
        """Answer a command. A repeat edits the first answer."""
        CommentThread(self._repo, command.number).upsert_comment(f"reply:{command.comment_id}", "-", text)

    def obey(self, command: SlashCommand) -> bool:
        """Carry out a command, and say whether the PR must now be checked again. A repeat gets no second reply."""
        if not self._repo.can_write(command.login):
            return False
        thread = CommentThread(self._repo, command.number)
        with suppress(ForbiddenError):  # The work matters more than its acknowledgement.
            thread.react(command.comment_id, "+1" if command.name in _KNOWN_COMMANDS else "confused")
        reply: str | None
        if command.name == "rerun":
            reply = None
        elif command.name == "explain":
            reply = self._explain(command)
        elif command.name == "accept":
            reply = self._accept(command)
        else:
            reply = _HELP
        if reply:
            self.reply(command, reply)
        return reply is None
