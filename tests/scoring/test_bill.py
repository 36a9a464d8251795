from bot.formats.proposals import Call, Proposal
from bot.scoring.bill import Bill, Total, bill_of


def pr(answer, **usage):
    return Proposal("acme/widgets#1", answer, call=Call(**usage) if usage else None)


def test_a_failed_call_that_was_paid_for_is_on_the_bill():
    bill = bill_of([pr("merge", tokens=5, cost=0.25), pr("failed", tokens=2, cost=0.5)])
    assert bill == Bill(tokens=Total(7, 2, 2), cost=Total(0.75, 2, 2))


def test_a_paid_failure_does_not_make_up_for_a_reply_without_a_cost():
    assert bill_of([pr("merge"), pr("failed", cost=0.5)]).cost.is_partial


def test_a_pr_without_a_reply_leaves_the_bill_whole():
    assert not bill_of([pr("merge", cost=0), pr("failed"), pr("silent")]).cost.is_partial
