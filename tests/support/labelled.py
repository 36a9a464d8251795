"""Results whose truth records labels and fates."""

from bot.formats.proposals import Proposal
from bot.formats.truth import Settled, Truth, Unresolved
from bot.scoring.matching import score_units
from support.builders import REF, unit


def labelled_result(rows, *, unscored=(), on_task=()):
    """Score `(maintainers' labels, agent's labels)` rows. Every PR was merged, and the agent says so."""
    entries = [
        Settled(unit(number), "merge", labels=list(wanted), unscored_labels=tuple(on_task))
        for number, (wanted, _) in enumerate(rows, 1)
    ]
    truth = Truth(schema_version=2, snapshot_ref=REF, unscored_labels={"acme/widgets": list(unscored)}, truths=entries)
    proposals = [Proposal(unit(number), "merge", labels=tuple(given)) for number, (_, given) in enumerate(rows, 1)]
    return score_units(truth, proposals, "agent")


def labelled_results(*cells):
    """Baseline and candidate from `(count, maintainers' labels, old labels, new labels)` cells."""
    rows = [row for count, *row in cells for _ in range(count)]
    baseline = labelled_result([(wanted, old) for wanted, old, _ in rows])
    return baseline, labelled_result([(wanted, new) for wanted, _, new in rows])


def fated_result(*cells):
    """Score `(count, truth, fate, answer, confidence)` cells. None stands for unresolved, or for silent."""
    rows = [row for count, *row in cells for _ in range(count)]
    entries, proposals = [], []
    for number, (action, fate, answer, confidence) in enumerate(rows, 1):
        entries.append(Settled(unit(number), action, fate=fate) if action else Unresolved(unit(number), fate=fate))
        if answer:
            proposals.append(Proposal(unit(number), answer, confidence=confidence))
    return score_units(Truth(schema_version=2, snapshot_ref=REF, truths=entries), proposals, "agent")


def one_label_lost(prs=5):
    """`security` falls from all of its PRs to none, while ten other labels each rise by more."""
    rises = [(8, [name], [], [name]) for name in (f"area {number}" for number in range(10))]
    return labelled_results((prs, ["security"], ["security"], []), *rises)


def in_two_repositories(results, count):
    """Move the first PRs of each result to another repository."""
    for result in results:
        for pull in result.units[:count]:
            pull.work_unit_id = pull.work_unit_id.replace("widgets", "gears")
    return results
