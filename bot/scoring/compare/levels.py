"""How the chance of a false alarm is divided among the gate's tests.

A level is the chance that a test confirms a movement although the agent did not change. The table is tested against
the baseline at `ALPHA`. A PR must pass the other tests as well, so their levels are small.
"""

from typing import Final, Literal

from bot.scoring.stats.chance import ALPHA

AGAINST_BASELINE: Final = ALPHA
AGAINST_STANDARD: Final = 0.01
# Early stopping looks at the score four times.
EARLY_LOOK: Final = 0.002

# The figures of one family are tested together. Single labels have their own, so that hundreds of them take no more
# from the main figures than one does.
Family = Literal["main", "labels"]
# Of a test's level for losses, single labels take this share, if any of them changed on enough PRs to be tested.
SHARE_OF_LABELS: Final = 0.2
# Of its level for gains, this share goes first to the gains that make a change `better`.
SHARE_OF_DECISIVE_GAINS: Final = 0.8


def of_planned_trend_test(refreshes: int) -> float:
    """The trend always tests each stretch, each refresh and the whole history. These share half of its level."""
    stretches = refreshes + 1
    return ALPHA / 2 / (stretches + refreshes + (stretches > 1))


def of_chosen_trend_test(choices: int) -> float:
    """The trend also tests from a figure's best result. All results that might be the best share the other half."""
    return ALPHA / 2 / choices
