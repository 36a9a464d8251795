"""History in, benchmark out."""

from collections import Counter
from collections.abc import Callable
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.config import Config
from bot.formats.snapshot import Change, Snapshot
from bot.formats.truth import Truth
from bot.history.build import build_snapshot, build_truth, rewind_bodies
from bot.history.conventions import Conventions
from bot.history.hints import find_hints
from bot.history.select import Frozen, Scope, Selection, select
from bot.history.timeline import History
from bot.history.vocabulary import find_vocabulary
from bot.history.weaknesses import find_weaknesses
from bot.scoring.score import FEWEST_PRS_TO_JUDGE

NO_CHANGE: Final = "its code at that instant cannot be recovered"


class Benchmark(Struct):
    """`left_out` counts PRs by the reason. `notes` are for the user, and `diffs` are keyed by PR number."""

    snapshot: Snapshot
    truth: Truth
    left_out: Counter[str]
    notes: list[str]
    diffs: dict[int, str]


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


def _no_tasks_error(repo: str, selection: Selection) -> InputError:
    reasons = selection.left_out + Counter(item.settlement.because for item in selection.frozen)
    counts = "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common()) or "it has no PRs"
    return InputError(
        f"{repo} has no settled PRs to make a benchmark from ({counts}). "
        "Try another --horizon-days or --since, or a repository with more history."
    )


def freeze(
    history: History,
    scope: Scope,
    config: Config,
    *,
    todays_bodies: bool = False,
    find_change: Callable[[Frozen], Change | None] | None = None,
) -> Benchmark:
    """Make the tasks and the truth of the PRs in scope.

    With `find_change`, every task has its change. A PR without one is left out, because the gap would be a hint.
    """
    conventions = Conventions(config, history.pulls)
    changes: dict[int, Change] = {}
    diffs: dict[int, str] = {}

    def lacks_change(item: Frozen) -> str | None:
        if find_change is None:
            return None
        change = find_change(item)
        if change is None:
            return NO_CHANGE
        changes[item.pull.number] = replace(change, diff=None)
        diffs[item.pull.number] = change.diff or ""
        return None

    selection = select(history, scope, conventions, lacks_change)
    if not selection.asked:
        raise _no_tasks_error(history.repo, selection)
    bodies, notes = _choose_bodies(selection.asked, todays_bodies)
    vocabulary = find_vocabulary(history.pulls, conventions)
    snapshot = build_snapshot(history, selection.asked, bodies, changes, scope.horizon_days, conventions, vocabulary)
    unused_overrides = sorted(config.overrides.keys() - {item.pull.number for item in selection.frozen})
    if unused_overrides:
        numbers = ", ".join(str(number) for number in unused_overrides)
        notes.append(f"These overrides name no PR of this benchmark: {numbers}.")
    notes += find_weaknesses(selection.frozen, FEWEST_PRS_TO_JUDGE)
    notes += find_hints(selection.frozen, conventions, history.pulls)
    return Benchmark(
        snapshot,
        build_truth(snapshot, history, selection.frozen, conventions, vocabulary),
        selection.left_out,
        notes,
        diffs,
    )
