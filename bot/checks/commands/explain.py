"""The reply to `/paretobot explain`."""

from collections.abc import Sequence
from typing import Final

from bot.checks.review import Review
from bot.errors import InputError
from bot.formats.references import resolve_pr
from bot.render.explanation import Dossier, NamedAnswer, dossier_of, explain_pr
from bot.render.shared.markdown import MAX_BYTES, render_builtin
from bot.render.shared.text import TrustedText, server_without_backlinks
from bot.scoring.compare.outcome import Compared, hidden_in, result_of, rubric_of

_ROOM_FOR_REASONS: Final = 5000


def _dossiers(pr: str, reviews: Sequence[Review]) -> list[Dossier]:
    """Return one dossier for each benchmark that has the PR, with the answers of all its agents."""
    by_benchmark: dict[str, Dossier] = {}
    for review in reviews:
        result = result_of(review.outcome)
        units = {unit.work_unit_id: unit for unit in result.every_pr()} if result else {}
        work_unit_id = resolve_pr(pr, units)
        if result is None or work_unit_id is None:
            continue
        unit = units[work_unit_id]
        known = dossier_of(unit, result.options, rubric_of(review.outcome))
        dossier = by_benchmark.setdefault(result.report.snapshot_ref, known)
        if work_unit_id in hidden_in(review.outcome):
            dossier.held_out = True
        old_units = []
        if isinstance(review.outcome, Compared):
            old_units = [*review.outcome.pairing.old, *review.outcome.baseline.unresolved]
        answers = [("Baseline", old) for old in old_units if old.work_unit_id == work_unit_id]
        for side, answer in [*answers, ("This PR", unit)]:
            name = f"{side} ({review.context.agent})" if len(reviews) > 1 else TrustedText(side)
            dossier.answers.append(NamedAnswer(name, answer))
    return list(by_benchmark.values())


def explain_reply(pr: str, reviews: Sequence[Review], server_url: str) -> str:
    """Explain the PR that the text names, from a commit's results and within GitHub's size limit."""
    try:
        link_server = server_without_backlinks(server_url)
        explanations = [
            explain_pr(dossier, link_server, room_for_reasons=_ROOM_FOR_REASONS) for dossier in _dossiers(pr, reviews)
        ]
    except InputError as error:
        return render_builtin("explain.md.j2", explanations=[], problem=str(error))
    while True:
        reply = render_builtin("explain.md.j2", explanations=explanations, problem="", asked=pr)
        if len(explanations) <= 1 or len(reply.encode()) <= MAX_BYTES:
            return reply
        explanations.pop()
