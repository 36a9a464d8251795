"""What the reader must know before the numbers."""

from typing import Final

from bot.formats.comparison import LABELS
from bot.formats.options import as_arguments, changed_options, known_leaks
from bot.formats.result import Report
from bot.render.outcome.next_steps import next_step
from bot.render.outcome.promises import describe_promises
from bot.render.shared.context import RenderContext
from bot.render.shared.text import TrustedText, code_span, counted, listed, name_rows
from bot.render.shared.traces import notices_on_replay, warn_of_lacked
from bot.scoring.compare.outcome import Compared, Outcome, Uncompared, result_of, rubric_of
from bot.scoring.compare.unscored import why_no_score
from bot.scoring.gate.decision import Decision
from bot.scoring.labels import are_scored
from bot.scoring.replayed import count_lacked
from bot.scoring.unscorable import why_unscorable

_NEAR_PERFECT_ACCURACY: Final = 0.98
_FEWEST_PRS_FOR_NEAR_PERFECT: Final = 30
_CHOICES: Final = {
    "sample": "a sample",
    "named": "the PRs that were named",
    "wrong": "the PRs that an earlier try missed",
    "stopped": "the PRs that were asked before its run was stopped early",
}


def describe_partial(outcome: Outcome) -> list[str]:
    """Return a sentence for each result that covers only some of its benchmark."""
    results = {"This result": result_of(outcome)}
    if isinstance(outcome, Compared):
        results = {"The baseline": outcome.baseline, "The candidate": outcome.candidate}
    return [
        f"{name} is partial: it covers only {_CHOICES[result.partial]}, not the whole benchmark."
        for name, result in results.items()
        if result and result.partial
    ]


def _on_newcomers(outcome: Compared) -> list[str]:
    if outcome.newcomers is None or not outcome.newcomers.is_worse:
        return []
    return [
        "Either the agent has seen the old PRs, or the project has changed. "
        "Trust the figure for the new PRs, and check that the agent's training data does not overlap the benchmark."
    ]


def _on_failed_calls(outcome: Compared) -> list[str]:
    notes = []
    for which, actions in outcome.pairing.crashing.items():
        if actions:
            whose = "The baseline's" if which == "old" else "The candidate's"
            notes.append(f"{whose} failed calls fall on {name_rows(actions)} beyond chance, so they count as misses.")
    if outcome.pairing.failed:
        notes.append(f"Left out of both sides, because a call failed: {counted(outcome.pairing.failed, 'PR')}.")
    return notes


def _is_near_perfect(report: Report) -> bool:
    if report.coverage.decided < _FEWEST_PRS_FOR_NEAR_PERFECT or report.macro.actions_scored < 2:
        return False
    return (report.micro.accuracy or 0) >= _NEAR_PERFECT_ACCURACY


def _on_how_it_was_made(outcome: Compared) -> list[str]:
    """Say how the making of the candidate's benchmark differs from that of the baseline's."""
    old, new = outcome.baseline, outcome.candidate
    notes = []
    if old.options and new.options:
        changes = [code_span(str(change)) for change in changed_options(old.options, new.options)]
        if changes:
            notes.append(f"The benchmark's options changed: {listed(changes)}.")
    elif new.options and outcome.comparison.benchmark_change:
        notes.append(
            "The baseline does not record its benchmark's options. "
            f"The new benchmark was made with {code_span(as_arguments(new.options))}."
        )
    if old.rules_checksum and new.rules_checksum and old.rules_checksum != new.rules_checksum:
        notes.append("The rules in paretobot.toml that the benchmark was made under changed.")
    return notes


def _on_leaks(outcome: Outcome) -> list[str]:
    result = result_of(outcome)
    leaks = known_leaks(result.options) if result else []
    if not leaks and isinstance(outcome, Compared) and known_leaks(outcome.baseline.options):
        return ["The baseline's benchmark has a known leak, so the baseline's score may be too high."]
    return leaks


def _on_unscored_labels(outcome: Outcome, context: RenderContext) -> list[str]:
    result = result_of(outcome)
    if why_no_score(outcome):  # The summary says so already.
        return []
    if result and (cause := why_unscorable(result)):
        return [f"{cause} The baseline could be scored, so the figures show what was lost."]
    if result is None or not rubric_of(outcome).covers(LABELS) or not any(unit.labels for unit in result.units):
        return []
    if isinstance(outcome, Compared) and outcome.comparison.labels:
        return []
    # A self-reported result stands on the baseline's truth, and so says nothing of its own benchmark.
    if not are_scored(result.units) and not context.is_self_reported:
        return [
            "The agent's labels are not scored, because the benchmark does not record the maintainers' own. "
            f"Make it again with {code_span('paretobot snapshot')}."
        ]
    if isinstance(outcome, Compared) and outcome.pairing.compared and outcome.comparison.labels is None:
        return [
            "The agent's labels are not scored, because the baseline does not record the maintainers' own. "
            "A baseline that is scored on this benchmark, by this release, will."
        ]
    return []


def _caveats(outcome: Outcome, context: RenderContext) -> list[str]:
    caveats = describe_partial(outcome)
    if isinstance(outcome, Compared):
        caveats += _on_newcomers(outcome)
        caveats += _on_how_it_was_made(outcome)
    caveats += _on_leaks(outcome)
    caveats += _on_unscored_labels(outcome, context)
    result = result_of(outcome)
    caveats += notices_on_replay(result.every_pr() if result else ())
    if isinstance(outcome, Compared) and context.is_baseline_older_than_base:
        caveats.append("The base has no result, so the baseline is an older ancestor's: other commits may play a part.")
    if isinstance(outcome, Compared | Uncompared) and context.is_self_reported:
        caveats.append(
            "These answers are self-reported by a fork, which could have written anything. "
            "They count only as rescored against the baseline's truth."
        )
    if result and not result.partial and rubric_of(outcome).scope is None and _is_near_perfect(result.report):
        caveats.append(
            "This score is near perfect. Check that the agent's tools cannot reach truth.json or the live PR."
        )
    if isinstance(outcome, Compared):
        caveats += _on_failed_calls(outcome)
    return caveats


def write_warnings(outcome: Outcome) -> list[TrustedText]:
    """Return the sentences that come before all else, because they put every figure in doubt."""
    result = result_of(outcome)
    warnings = warn_of_lacked(count_lacked(result.every_pr())) if result else []
    if not warnings and isinstance(outcome, Compared) and count_lacked(outcome.baseline.every_pr()):
        warnings = ["The baseline's agent read a body or a diff that its benchmark lacks, so its score may be wrong."]
    return [TrustedText(warning) for warning in warnings]


def write_notes(outcome: Outcome, decision: Decision | None, context: RenderContext) -> list[TrustedText]:
    """Return the sentences that stand above the table."""
    notes = describe_promises(context.promises)
    for acceptor in context.check.acceptors if context.check else ():
        notes.append(f"{code_span(acceptor.login)} accepted this: {code_span(acceptor.reason)}")
    if step := next_step(outcome, decision, context):
        notes.append(step)
    return [TrustedText(note) for note in (*notes, *_caveats(outcome, context))]
