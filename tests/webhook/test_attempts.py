"""The bot takes a run's last attempt, though its artifact has the lower id."""

import pytest
from support.artifacts import rerun_with_a_lower_id
from support.comments import verdicts_on
from support.server import finished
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
