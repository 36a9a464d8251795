"""A synthetic year in which an agent closes PRs unattended, under a promise of 90%."""

import random
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.formats.config import Automation
from bot.formats.result import Evidence, Facts, Unit
from bot.formats.truth import AutomaticClose
from bot.scoring.automation.acts import automated_acts, is_in_control_group
from bot.scoring.automation.promise import check_promises
from bot.scoring.readiness.assess import assess_readiness
from bot.scoring.readiness.proposal import propose_automation
from support.builders import result_of, unit

SINCE = date(2027, 1, 1)
GOAL = 0.9
PROVEN_PRECISION = 0.98
PRS_A_YEAR = 2400
CLOSE_SHARE = 0.25
_EMPTY = result_of(["merge"], ["merge"])


class Year(NamedTuple):
    """`precision` holds from the switch on. People undo the share `undone` of the wrong closes."""

    precision: float
    undone: float = 0
    limit: int = PRS_A_YEAR
    refreshes: int = 12


def _pull(index, precision, chance):
    """The PRs before the switch have an index below 0."""
    closes = chance.random() < CLOSE_SHARE
    fate = "closed" if chance.random() < (precision if closes else 0.05) else "merged"
    return Unit(
        unit(PRS_A_YEAR + 1 + index),
        "close" if closes else "merge",
        confidence=0.9,
        truth="close" if fate == "closed" else "merge",
        facts=Facts(SINCE + timedelta(days=365 * index // PRS_A_YEAR), False, []),
        evidence=Evidence(because="", fate=fate),
    )


@cache
def _proof():
    chance = random.Random(0)
    past = [_pull(index, PROVEN_PRECISION, chance) for index in range(-PRS_A_YEAR, 0)]
    return past, propose_automation(assess_readiness(replace(_EMPTY, units=past), "close", GOAL), Automation(), SINCE)


def first_alarm(year, seed):
    """Return the day of the first refresh that refutes the promise, or None."""
    past, automation = _proof()
    chance = random.Random(seed)
    pulls = [_pull(index, year.precision, chance) for index in range(PRS_A_YEAR)]
    for pull in pulls:
        if automated_acts(pull, automation).closes and not is_in_control_group(pull.work_unit_id):
            undone = pull.fate == "merged" and chance.random() < year.undone
            pull.evidence.automatic_close = AutomaticClose(datetime(2027, 1, 1, tzinfo=UTC), undone)
            if not undone:
                pull.truth, pull.evidence.fate = "close", "closed"
    for refresh in range(1, year.refreshes + 1):
        newest = (past + pulls[: PRS_A_YEAR * refresh // year.refreshes])[-year.limit :]
        (promise,) = check_promises(replace(_EMPTY, units=newest), automation)
        if promise.is_refuted:
            return 365 * refresh // year.refreshes
    return None
