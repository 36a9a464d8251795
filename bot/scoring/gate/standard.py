"""The standard: one earlier result of the base branch, which keeps small losses from adding up."""

from msgspec.structs import replace

from bot.formats.config import Config
from bot.formats.proposals import Proposal
from bot.formats.result import Result, Standard
from bot.scoring.compare.levels import AGAINST_STANDARD
from bot.scoring.compare.verdict import compare_results
from bot.scoring.gate.assessment import assess
from bot.scoring.matching import with_answers


def standard_of(result: Result, sha: str) -> Standard:
    """Keep only what is scored. The truth is in the baseline that carries the standard."""
    answers = [
        replace(pull.copy_answer_to(Proposal(pull.work_unit_id, "silent")), reason="") for pull in result.every_pr()
    ]
    return Standard(sha, answers)


def is_better_than(standard: Standard, result: Result, config: Config) -> bool:
    """Say whether a result of the standard's own benchmark takes its place.

    At the usual level, lucky runs would raise the standard until an unchanged agent fell below it.
    """
    earlier = with_answers(result, standard.answers, result.report.subject_id)
    outcome = compare_results(
        earlier, result, scope=config.scope, wrong_close=config.gate.wrong_close, alpha=AGAINST_STANDARD
    )
    return assess(outcome, config.gate).assessment == "better"
