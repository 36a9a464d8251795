"""History in, benchmark out."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.clones.command import GitError
from bot.errors import InputError
from bot.formats.base import MAX_WITHHELD_SHARE, work_unit_id
from bot.formats.config import Config
from bot.formats.snapshot import Change, Snapshot
from bot.formats.truth import Truth
from bot.history.accounts import with_accounts
from bot.history.advice.hints import RepoTable, find_hints
from bot.history.advice.weaknesses import find_weaknesses
from bot.history.build import build_snapshot, build_truth
from bot.history.excerpt import Instants, excerpt
from bot.history.instant import before
from bot.history.rewind import body_at
from bot.history.select import Criteria, Frozen, Selection, choose_held_out, select
from bot.history.timeline import History, Pull
from bot.history.truth.conventions import Conventions
from bot.history.vocabulary import find_vocabulary
from bot.scoring.score import FEWEST_PRS_TO_JUDGE
from bot.snapshots.code import Code, CodeSource, read_code, shares_by_action

NO_CHANGE: Final = "its code at that instant cannot be recovered"


class NoTasksError(InputError):
    """No PR of a repository is left to make a task of."""


class Benchmark(Struct):
    """`left_out` counts PRs by the reason. `notes` are for the user, and `diffs` are keyed by work unit id.

    `held_out_from` has the instant of the first held-out PR of each repository that has one.
    """

    snapshot: Snapshot
    truth: Truth
    left_out: Counter[str]
    notes: list[str]
    diffs: dict[str, str]
    held_out_from: dict[str, datetime]
    histories: list[History]


def _with_todays_bodies(history: History) -> History:
    """Take each body as if it had never been edited."""
    pulls, issues = (
        [replace(pull, edits=[]) for pull in history.pulls],
        [replace(one, edits=[]) for one in history.issues],
    )
    return replace(history, pulls=pulls, issues=issues)


def _choose_bodies(asked: list[Frozen], *, are_edits_known: bool) -> tuple[bool, list[str]]:
    """Say whether tasks get bodies, and what the user should know about them.

    A body that cannot be rewound was edited later, which hints at the outcome. So it reads like one that its author
    left empty, and when there are enough of them for emptiness to be a hint, no task gets a body.
    """
    withheld = sum(body_at(item.pull, item.at) is None for item in asked)
    if not are_edits_known:
        return False, [
            "Bodies are left out: an archive has only today's text, which can give away the outcome. "
            "Pass --todays-bodies to use it anyway."
        ]
    if withheld > MAX_WITHHELD_SHARE * len(asked):
        return False, [
            f"Bodies are left out: the earlier text of {withheld:,} of them is lost, "
            "and leaving out only those would hint at the outcome."
        ]
    return True, [f"Bodies whose earlier text is lost are given as empty: {withheld:,}."] if withheld else []


def _choose_code(pulls: list[Pull], asked: list[Frozen], source: CodeSource) -> tuple[Code | None, list[str]]:
    """Return the code if tasks get it, and what the user should know about it.

    Code is mostly lost to a later force-push, so leaving out the PRs that lack it selects by the outcome.
    """
    try:
        code = read_code(pulls, {item.pull.number: item.at for item in asked}, source)
    except GitError as error:
        if source.is_required or source.replaces_code:
            raise GitError(f"{error}\nTo make the benchmark without code, pass --no-diffs.") from None
        return None, [f"Code is left out. {error}"]
    lacking = [item for item in asked if item.pull.number not in code.changes]
    if not lacking:
        return code, []
    if source.is_required and not code.changes:
        raise InputError(
            "The code of no PR was found. If you gave --clone, check that it is of this repository and has the PRs' "
            "commits, as one from `git clone --mirror` does. To make the benchmark without code, pass --no-diffs."
        )
    shares = shares_by_action(lacking, asked)
    if len(lacking) > MAX_WITHHELD_SHARE * len(asked) and not source.is_required:
        return None, [
            f"Code is left out: too many PRs lack theirs, and leaving those out would select by the outcome: {shares}. "
            "Pass --diffs to leave them out anyway."
        ]
    return code, [
        f"PRs that lack their code are left out, which selects by the outcome: {shares}. "
        f"Past {MAX_WITHHELD_SHARE:.0%}, `paretobot readiness` gives no yes. "
        "Pass --no-diffs to keep every PR, without code."
    ]


def _only_with_code(selection: Selection, code: Code) -> Selection:
    lacking = {item.pull.number for item in selection.asked} - code.changes.keys()
    return Selection(
        [item for item in selection.frozen if item.pull.number not in lacking],
        [item for item in selection.asked if item.pull.number not in lacking],
        selection.left_out + Counter({NO_CHANGE: len(lacking)}),
    )


def _no_tasks_error(repo: str, selection: Selection, criteria: Criteria) -> NoTasksError:
    reasons = selection.left_out + Counter(item.settlement.because for item in selection.frozen)
    counts = "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common())
    counts = counts or ("it has no PRs before --until" if criteria.until else "it has no PRs")
    return NoTasksError(
        f"{repo} has no settled PRs to make a benchmark from ({counts}). "
        "Try another --horizon-days, --since or --until, or a repository with more history."
    )


def note_unused_overrides(numbers: Iterable[int]) -> list[str]:
    names = ", ".join(str(number) for number in sorted(numbers))
    return [f"These overrides name no PR of this benchmark: {names}."] if names else []


def freeze(
    history: History,
    criteria: Criteria,
    config: Config,
    *,
    todays_bodies: bool = False,
    holdout: float = 0,
    is_among_several: bool = False,
    code: CodeSource | None = None,
) -> Benchmark:
    """Make the tasks and the truth of the PRs that meet the criteria, and hold out the share `holdout`.

    With `code`, every task has its change or none has, because a gap would be a hint.
    `is_among_several` says that the result will be combined with those of other repositories.
    """
    if todays_bodies:
        history = _with_todays_bodies(history)
    are_edits_known = any(pull.edits is not None for pull in history.pulls)
    uncut = history.pulls
    history = before(history, criteria.until)
    conventions = Conventions(config.for_repo(history.repo), history.pulls)
    history = with_accounts(history, conventions)
    selection = select(history, criteria, conventions)
    found, code_notes = _choose_code(uncut, selection.asked, code) if code and selection.asked else (None, [])
    changes: dict[int, Change] = {}
    diffs: dict[str, str] = {}
    if found:
        selection = _only_with_code(selection, found)
        pulls = [replace(pull, revisions=found.revisions[pull.number]) for pull in history.pulls]
        history = replace(history, pulls=pulls)
        changes = {number: replace(change, diff=None) for number, change in found.changes.items()}
        diffs = {work_unit_id(history.repo, number): change.diff or "" for number, change in found.changes.items()}
    if not selection.asked:
        raise _no_tasks_error(history.repo, selection, criteria)
    with_bodies, notes = _choose_bodies(selection.asked, are_edits_known=are_edits_known)
    notes += code_notes
    if todays_bodies:
        notes.append("Bodies are today's text, which can give away the outcome.")
    vocabulary = find_vocabulary(history.pulls, conventions)
    snapshot = build_snapshot(
        history, selection.asked, changes, criteria.horizon_days, vocabulary, with_bodies=with_bodies
    )
    held_out = choose_held_out(selection.frozen, holdout)
    held_out_numbers = {item.pull.number for item in held_out}
    truth = build_truth(snapshot, history, selection.frozen, conventions, vocabulary, held_out_numbers)

    own = RepoTable(history.repo, config.table_of(history.repo))
    overrides = own.rules.overrides if is_among_several else conventions.config.overrides
    notes += note_unused_overrides(overrides.keys() - {item.pull.number for item in selection.frozen})
    notes += find_weaknesses(selection.frozen, FEWEST_PRS_TO_JUDGE)
    needs_own_table = is_among_several or history.repo.lower() in config.repos
    notes += find_hints(selection.frozen, conventions, history.pulls, own if needs_own_table else None)
    held_out_from = {history.repo: held_out[0].at} if held_out else {}
    instants, authors = Instants(item.at for item in selection.asked), {item.author for item in selection.asked}
    stored = excerpt(history, instants, authors, with_bodies=with_bodies)
    return Benchmark(snapshot, truth, selection.left_out, notes, diffs, held_out_from, [stored])
