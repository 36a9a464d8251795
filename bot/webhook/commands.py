"""`/paretobot` commands in a PR's comments, from people with write access."""

from contextlib import suppress
from typing import Final

from bot.checks.stored import runs_of
from bot.errors import ForbiddenError
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.render.flips import describe_flip
from bot.render.markdown import render_builtin
from bot.webhook.checks import Checker, losses
from bot.webhook.database import Acceptance, Database
from bot.webhook.jobs import Command

_HELP: Final = """\
| Command | What it does |
|:--|:--|
| `/paretobot rerun` | Compares this PR's stored result again, and refreshes the comment and the check. |
| `/paretobot explain 123` | Shows one benchmark PR: what maintainers did, both answers and their reasons. |
| `/paretobot accept REASON` | Takes this trade for the present head commit. The check passes; the verdict stands. |
| `/paretobot help` | Shows this table. |
"""


def _explain(command: Command, repo: Repository, checker: Checker) -> str:
    number = command.argument.removeprefix("#")
    if not number.isdecimal():
        return "Name a PR of the benchmark, as in `/paretobot explain 123`."
    cases = []
    for one in (rendered.review for rendered in checker.review_pull(repo.pull(command.number))):
        if one.judgement and (result := one.judgement.candidate):
            before = {unit.work_unit_id: unit for unit in one.judgement.pairing.old} if one.judgement.pairing else {}
            for unit in (unit for unit in result.units if unit.work_unit_id.endswith(f"#{number}")):
                old = before.get(unit.work_unit_id)
                flip = describe_flip(old, unit, repo.server_url)
                cases.append({"agent": one.view.agent, "pr": flip, "old_reason": old.reason if old else ""})
    return render_builtin("explain.md.j2", cases=cases[:10], number=number)


def _accept(command: Command, repo: Repository, checker: Checker, database: Database) -> str | None:
    if not command.argument:
        return "Give the reason, as in `/paretobot accept fewer wrong closes is worth it`."
    if database.has_accepted(repo.name, command.comment_id):  # A redelivery must not accept a later commit.
        return None
    pull = repo.pull(command.number)
    # The head may have moved since the comment was written, and nobody has accepted the new one.
    if not any(run.created_at and run.created_at <= command.written_at for run in runs_of(repo, pull)):
        return "Nothing was accepted: the head commit is newer than that comment. Read its verdict, and accept again."
    if not (covers := losses(checker.review_pull(pull))):
        return "Nothing was accepted: this commit has no regression, or no result yet."
    acceptance = Acceptance(command.login, command.argument, covers)
    database.accept(repo.name, pull.number, pull.head.sha, command.comment_id, acceptance)
    return None


def obey(command: Command, repo: Repository, checker: Checker, database: Database) -> None:
    """Each command has at most one reply, however often it is delivered."""
    if not repo.can_write(command.login):
        return
    thread, reply = CommentThread(repo, command.number), None
    is_known = command.name in ("rerun", "explain", "accept", "help")
    with suppress(ForbiddenError):  # The work matters more than its acknowledgement.
        thread.react(command.comment_id, "+1" if is_known else "confused")
    if command.name == "explain":
        reply = _explain(command, repo, checker)
    elif command.name == "accept":
        reply = _accept(command, repo, checker, database)
    elif command.name != "rerun":
        reply = _HELP
    if reply:
        thread.upsert_comment(f"reply:{command.comment_id}", "-", reply)
    else:
        checker.check_pull(command.number)
