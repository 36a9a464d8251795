"""The bot takes a run's last attempt, though its artifact has the lower id."""

import pytest
from support.artifacts import rerun_with_a_lower_id
from support.comments import verdicts_on
from support.server import commented, finished
from support.workflows import BAD, GOOD, QUIET


@pytest.mark.parametrize("gets_409", [False, True])
def test_the_last_attempt_replaces_the_check_and_the_comment(runner, github, deliver, gets_409):
    github.keeps_names_across_attempts = gets_409
    runner.push(GOOD)
    first = runner.pull_request(7, GOOD, **QUIET)
    deliver(*finished(first.run))
    deliver(*finished(rerun_with_a_lower_id(runner, first, BAD).run))
    assert github.check_on(first.run["head_sha"]).conclusion == "failure"
    assert verdicts_on(github, 7) == ["regressed"]


def test_an_acceptance_holds_when_all_jobs_are_run_again(runner, github, deliver):
    runner.push(GOOD)
    first = runner.pull_request(7, BAD, **QUIET)
    deliver(*finished(first.run))
    deliver(*commented(github, 7, "/paretobot accept agreed"))
    deliver(*finished(runner.rerun(first, BAD, all_jobs=True).run))
    assert github.check_on(first.run["head_sha"]) == ("success", "worse")
