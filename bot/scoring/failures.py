"""Failed calls say nothing about an agent, unless they fall on one action's PRs more than chance explains."""

from bot.formats.base import ACTIONS, Action
from bot.scoring.chance import ALPHA, chance_of_overlap
from bot.scoring.multiclass import Tally, support


def actions_that_crash(tally: Tally) -> list[Action]:
    """Return the actions on whose PRs the failed calls are concentrated. Those calls count as misses."""
    occurring = [action for action in ACTIONS if support(tally, action)]
    failed = {action: tally.get((action, "failed"), 0) for action in occurring}
    crashing = []
    for action in occurring:
        chance = chance_of_overlap(failed[action], sum(failed.values()), support(tally, action), sum(tally.values()))
        if failed[action] > 1 and chance <= ALPHA / len(occurring):
            crashing.append(action)
    return crashing


def without_stray_failures(tally: Tally) -> Tally:
    """Leave out the PRs whose call failed by chance."""
    crashing = actions_that_crash(tally)
    return {
        (truth, answer): count for (truth, answer), count in tally.items() if answer != "failed" or truth in crashing
    }
