"""Chooses the PRs of a partial try. A held-out PR is chosen only with `reveal`."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

from bot.errors import InputError
from bot.formats.comparison import Scope
from bot.formats.references import resolve_pr
from bot.formats.result import Result
from bot.formats.truth import Settled, Truth
from bot.scoring.matching import score_units
from bot.scoring.rubric import Rubric
from bot.scoring.visibility import hidden_ids


def _open_to_choice(truth: Truth, reveal: bool) -> list[Settled]:
    hidden = hidden_ids(truth.truths, reveal=reveal)
    return [entry for entry in truth.truths if isinstance(entry, Settled) and entry.work_unit_id not in hidden]


def choose_sample(truth: Truth, size: int, *, reveal: bool) -> list[str]:
    """Take one PR of each action, and fill up at random. The draw is seeded by the ids, so it is always the same."""
    entries = _open_to_choice(truth, reveal)
    if not entries:
        raise InputError("Every settled PR is held out, so there is none to sample. Pass --reveal to sample them.")
    entries.sort(key=lambda entry: sha256(entry.work_unit_id.encode()).digest())
    by_action: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        by_action[entry.action].append(entry.work_unit_id)
    if size < len(by_action):
        raise InputError(
            f"A sample of {size} cannot cover the benchmark's {len(by_action)} actions. "
            f"Pass --sample {len(by_action)} or more, or name single PRs with --pr."
        )
    ordered = [ids[0] for ids in by_action.values()] + [entry.work_unit_id for entry in entries]
    return list(dict.fromkeys(ordered))[:size]


def choose_named(truth: Truth, references: Sequence[str], *, reveal: bool) -> list[str]:
    entries = {entry.work_unit_id: entry for entry in truth.truths}
    chosen = []
    for reference in references:
        work_unit_id = resolve_pr(reference, entries)
        if work_unit_id is None:
            raise InputError(f"PR {reference} is not in the benchmark. `paretobot explain` says why it may be missing.")
        if work_unit_id in hidden_ids(truth.truths, reveal=reveal):
            raise InputError(
                f"PR {reference} is held out, so that it can show whether a change carries over to PRs that you have "
                "not studied. Choose another, or pass --reveal to see it anyway."
            )
        chosen.append(work_unit_id)
    return list(dict.fromkeys(chosen))


def choose_wrong(truth: Truth, earlier: Result, scope: Scope, *, reveal: bool) -> list[str]:
    """Take the PRs on which the earlier answer is not today's truth."""
    today = score_units(truth, earlier.every_pr(), earlier.report.subject_id)
    rubric = Rubric.of(today, scope)
    asked = {pull.work_unit_id for pull in earlier.every_pr()}
    wrong = {unit.work_unit_id for unit in today.units if not rubric.is_right(unit)} & asked
    return [entry.work_unit_id for entry in _open_to_choice(truth, reveal) if entry.work_unit_id in wrong]
