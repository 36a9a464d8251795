from support.builders import result_of

from bot.formats.proposals import Call, Proposal
from bot.formats.trace import Trace
from bot.render.explanation import NamedAnswer, dossier_of, explain_pr
from bot.render.shared.traces import notices_on_replay
from bot.runs.voting import vote


def traced(answer="close", **parts):
    return Proposal("acme/widgets#1", answer, call=Call(trace=Trace(**parts)))


def test_notices_count_prs_and_name_none():
    (notice,) = notices_on_replay([traced(unserved=[f"GET /repos/a/b/pulls/{number}/x"]) for number in (71, 72)])
    assert notice.endswith("`GET /repos/a/b/pulls/N/x` (2 PRs).")


def test_an_explanation_quotes_the_requests_and_the_writes():
    dossier = dossier_of(result_of(["close"], ["close"]).units[0], None)
    dossier.answers = [NamedAnswer("Agent", traced(requests=["GET /user"], writes=["closed"]))]
    assert explain_pr(dossier).sections[-2].quote == ["Asked:", "  GET /user", "Wrote:", "  closed"]


def test_repeats_keep_a_winners_writes_and_what_any_of_them_lacked():
    repeats = [traced("abstain", refused=["chat.test"]), traced(writes=["closed"]), traced(writes=["closed"])]
    assert vote("key", repeats).call.trace == Trace(writes=["closed"], refused=["chat.test"])
