"""History in, benchmark out."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.config import Config
from bot.formats.snapshot import Change, Snapshot
from bot.formats.truth import Truth
from bot.history.build import build_snapshot, build_truth, rewind_bodies
from bot.history.conventions import Conventions
from bot.history.hints import find_hints
from bot.history.select import Frozen, Scope, select
from bot.history.timeline import History


class Benchmark(Struct):
    snapshot: Snapshot
    truth: Truth
    left_out: Counter[str]
    notes: list[str]
    diffs: dict[int, str]


def _body_notes(bodies: list[str | None], withheld: int, is_archive: bool) -> list[str]:
    if not withheld:
        return []
    if is_archive:
        return ["Bodies are left out: an archive has only today's text. --todays-bodies takes it, and its leaks."]
    if None in bodies:
        return [f"Bodies are left out: {withheld:,} cannot be rewound, and their absence would hint at the outcome."]
    return [f"Bodies that cannot be rewound read as empty: {withheld:,}."]


def freeze(
    history: History,
    scope: Scope,
    config: Config,
    *,
    todays_bodies: bool = False,
    find_change: Callable[[Frozen], Change | None] | None = None,
) -> Benchmark:
    """With `find_change`, every task has its change: a PR without one is left out, as the gap would be a hint."""
    conventions = Conventions(config, history.pulls)
    changes: dict[int, Change] = {}
    diffs: dict[int, str] = {}

    def lacks_change(item: Frozen) -> str | None:
        if find_change is None:
            return None
        if (change := find_change(item)) is None:
            return "its code at that instant cannot be recovered"
        changes[item.pull.number], diffs[item.pull.number] = replace(change, diff=None), change.diff or ""
        return None

    selection = select(history, scope, conventions, lacks_change)
    asked = selection.asked
    if not asked:
        reasons = selection.left_out + Counter(str(item.outcome) for item in selection.frozen)
        counts = "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common()) or "it has no PRs"
        raise InputError(
            f"{history.repo} has no settled PRs to make a benchmark from ({counts}). "
            "Try another --horizon-days or --since, or a repository with more history."
        )
    if todays_bodies:
        bodies: list[str | None] = [item.pull.body for item in asked]
        notes = ["Bodies are today's text, which can give away the outcome."]
    else:
        bodies, withheld = rewind_bodies(asked)
        notes = _body_notes(bodies, withheld, is_archive=all(item.pull.edits is None for item in asked))
    snapshot = build_snapshot(history, asked, bodies, changes, scope.horizon_days, conventions)
    if strays := sorted(config.overrides.keys() - {item.pull.number for item in selection.frozen}):
        notes.append(f"These overrides name no PR of this benchmark: {', '.join(map(str, strays))}.")
    notes += find_hints(selection.frozen, conventions)
    return Benchmark(snapshot, build_truth(snapshot, selection.frozen), selection.left_out, notes, diffs)
