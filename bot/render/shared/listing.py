"""Which PRs a display may show one by one, and how it names them. Every list of PRs goes through here."""

from msgspec import Struct

from bot.formats.base import repos_of
from bot.formats.result import Answered, Result
from bot.render.shared.context import RenderContext
from bot.scoring.compare.outcome import Compared, Outcome, result_of, rubric_of
from bot.scoring.rubric import Rubric


class Listing(Struct, kw_only=True):
    """`hidden` holds work unit ids. A PR's name includes its repository where the benchmark has several."""

    hidden: set[str]
    server_url: str
    has_several_repos: bool
    rubric: Rubric

    def shows(self, unit: Answered) -> bool:
        return unit.work_unit_id not in self.hidden


def _results(outcome: Outcome) -> list[Result]:
    if isinstance(outcome, Compared):
        return [outcome.baseline, outcome.candidate]
    result = result_of(outcome)
    return [result] if result else []


def held_out_ids(outcome: Outcome) -> set[str]:
    """Either side can hold a PR out, so that a change cannot bring one into view by editing the truth."""
    return {unit.work_unit_id for result in _results(outcome) for unit in result.every_pr() if unit.held_out}


def listing_of(outcome: Outcome, context: RenderContext) -> Listing:
    result = result_of(outcome)
    return Listing(
        hidden=set() if context.reveal else held_out_ids(outcome),
        server_url=context.server_url,
        has_several_repos=result is not None and len(repos_of([unit.work_unit_id for unit in result.units])) > 1,
        rubric=rubric_of(outcome),
    )
