"""The gate: whether an outcome passes the check. The CLI, the Action and the bot all ask here."""

from msgspec import Struct

from bot.formats.comparison import FailOn, Fault
from bot.scoring.outcome import Compared, Failed, NotEvaluated, Outcome, Uncompared


class Circumstances(Struct, kw_only=True, frozen=True):
    """What is known about the pull request, besides its result. Finding these out costs requests to GitHub."""

    is_refresh: bool = False
    accepted: frozenset[Fault] = frozenset()


class Decision(Struct):
    """`faults` is what fails the check. `accepted` would have failed it too, had a maintainer not accepted it."""

    fail_on: FailOn
    faults: list[Fault] = []
    accepted: list[Fault] = []
    passes_as_refresh: bool = False

    @property
    def passes(self) -> bool:
        return not self.faults


def _find_faults(outcome: Outcome, fail_on: FailOn) -> list[Fault]:
    if isinstance(outcome, Failed):
        return ["error"]
    if fail_on == "never":
        return []
    if isinstance(outcome, NotEvaluated):
        return [] if outcome.lacks_only_key and fail_on != "any" else ["not_evaluated"]
    if outcome.verdict == "not_comparable":
        return ["not_comparable"]
    if isinstance(outcome, Uncompared):
        return ["no_baseline"] if fail_on == "any" else []
    if isinstance(outcome, Compared):
        comparison = outcome.comparison
        return list(comparison.regressed_actions if fail_on == "any" else comparison.confirmed_losses)
    return []


def decide(outcome: Outcome, fail_on: FailOn, circumstances: Circumstances | None = None) -> Decision:
    """Apply the gate. Circumstances can only excuse faults, so an outcome that passes without them needs none."""
    circumstances = circumstances or Circumstances()
    faults = _find_faults(outcome, fail_on)
    if faults == ["not_comparable"] and circumstances.is_refresh:
        return Decision(fail_on, passes_as_refresh=True)
    accepted = [fault for fault in faults if fault in circumstances.accepted]
    return Decision(fail_on, [fault for fault in faults if fault not in accepted], accepted)


def acceptable_faults(outcome: Outcome, decision: Decision) -> list[Fault]:
    """Return what a maintainer takes on by accepting this outcome. A run that ended in an error cannot be accepted.

    Dips that are within noise count too, so that the same answers do not fail again in a merge queue.
    """
    faults = {*decision.faults, *decision.accepted}
    if isinstance(outcome, Compared):
        faults.update(outcome.comparison.regressed_actions)
    faults.discard("error")
    return sorted(faults)
