"""History in, benchmark out."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import work_unit_id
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
from bot.history.timeline import History
from bot.history.truth.conventions import Conventions
from bot.history.vocabulary import find_vocabulary
from bot.scoring.score import FEWEST_PRS_TO_JUDGE
from bot.snapshots.code import CodeSource

# A gap in more of the tasks than this would itself hint at the outcome.
MAX_WITHHELD_SHARE: Final = 0.05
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
    find_change: Callable[[Frozen], Change | None] | None = None,
) -> Benchmark:
    """Make the tasks and the truth of the PRs that meet the criteria, and hold out the share `holdout`.

    With `find_change`, every task has its change. A PR without one is left out, because the gap would be a hint.
    `is_among_several` says that the result will be combined with those of other repositories.
    """
    if todays_bodies:
        history = _with_todays_bodies(history)
    are_edits_known = any(pull.edits is not None for pull in history.pulls)
    history = before(history, criteria.until)
    conventions = Conventions(config.for_repo(history.repo), history.pulls)
    history = with_accounts(history, conventions)
    changes: dict[int, Change] = {}
    diffs: dict[str, str] = {}

    def lacks_change(item: Frozen) -> str | None:
        if find_change is None:
            return None
        change = find_change(item)
        if change is None:
            return NO_CHANGE
        changes[item.pull.number] = replace(change, diff=None)
        diffs[work_unit_id(history.repo, item.pull.number)] = change.diff or ""
        return None

    selection = select(history, criteria, conventions, lacks_change)
    if not selection.asked:
        raise _no_tasks_error(history.repo, selection, criteria)
    with_bodies, notes = _choose_bodies(selection.asked, are_edits_known=are_edits_known)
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
