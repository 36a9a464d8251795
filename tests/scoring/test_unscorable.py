import pytest
from support.builders import at, results_of
from support.unscorable import PRS, commenter, labeller

from bot.errors import InputError
from bot.formats.truth import OwnLabels
from bot.scoring.compare.breakdown import break_down
from bot.scoring.compare.outcome import Failed, NoBaseline
from bot.scoring.compare.unscored import why_no_score
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Circumstances, as_comparison, decide
from bot.scoring.standings.ranking import rank
from bot.scoring.standings.stretches import Dated
from bot.scoring.standings.trend import trace
from bot.scoring.unscorable import NO_ACTS, OWN_LABELS, why_unscorable

SCOPES = pytest.mark.parametrize("scope", [None, ["labels"]])


def test_labels_that_no_maintainer_uses_cannot_be_scored():
    assert why_unscorable(labeller()) == OWN_LABELS


def test_a_replayed_agent_that_only_comments_cannot_be_scored():
    assert why_unscorable(commenter("Thanks!")) == NO_ACTS


def test_an_agent_that_abstains_without_being_replayed_is_scored():
    assert why_unscorable(commenter("Unsure.", is_replayed=False)) is None


def test_labels_that_a_deployed_labeller_gave_and_people_kept_can_be_judged():
    result = labeller()
    for pull in result.units:
        pull.evidence.own_labels = OwnLabels(kept=["size/XL"])
    assert why_unscorable(result) is None


def test_a_benchmark_that_records_no_labels_scores_the_actions():
    result, _ = results_of((5, "label", "label", "label"))
    for pull in result.units:
        pull.labels = ("bug",)
    assert why_unscorable(result) is None


def test_an_error_has_no_answers_to_call_unscorable():
    assert why_no_score(Failed("It broke.")) is None


@SCOPES
def test_a_change_is_not_evaluated_and_counts_unresolved_and_held_out_prs(scope):
    outcome = judge(labeller(), labeller(small=(1, 2, PRS)), scope=scope)
    decision = decide(outcome, "confirmed")
    printed = as_comparison(outcome, decision)
    assert (printed.verdict, printed.changed_answers, printed.assessment) == ("not_evaluated", 3, None)
    assert printed.score.candidate is None
    assert decision.faults == ["not_evaluated"]


def test_a_changed_comment_is_not_evaluated():
    assert judge(commenter("Thanks!"), commenter("Thank you!")).verdict == "not_evaluated"


def test_a_change_can_be_accepted():
    accepted = Circumstances(accepted=frozenset({"not_evaluated"}))
    assert decide(judge(labeller(), labeller("size/L")), "confirmed", None, accepted).passes


@pytest.mark.parametrize("candidate", [labeller(version="new"), labeller(small=[2], version="old")])
def test_the_same_answers_or_the_same_agent_pass(candidate):
    outcome = judge(labeller(version="old"), candidate)
    assert (outcome.verdict, decide(outcome, "any").passes) == ("unchanged", True)


@SCOPES
def test_a_labeller_that_turns_to_junk_is_worse(scope):
    assert decide(judge(labeller("bug"), labeller(), scope=scope), "confirmed").assessed.assessment == "worse"


def test_a_changed_benchmark_is_still_not_comparable():
    candidate = labeller()
    candidate.units.pop()
    assert decide(judge(labeller(), candidate), "confirmed").faults == ["not_comparable"]


def test_there_is_no_score_without_a_baseline_either():
    outcome = judge(NoBaseline("None."), labeller())
    assert as_comparison(outcome, decide(outcome, "confirmed")).score.candidate is None


def test_the_report_marks_no_pr_right_or_wrong():
    assert break_down(judge(labeller(), labeller("size/L"))).visible == []


def test_the_leaderboard_refuses_agents_that_cannot_be_scored():
    with pytest.raises(InputError, match="nothing to rank"):
        rank({"large": labeller(), "small": labeller("size/S")})


def test_the_trend_refuses_an_agent_that_cannot_be_scored():
    with pytest.raises(InputError, match="no score to follow"):
        trace("acme/widgets", "main", [Dated(sha="a" * 40, at=at(), run_id=1, result=labeller())])
