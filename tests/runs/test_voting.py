from bot.formats.proposals import Call, Proposal
from bot.runs.voting import vote


def repeats(*answers):
    return [Proposal("acme/widgets#1", answer, f"why {answer}", Call(seconds=2, tokens=10)) for answer in answers]


def test_the_majority_wins_with_its_reason():
    winner = vote("key", repeats("merge", "close", "close"))
    assert winner.answer == "close"
    assert winner.reason == "why close"


def test_a_tie_abstains():
    assert vote("key", repeats("merge", "close")).answer == "abstain"


def test_one_failed_repeat_fails_the_task():
    assert vote("key", repeats("merge", "merge", "failed")).answer == "failed"


def test_tokens_add_up_and_seconds_are_averaged():
    assert vote("key", repeats("merge", "close")).call == Call("key", ("merge", "close"), seconds=2, tokens=20)


def answer(action, *labels, confidence=None):
    return Proposal("acme/widgets#1", action, labels=labels, confidence=confidence)


def test_the_confidence_is_the_share_of_the_votes():
    assert vote("key", repeats("merge", "close", "close", "close")).confidence == 0.75


def test_one_answer_gets_no_confidence_from_its_vote():
    assert vote("key", repeats("merge")).confidence is None


def test_the_winners_own_confidences_are_scaled_by_their_share():
    votes = [
        answer("close", confidence=0.6),
        answer("close", confidence=1),
        answer("close"),
        answer("merge", confidence=0),
    ]
    assert vote("key", votes).confidence == 0.6


def test_a_label_needs_over_half_of_the_votes():
    votes = [answer("merge", "Bug", "ci", "CI"), answer("merge", "bug", "ci"), answer("close", "bug"), answer("close")]
    assert vote("key", votes).labels == ("Bug",)
