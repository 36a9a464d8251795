"""The row for all the labels that an agent gave, the single labels under it, and the PRs on which they broke."""

from typing import Final, NamedTuple

from msgspec.structs import replace

from bot.formats.comparison import LABELS, OWN_METRICS, Metric
from bot.formats.result import Answered, Result
from bot.render.outcome.flips import Listing, make_group
from bot.render.outcome.rows import VERDICT_MARKS, rate_cell, rates
from bot.render.outcome.view import ActionRow, Cell, Group, LabelLine, Labels, ListedPr
from bot.render.shared.text import TrustedText, display_name, one_line
from bot.scoring.binary import precision, rate
from bot.scoring.compare.outcome import Compared, Outcome, has_several_repos, is_partial, result_of, rubric_of
from bot.scoring.compare.own_labels import own_label_sets, split_by_own_label, sum_own_counts
from bot.scoring.compare.pairing import SIDES
from bot.scoring.compare.single_labels import SingleLabel, spellings_by_repo, split_by_label
from bot.scoring.labels import are_scored, label_sets
from bot.scoring.rubric import Rubric
from bot.scoring.score import FEWEST_TO_COLLAPSE, Counts, sum_counts

_MOST_LISTED: Final = 10
_LONGEST_NAME: Final = 50


class RankedLabel(NamedTuple):
    label: SingleLabel
    line: LabelLine


def _answered(result: Result, rubric: Rubric) -> list[Answered]:
    return [pull for pull in result.every_pr() if pull.answer != "failed" and rubric.covers(LABELS)]


def _single_labels(outcome: Outcome) -> tuple[list[SingleLabel], list[SingleLabel]]:
    """Return people's labels and a deployed labeller's. An agent that gives no label is shown neither."""
    result, rubric = result_of(outcome), rubric_of(outcome)
    peoples: list[SingleLabel] = []
    own: list[SingleLabel] = []
    if isinstance(outcome, Compared):
        peoples, own = outcome.pairing.single_labels, outcome.pairing.single_own_labels
    elif result and (rubric.scores_labels or (rubric.covers(LABELS) and are_scored(result.units))):
        units, answered = [unit for unit in result.units if unit.answer != "failed"], _answered(result, rubric)
        peoples = split_by_label(units, [label_sets(units, result.unscored_labels)], spellings_by_repo(units))
        own = split_by_own_label(answered, [own_label_sets(answered, result.unscored_labels)])
    return peoples, own if any(side.right or side.wrong for label in own for side in label.sides) else []


def _precisions(sides: list[Counts]) -> list[float | None]:
    return [precision(counts.true_positives, counts.false_positives) for counts in sides]


def _recalls(sides: list[Counts]) -> list[float | None]:
    return [rate(counts.true_positives, counts.positives) for counts in sides]


def _line(label: SingleLabel, *, with_repo: bool, is_own: bool, fell: bool) -> LabelLine:
    def cell(values: list[float | None]) -> Cell:
        marked = rate_cell(None, None, values)
        return replace(marked, mark=TrustedText("▼▼")) if fell and marked.mark == "▼" else marked

    sides = [label.counts(side) for side in range(len(label.sides))]
    return LabelLine(
        name=one_line(label.name, _LONGEST_NAME),
        repo=one_line(label.repo) if with_repo else "",
        is_own=is_own,
        fell=fell,
        prs=len(label.wanted),
        precision_cell=cell(_precisions(sides)),
        recall_cell=cell(_recalls(sides)),
    )


def _rank(one: RankedLabel) -> tuple[bool | int, ...]:
    """Of the labels that are lower, one that lost every right answer leads, and then the one that broke most PRs."""
    label = one.label
    is_lost = len(label.sides[0].right) >= FEWEST_TO_COLLAPSE and not label.sides[-1].right
    harm = len(label.broken) - len(label.fixed)
    uses = len(label.wanted) + len(label.sides[-1].wrong)
    order = (one.line.fell, is_lost, label.is_lower, label.has_moved, harm if label.is_lower else -harm, uses)
    return tuple(-value for value in order)


def rank_labels(outcome: Outcome) -> list[RankedLabel]:
    """Return every label: the falls, then the rises, and then the others, the most used first."""
    peoples, own = _single_labels(outcome)
    fallen = outcome.fallen_labels if isinstance(outcome, Compared) and not is_partial(outcome) else []
    with_repo = has_several_repos(outcome)
    ranked = [RankedLabel(one, _line(one, with_repo=with_repo, is_own=False, fell=one in fallen)) for one in peoples]
    ranked += [RankedLabel(one, _line(one, with_repo=with_repo, is_own=True, fell=False)) for one in own]
    return sorted(ranked, key=_rank)


