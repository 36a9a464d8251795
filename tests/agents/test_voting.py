from bot.agents.voting import vote
from bot.formats.proposals import Call, Proposal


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
