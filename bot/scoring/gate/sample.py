"""Whether the weekly sample's answers have moved from the baseline's.

A move only has the other PRs asked, and fails nothing. So a gain counts like a loss, and `[gate]` excuses nothing.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from bot.formats.config import Automation, Config
from bot.formats.result import Answered, Result
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.acts import automated_acts
from bot.scoring.compare.harm import fate_of
from bot.scoring.compare.pairing import pair_results
from bot.scoring.compare.verdict import compare_results
from bot.scoring.labels import wanted_labels
from bot.scoring.matching import with_answers
from bot.scoring.stats.chance import ALPHA, binomial_cdf

Move = Literal["no_baseline", "benchmark", "agent", "served_model", "figures", "automated_acts", "failed_calls"]


def _is_same_agent(old: Answered, new: Answered) -> bool:
    """A call's key stands for the agent and the task. Without one, nothing shows that the agent is the same."""
    return old.call is not None and new.call is not None and old.call.is_of_same_version(new.call)


def _is_lopsided(rises: int, falls: int) -> bool:
    """This is the two-sided sign test."""
    return binomial_cdf(min(rises, falls), rises + falls, 0.5) <= ALPHA / 2


def _count_acts(pull: Answered, automation: Automation) -> Counter[tuple[str, bool]]:
    """Count what would be done unattended, by its kind and by whether maintainers did the same."""
    acts, wanted = automated_acts(pull, automation), label_identities(wanted_labels(pull) or ())
    counts = Counter(("label", label_identity(name) in wanted) for name in acts.labels)
    counts["close", fate_of(pull) == "closed"] += acts.closes
    return counts


def _have_acts_moved(pairs: Sequence[tuple[Answered, Answered]], automation: Automation) -> bool:
    rises: Counter[tuple[str, bool]] = Counter()
    falls: Counter[tuple[str, bool]] = Counter()
    for old, new in pairs:
        if "failed" not in (old.answer, new.answer):
            before, after = _count_acts(old, automation), _count_acts(new, automation)
            rises.update((after - before).keys())
            falls.update((before - after).keys())
    return any(_is_lopsided(rises[kind], falls[kind]) for kind in rises | falls)


def find_move(baseline: Result, sample: Result, config: Config) -> Move | None:
    """Say why the baseline cannot be stored again. `sample` is silent on the PRs that were not asked."""
    whole = pair_results(baseline, sample)
    known = {pull.work_unit_id: pull for pull in baseline.every_pr()}
    is_same_snapshot = baseline.report.snapshot_ref == sample.report.snapshot_ref
    if not is_same_snapshot or whole.relabelled or known.keys() != {pull.work_unit_id for pull in sample.every_pr()}:
        return "benchmark"
    asked = sample.asked_prs()
    pairs = [(known[pull.work_unit_id], pull) for pull in asked]
    if not all(_is_same_agent(old, new) for old, new in pairs):
        return "agent"
    if sample.served_models().keys() - baseline.served_models().keys():
        return "served_model"
    failures = Counter((old.answer == "failed", new.answer == "failed") for old, new in pairs)
    if _is_lopsided(failures[False, True], failures[True, False]):
        return "failed_calls"
    subject = baseline.report.subject_id
    before = with_answers(baseline, [old for old, _ in pairs], subject)
    outcome = compare_results(
        before, with_answers(baseline, asked, subject), scope=config.scope, wrong_close=config.gate.wrong_close
    )
    if outcome.losses or outcome.gains:
        return "figures"
    return "automated_acts" if _have_acts_moved(pairs, config.automate) else None
