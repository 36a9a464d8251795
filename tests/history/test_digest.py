from msgspec.structs import replace
from support.builders import at, event, pull
from support.replay import history_of

from bot.history.digest import digest_past
from bot.history.instant import RepositoryAt
from bot.sources.synthetic import synthetic_history


def test_a_digest_does_not_depend_on_the_other_instants_or_on_what_came_later():
    history = synthetic_history(64)
    instants = [one.created_at for one in history.pulls[::4]]
    together = digest_past(history, instants)
    assert len(set(together.values())) == len(set(instants))
    for instant in instants:
        assert digest_past(RepositoryAt(history, instant).as_history(), [instant]) == {instant: together[instant]}


def test_a_change_to_another_prs_past_changes_the_digest_from_then_on():
    other = pull(number=2)
    changed = replace(other, events=[event("labeled", 5, label="bug")])
    before, after = (digest_past(history_of(pull(), one), [at(1), at(9)]) for one in (other, changed))
    assert before[at(1)] == after[at(1)]
    assert before[at(9)] != after[at(9)]
