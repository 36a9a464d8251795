"""What a new baseline inherits from the last one: the standard, and the epoch of the answers that may be reused."""

from itertools import islice
from typing import Final

from msgspec import Struct

from bot.action.run import ActionRun
from bot.action.runner import annotate, log
from bot.checks.baseline import Baseline
from bot.checks.commands.acceptance import find_accepted_merge
from bot.errors import ForbiddenError
from bot.formats.config import Config
from bot.formats.result import Result, Standard
from bot.label_names import label_identities
from bot.scoring.automation.change import Tables
from bot.scoring.compare.outcome import Compared, NoBaseline
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Circumstances, Decision, decide
from bot.scoring.gate.standard import is_better_than, standard_of

# Each commit takes a request, and a workflow's token may make 1,000 an hour.
_MOST_COMMITS_SEARCHED: Final = 100
# Other answers from an agent that cannot be scored are no evidence of a fall, so they do not fail a baseline run.
_OF_A_BASELINE_RUN: Final = Circumstances(accepted=frozenset({"not_evaluated"}))


class Fall(Struct):
    """An agent that was asked afresh would fail the gate against its own last baseline."""

    outcome: Compared
    decision: Decision


class Succession(Struct):
    """`standard` is None where the new result is its own standard."""

    epoch: int
    standard: Standard | None = None
    fall: Fall | None = None


def _answers(result: Result) -> dict[str, object]:
    return {
        pull.work_unit_id: (pull.answer, label_identities(pull.labels), pull.confidence) for pull in result.every_pr()
    }


def _accepted_since(run: ActionRun, previous: Baseline) -> int | None:
    """Return an accepted PR that was merged since that baseline. An outage is raised, so the next run looks again."""
    if previous.source is None or previous.is_of_the_base_itself:
        return None
    commits = islice(run.repo.log(run.settings.sha), min(previous.source.distance, _MOST_COMMITS_SEARCHED))
    try:
        return find_accepted_merge(run.repo, commits)
    except ForbiddenError:
        annotate(
            "warning",
            "The token may not read pull requests, so an accepted one cannot replace the standard. "
            "Give this job `pull-requests: read`.",
        )
        return None


def _start_again(why: str, epoch: int, fall: Fall | None = None) -> Succession:
    log(f"This result is now the standard, because {why}.")
    return Succession(epoch, fall=fall)


def succeed(run: ActionRun, previous: Baseline, result: Result, config: Config) -> Succession:
    """Keep the last baseline's standard, unless the result has a reason to replace it."""
    last = previous.found
    if isinstance(last, NoBaseline):
        if last.is_unreadable:
            annotate("warning", f"The last baseline could not be read, so its standard is lost. {last.cause}")
        return _start_again("there is no earlier baseline", previous.epoch)
    tables = Tables(config.automate, config.automate)
    outcome = judge(
        last, result, scope=config.scope, wrong_close=config.gate.wrong_close, standard=previous.standard, tables=tables
    )
    if not isinstance(outcome, Compared) or outcome.verdict == "not_comparable":
        return _start_again("it is the first on this benchmark", previous.epoch)

    standard = previous.standard
    if standard is None and previous.source:  # A baseline from a file has no commit, and passes on no standard.
        standard = standard_of(last, previous.source.run.sha)
    # Against a model that got better on its own, a PR's older answers would be blamed.
    epoch = run.settings.run_id if run.settings.asks_afresh and outcome.gains else previous.epoch
    if _answers(last) != _answers(result):
        if number := _accepted_since(run, previous):
            return _start_again(f"pull request {number} was accepted", epoch)
        if run.settings.asks_afresh:
            decision = decide(outcome, "confirmed", config.gate, _OF_A_BASELINE_RUN)
            if not decision.passes:
                return _start_again("no pull request caused its losses", run.settings.run_id, Fall(outcome, decision))
        if standard and is_better_than(standard, result, config):
            return _start_again("it is better than the last one", epoch)
    if standard:
        log(f"The standard is still the result of {standard.sha[:7]}.")
    return Succession(epoch, standard)
