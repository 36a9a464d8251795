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
from bot.history.advice.hints import RepoTable, find_hints
from bot.history.advice.weaknesses import find_weaknesses
from bot.history.build import build_snapshot, build_truth, rewind_bodies
from bot.history.cut import cut_history
from bot.history.select import Criteria, Frozen, Selection, choose_held_out, select
from bot.history.timeline import History
from bot.history.truth.conventions import Conventions
from bot.history.vocabulary import find_vocabulary
from bot.scoring.score import FEWEST_PRS_TO_JUDGE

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


def _choose_bodies(asked: list[Frozen], todays_bodies: bool) -> tuple[list[str | None], list[str]]:
    """Return each task's body, and what the user should know about the bodies."""
    if todays_bodies:
        return [item.pull.body for item in asked], ["Bodies are today's text, which can give away the outcome."]
    bodies, withheld = rewind_bodies(asked)
    if not withheld:
        return bodies, []
    if all(item.pull.edits is None for item in asked):
        note = (
            "Bodies are left out: an archive has only today's text, which can give away the outcome. "
            "Pass --todays-bodies to use it anyway."
        )
    elif None in bodies:
        note = (
            f"Bodies are left out: the earlier text of {withheld:,} of them is lost, "
            "and leaving out only those would hint at the outcome."
        )
    else:
        note = f"Bodies whose earlier text is lost are given as empty: {withheld:,}."
    return bodies, [note]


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
    find_change: Callable[[Frozen], Change | None] | None = None,
) -> Benchmark:
    """Make the tasks and the truth of the PRs that meet the criteria, and hold out the share `holdout`.

    With `find_change`, every task has its change. A PR without one is left out, because the gap would be a hint.
    `is_among_several` says that the result will be combined with those of other repositories.
    """
    history = cut_history(history, criteria.until)
    conventions = Conventions(config.for_repo(history.repo), history.pulls)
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
    bodies, notes = _choose_bodies(selection.asked, todays_bodies)
    vocabulary = find_vocabulary(history.pulls, conventions)
    snapshot = build_snapshot(history, selection.asked, bodies, changes, criteria.horizon_days, conventions, vocabulary)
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
    return Benchmark(snapshot, truth, selection.left_out, notes, diffs, held_out_from)
