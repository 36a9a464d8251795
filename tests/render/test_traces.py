import pytest
from support.builders import result_of

from bot.cli.shared.outcomes import render_outcome
from bot.formats.proposals import Call, Proposal
from bot.formats.trace import Trace
from bot.render.explanation import NamedAnswer, dossier_of, explain_pr
from bot.render.outcome.present import present
from bot.render.shared.context import RenderContext
from bot.render.shared.traces import notices_on_replay, trace_lines
from bot.runs.voting import vote
from bot.scoring.compare.outcome import Scored
from bot.scoring.rubric import Rubric


def traced(answer="close", **parts):
    return Proposal("acme/widgets#1", answer, call=Call(trace=Trace(**parts)))


def test_notices_count_prs_and_name_none():
    (notice,) = notices_on_replay([traced(unserved=[f"GET /repos/a/b/pulls/{number}/x"]) for number in (71, 72)])
    assert notice.endswith("`GET /repos/a/b/pulls/N/x` (2 PRs).")


def test_an_explanation_quotes_the_requests_and_the_writes():
    dossier = dossier_of(result_of(["close"], ["close"]).units[0], None, Rubric())
    dossier.answers = [NamedAnswer("Agent", traced(requests=["GET /user"], writes=["closed"]))]
    assert explain_pr(dossier).sections[-2].quote == ["Asked:", "  GET /user", "Wrote:", "  closed"]


def test_repeats_keep_a_winners_writes_and_what_any_of_them_lacked():
    repeats = [traced("abstain", refused=["chat.test"]), traced(writes=["closed"]), traced(writes=["closed"])]
    assert vote("key", repeats).call.trace == Trace(writes=["closed"], refused=["chat.test"])


def test_repeats_keep_why_a_pr_did_not_start_and_what_it_lacked():
    repeats = [traced("abstain", not_started="a draft"), traced("abstain", not_started="a draft", lacked=["body"])]
    assert vote("key", repeats).call.trace == Trace(not_started="a draft", lacked=["body"])


def test_prs_that_did_not_start_are_counted_by_cause():
    (notice,) = notices_on_replay([traced(not_started=cause) for cause in ("a draft", "a draft", "its base", "")])
    assert notice.startswith("3 PRs did not start the agent")
    assert notice.endswith("`a draft` (2 PRs), `its base` (1 PR).")


def test_a_trace_begins_with_why_the_pr_did_not_start():
    assert trace_lines(Trace(not_started="a draft"))[:2] == ["Not started:", "  a draft"]


@pytest.mark.parametrize("format_", ["text", "markdown", "html"])
def test_a_lacked_body_and_its_fix_come_before_the_score(format_):
    result = result_of(["close", "merge"], ["close", "merge"])
    result.units[0].call = Call(trace=Trace(lacked=["body"]))
    outcome, context = Scored(result), RenderContext()
    view = present(outcome, None, context)
    view.summary = "THE SUMMARY"
    text = " ".join(render_outcome(view, outcome, format_, context).split())
    assert text.index("the body of 1 PR") < text.index("rather than from an archive") < text.rindex("THE SUMMARY")
