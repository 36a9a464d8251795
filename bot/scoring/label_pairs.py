"""The labels of two results, compared on all labels together."""

from msgspec.structs import replace

from bot.formats.comparison import LabelComparison
from bot.formats.result import Result
from bot.scoring.binary import compare_backtest_scores
from bot.scoring.labels import LabelCounts, are_scored, label_sets, score_labels, spellings, wanted_labels
from bot.scoring.pairing import Pairing

# The baseline's and the candidate's counts for each PR of `Pairing.compared`.
LabelPairs = list[tuple[LabelCounts, LabelCounts]]


def compare_paired_labels(
    baseline: Result, candidate: Result, pairing: Pairing
) -> tuple[LabelComparison | None, LabelPairs | None]:
    """Labels are compared when either side gave any, and the baseline records the maintainers' own.

    Both sides are scored by the baseline's account of which labels count, so a candidate whose truth has lost its
    labels is still held to them. Only format 1, which kept no answer's labels, is not.
    """
    if candidate.schema_version == 1 or not (are_scored(pairing.old) or are_scored(pairing.new)):
        return None, None
    pairs = pairing.compared()
    if not any(wanted_labels(old) is not None for old, _ in pairs):
        return None, None
    old_units = [old for old, _ in pairs]
    new_units = [replace(old, labels=new.labels) for old, new in pairs]
    old_sets = label_sets(old_units, baseline.unscored_labels)
    new_sets = label_sets(new_units, baseline.unscored_labels)
    names = spellings([*old_units, *new_units])
    counts = [(old.counts(), new.counts()) for old, new in zip(old_sets, new_sets, strict=True)]
    before, after = score_labels(old_sets, names), score_labels(new_sets, names)
    moved = compare_backtest_scores(before.overall, after.overall)
    return LabelComparison(moved.verdict, moved.regressed_axes, moved.improved_axes, before, after), counts
