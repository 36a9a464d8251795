"""The `/paretobot` commands that people write in comments."""

import pytest
from support.comments import own_comments, verdict_of, verdicts_on
from support.github import stamp
from support.server import commented, finished
from support.stopping import marked
from support.workflows import BAD, GOOD


@pytest.fixture
def regressed_head(runner, propose):
    runner.push(GOOD)
    return propose(7, BAD)["head_sha"]


def test_a_writer_can_accept_a_regression(github, deliver, regressed_head):
    deliver(*commented(github, 7, "/paretobot accept @team agreed"))
    assert github.check_on(regressed_head) == ("success", "worse")
    assert len(github.reactions) == 1
    (body,) = own_comments(github, 7)
    assert verdict_of(body) == "regressed"
    assert "`keeper` accepted this: `@\u200bteam agreed`" in body


def test_a_stranger_cannot_accept(github, deliver, regressed_head):
    deliver(*commented(github, 7, "/paretobot accept please", "stranger"))
    assert github.check_on(regressed_head).conclusion == "failure"
    assert github.reactions == set()


def test_an_acceptance_holds_for_one_head(github, deliver, propose, regressed_head):
    handled = commented(github, 7, "/paretobot accept agreed")
    deliver(*handled)
    delayed = commented(github, 7, "/paretobot accept the commit that I saw")
    github.push_to(7)
    run = propose(7, BAD)
    run["created_at"] = stamp(minutes=1)
    deliver(*handled)
    deliver(*delayed)
    assert github.check_on(run["head_sha"]).conclusion == "failure"
    assert "newer than that comment" in github.bodies(7)[-1]


def test_an_error_cannot_be_accepted(github, deliver, propose):
    head = propose(7, ["nonsense"])["head_sha"]
    deliver(*commented(github, 7, "/paretobot accept anyway"))
    assert github.check_on(head) == ("failure", "error")


def test_an_acceptance_does_not_cover_what_came_later(runner, github, deliver, propose):
    github.files["paretobot.toml"] = 'fail-on = "any"'
    head = propose(7, BAD)["head_sha"]
    deliver(*commented(github, 7, "/paretobot accept no baseline yet"))
    assert github.check_on(head).conclusion == "success"
    deliver(*finished(runner.on_branch("push", GOOD).run))
    assert github.check_on(head) == ("failure", "worse")


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("/paretobot explain #31", "- Baseline: close (right)\n- This PR: merge (wrong)"),
        ("/paretobot explain https://github.com/acme/widgets/pull/31", "**Truth: close**"),
        ("/paretobot explain @team", "`'@\u200bteam' names no PR."),
        ("/paretobot explain 999", "not among"),
        ("/Paretobot HELP", "/paretobot accept REASON"),
        ("/paretobot accept", "Give the reason"),
    ],
)
def test_a_command_that_is_delivered_twice_is_answered_once(github, deliver, regressed_head, text, reply):
    command = commented(github, 7, text)
    before = len(github.comments)
    deliver(*command)
    deliver(*command)
    assert len(github.comments) == before + 1
    assert reply in github.bodies(7)[-1]


def test_rerun_restores_a_deleted_comment(github, deliver, regressed_head):
    github.comments.clear()
    deliver(*commented(github, 7, "/paretobot rerun\r\nthanks"))
    assert verdicts_on(github, 7) == ["regressed"]


def test_a_command_must_start_the_comment(github, deliver, regressed_head):
    github.comments.clear()
    deliver(*commented(github, 7, "Try /paretobot rerun"))
    assert github.bodies(7) == ["Try /paretobot rerun"]


def test_rerun_says_how_to_have_the_rest_of_a_stopped_run_asked(runner, github, deliver):
    runner.push(GOOD)
    run = runner.pull_request(7, proposals=marked(runner, GOOD), comment="never").run
    deliver(*commented(github, 7, "/paretobot rerun"))
    [reply] = [body for body in github.bodies(7) if "cannot start a run" in body]
    assert f"gh run rerun {run['id']}" in reply
    assert github.check_on(run["head_sha"]).conclusion == "failure"
