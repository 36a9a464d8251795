"""The outcome of an agent that cannot be scored: it has no figures, only the answers that changed."""

from bot.formats.comparison import Comparison, Verdict
from bot.scoring.compare.outcome import Compared, Outcome, result_of
from bot.scoring.unscorable import changed_answers, is_same_agent, why_unscorable


def why_no_score(outcome: Outcome) -> str | None:
    """Say why the outcome's answers have no score, or return None if they have one or there are no answers."""
    if isinstance(outcome, Compared):
        return outcome.comparison.cause
    result = result_of(outcome)
    return why_unscorable(result) if result else None


def drop_meaningless_figures(outcome: Compared) -> Compared:
    """Where neither side can be scored, return the outcome without its figures. Return any other as it is.

    The verdict is then `unchanged` if the agent or all its answers are, and otherwise `not_evaluated`.
    A changed benchmark stays `not_comparable`, and `[automate]` is still judged.
    """
    baseline, candidate, scored = outcome.baseline, outcome.candidate, outcome.comparison
    cause = why_unscorable(baseline, candidate)
    if cause is None:
        return outcome
    changed = len(changed_answers(baseline, candidate))
    verdict: Verdict = "not_evaluated" if changed and not is_same_agent(baseline, candidate) else "unchanged"
    comparison = Comparison(
        1,
        "not_comparable" if scored.benchmark_change else verdict,
        scope=scored.scope,
        unattended=scored.unattended,
        benchmark_change=scored.benchmark_change,
        cause=cause,
        changed_answers=changed,
    )
    return Compared(
        comparison=comparison,
        candidate=candidate,
        pairing=outcome.pairing,
        table=outcome.table,
        losses=[],
        gains=[],
        baseline=baseline,
        wrong_acts=outcome.wrong_acts,
    )