def _row(compared: Compared | None, labels: list[SingleLabel]) -> ActionRow:
    sides = [sum_counts(label.counts(side) for label in labels) for side in range(2 if compared else 1)]
    verdict = ""
    if compared:
        moves = {"regressed": compared.comparison.regressed_actions, "improved": compared.comparison.improved_actions}
        verdict = next((word for word, rows in moves.items() if LABELS in rows), "unchanged")
    return ActionRow(
        action=display_name(LABELS),
        name=display_name(LABELS),
        prs=len({pull for label in labels for pull in label.wanted}),
        mark=TrustedText(VERDICT_MARKS.get(verdict, "")),
        verdict=TrustedText(verdict),
        precision=rates(_precisions(sides)),
        recall=rates(_recalls(sides)),
        coverage=TrustedText(),
        precision_cell=rate_cell(compared, Metric(LABELS, "precision"), _precisions(sides)),
        recall_cell=rate_cell(compared, Metric(LABELS, "recall"), _recalls(sides)),
    )


def present_labels(outcome: Outcome, compared: Compared | None) -> Labels | None:
    """`compared` is the outcome as far as its movements may be marked, or None for a single result."""
    ranked = rank_labels(outcome)
    if not ranked and not (compared.comparison.labels if compared else rubric_of(outcome).scores_labels):
        return None
    lines = [one.line for one in ranked if one.label.has_moved or not compared]
    heading = f"Labels, the most used first: {len(lines):,}"
    if compared:
        lower = sum(one.label.is_lower for one in ranked)
        heading = f"Labels that moved: {lower:,} lower, {len(lines) - lower:,} higher"
    row = _row(compared, [one.label for one in ranked if not one.line.is_own])
    return Labels(row, TrustedText(heading), lines[:_MOST_LISTED], len(lines[_MOST_LISTED:]))


def _with_labels(pr: ListedPr, work_unit_id: str, labels: list[SingleLabel]) -> ListedPr:
    """Show only the labels that broke on this PR."""
    broken = [label for label in labels if work_unit_id in label.broken]

    def names(has_label: list[bool]) -> str:
        pairs = zip(broken, has_label, strict=True)
        return one_line(", ".join(label.name if has else f"no {label.name}" for label, has in pairs), 100)

    wanted = [work_unit_id in label.wanted for label in broken]
    return replace(pr, truth=names(wanted), old="", new=names([not is_wanted for is_wanted in wanted]))


def broken_label_group(compared: Compared, listing: Listing) -> list[Group]:
    """List the PRs behind a confirmed loss in labels, unless they are just the newly wrong ones."""
    pairing, lost = compared.pairing, {loss for loss in compared.losses if loss.subject == LABELS}
    labels = list(pairing.single_own_labels) if lost & {*OWN_METRICS} else []
    if any(loss.label for loss in lost):
        labels += compared.fallen_labels
    elif lost - {*OWN_METRICS} and not pairing.rubric.scores_labels:
        labels += pairing.single_labels
    broken = {pull for label in labels for pull in label.broken}
    pulls = [new for _, new in pairing.answered if new.work_unit_id in broken]
    group = make_group("Newly missed or wrong labels", [(None, pull) for pull in pulls], listing)
    if group is None:
        return []
    ids = {one_line(work_unit_id): work_unit_id for work_unit_id in broken}
    return [replace(group, prs=[_with_labels(pr, ids[pr.id], labels) for pr in group.prs], leads=True)]


def describe_own_labels(compared: Compared | None, result: Result, rubric: Rubric) -> list[TrustedText]:
    """Return the footnote on a deployed labeller's labels, for an agent that gives any of them."""
    if compared:
        sides = [compared.pairing.own_totals(which) for which in SIDES]
    else:
        answered = _answered(result, rubric)
        sides = [sum_own_counts(sets.counts() for sets in own_label_sets(answered, result.unscored_labels))]
    if not any(side.kept_given or side.unwanted_given for side in sides):
        return []
    kept = " → ".join(f"{side.kept_given:,}" for side in sides)
    unwanted = " → ".join(f"{side.unwanted_given:,}" for side in sides)
    return [
        TrustedText(
            f"Your deployed labeller's labels count apart from people's. Kept by maintainers: the agent gives {kept} "
            f"of {sides[0].kept:,}. Unwanted, as they were taken off or never put on: it gives {unwanted}."
        )
    ]
