"""The bot protects `[automate]` as the Action does."""

from support.automated import inputs, propose_config, set_up, table
from support.server import finished
from support.workflows import QUIET


def test_a_pr_that_only_lowers_the_threshold_fails(runner, github, deliver):
    set_up(runner, github, table())
    propose_config(github, 7, table(0.5))
    run = runner.pull_request(7, **inputs(runner), **QUIET).run
    deliver(*finished(run))
    assert github.check_on(run["head_sha"]).conclusion == "failure"
    assert "18 of them wrongly" in github.bodies(7)[-1]
