"""When a run may stop asking, because its score has clearly fallen below the baseline's.

This is a group sequential test. It looks at a few fixed prefixes of one order, each at a strict level, so the decision
does not depend on which calls end first. It can only fail a change: a pass needs every PR.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Final

from bot.formats.comparison import SCORE, Scope
from bot.formats.config import WRONG_CLOSE, Config
from bot.formats.proposals import Proposal
from bot.formats.result import Result
from bot.formats.truth import Truth
from bot.scoring.compare.figures import group_prs, score_fell, score_figure
from bot.scoring.compare.levels import EARLY_LOOK
from bot.scoring.compare.pairing import Pairing, pair_results
from bot.scoring.gate.assessment import is_watched
from bot.scoring.matching import score_units, with_answers
from bot.scoring.order import rare_actions_first
from bot.scoring.unscorable import why_unscorable

_SHARES_LOOKED_AT: Final = (0.2, 0.3, 0.4, 0.6)
_FEWEST_PRS_OF_A_LOOK: Final = 50
# From the first look on, calls are held back for the next only while the score so far is lower at this level.
_ALPHA_OF_SUSPICION: Final = 0.25
_SHARE_BETWEEN_SUSPICIONS: Final = 0.05


class EarlyStop:
    """Follows one run, which asks the settled PRs in `order` and gives each answer to `add`."""

    def __init__(self, baseline: Result, scope: Scope = None, wrong_close: float = WRONG_CLOSE) -> None:
        self._baseline, self._scope, self._wrong_close = baseline, scope, wrong_close
        settled = {unit.work_unit_id for unit in baseline.units}
        self.order = [one for one in rare_actions_first(baseline) if one in settled]
        self._places = {one: place for place, one in enumerate(self.order)}
        sizes = (int(share * len(self.order)) for share in _SHARES_LOOKED_AT)
        self._looks = [size for size in sizes if size >= _FEWEST_PRS_OF_A_LOOK]
        self._answers: dict[str, Proposal] = {}
        self._answered_prefix = 0
        self._is_holding_back = True
        self.has_fallen = False

    def _pair(self, answers: Iterable[Proposal]) -> Pairing:
        """The unresolved PRs are not asked yet. The candidate is taken to close none, which is its best case."""
        unasked = (Proposal(pull.work_unit_id, "abstain") for pull in self._baseline.unresolved)
        candidate = with_answers(self._baseline, [*answers, *unasked], self._baseline.report.subject_id)
        return pair_results(self._baseline, candidate, self._scope, self._wrong_close)

    def _is_lower_in_the_usual_mix(self, pairing: Pairing) -> bool:
        """A prefix is rich in rare actions, which flatters an agent that proposes them too freely."""
        in_all, in_prefix = (Counter(unit.truth for unit in units) for units in (self._baseline.units, pairing.old))
        weights: dict[str, float] = {truth: in_all[truth] / count for truth, count in in_prefix.items()}
        return score_figure(pairing, group_prs(pairing, weights=weights)).is_lower

    def _look(self, size: int) -> bool:
        pairing = self._pair(self._answers[one] for one in self.order[:size])
        return score_fell(pairing, EARLY_LOOK) and self._is_lower_in_the_usual_mix(pairing)

    def _reconsider_holding_back(self) -> None:
        """This goes by whichever answers have come, as it decides only the pace."""
        answered, step = len(self._answers), int(_SHARE_BETWEEN_SUSPICIONS * len(self.order))
        if self._is_holding_back and answered >= _FEWEST_PRS_OF_A_LOOK and answered % step == 0:
            pairing = self._pair(self._answers.values())
            if answered < _SHARES_LOOKED_AT[0] * len(self.order):  # So few answers can hardly pass a test.
                self._is_holding_back = pairing.score("new") < pairing.score("old")
            else:
                self._is_holding_back = score_fell(pairing, _ALPHA_OF_SUSPICION)

    def add(self, proposal: Proposal) -> None:
        """Take an answer, and make each look that it completes."""
        if self.has_fallen or not self._looks or proposal.work_unit_id not in self._places:
            return
        self._answers[proposal.work_unit_id] = proposal
        self._reconsider_holding_back()
        while self._answered_prefix < self._looks[-1] and self.order[self._answered_prefix] in self._answers:
            self._answered_prefix += 1
        while not self.has_fallen and self._looks and self._looks[0] <= self._answered_prefix:
            self.has_fallen = self._look(self._looks.pop(0))

    def may_ask(self, work_unit_id: str) -> bool:
        """Say whether a PR's turn has come. Otherwise a fast endpoint would get every PR before the first look."""
        if not (self._looks and self._is_holding_back):
            return True
        return self._places.get(work_unit_id, len(self.order)) < self._looks[0]


def plan_early_stop(baseline: Result, truth: Truth, config: Config) -> EarlyStop | None:
    """Return None unless the baseline is of this very benchmark, and a fall in the score would fail the gate."""
    pairing = pair_results(baseline, score_units(truth, [], baseline.report.subject_id))
    has_changed = pairing.added or pairing.removed or pairing.relabelled
    if has_changed or baseline.report.snapshot_ref != truth.snapshot_ref or not is_watched(SCORE, config.gate):
        return None
    return None if why_unscorable(baseline) else EarlyStop(baseline, config.scope, config.gate.wrong_close)
