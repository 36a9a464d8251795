"""What is shown in place of the figures of an agent that cannot be scored."""

from typing import Final

from msgspec.structs import replace

from bot.render.outcome.flips import Listing, make_group
from bot.render.outcome.view import Group
from bot.render.shared.text import TrustedText, counted
from bot.scoring.compare.outcome import Compared, Outcome, Uncompared, is_partial
from bot.scoring.compare.unscored import why_no_score
from bot.scoring.unscorable import changed_answers

_NAME: Final = "Answered differently"


def _describe_change(outcome: Compared) -> str:
    changed = outcome.comparison.changed_answers
    difference = f"the answer differs on {counted(changed, 'past PR')}." if changed else "no answer differs."
    if is_partial(outcome):
        return f"on the PRs in common, {difference}"
    if outcome.comparison.benchmark_change:
        return f"the benchmark changed. On the PRs in common, {difference}"
    if not changed:
        return "the agent's labels, actions and comments are the same on every past PR."
    return f"the agent is unchanged, although {difference}" if outcome.verdict == "unchanged" else difference


def summarize_unscored(outcome: Outcome) -> TrustedText:
    """Return the sentences that follow the status: what changed, and why there is no score."""
    lead = "there is no score."
    if isinstance(outcome, Compared):
        lead = _describe_change(outcome)
    elif isinstance(outcome, Uncompared):
        lead = "there is no score, and no result to compare with."
    return TrustedText(f"{lead} {why_no_score(outcome)}")


def changed_groups(outcome: Outcome, listing: Listing) -> list[Group]:
    """Return the PRs on which an agent that cannot be scored answers differently, as a group that leads."""
    if not isinstance(outcome, Compared) or not outcome.comparison.changed_answers:
        return []
    group = make_group(_NAME, changed_answers(outcome.baseline, outcome.candidate), replace(listing, is_unscored=True))
    return [replace(group, leads=True)] if group else []
