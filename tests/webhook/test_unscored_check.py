"""The bot checks a labeller that cannot be scored as the Action does."""

import pytest
from support.server import finished
from support.unscorable import labeller_inputs
from support.workflows import QUIET


@pytest.mark.parametrize(("label", "conclusion"), [("size/XL", "success"), ("size/L", "failure")])
def test_only_changed_answers_fail(runner, github, deliver, label, conclusion):
    runner.push(**labeller_inputs(runner, "size/XL"))
    run = runner.pull_request(7, **labeller_inputs(runner, label), **QUIET).run
    deliver(*finished(run))
    assert github.check_on(run["head_sha"]).conclusion == conclusion
    assert "cannot be scored" in github.bodies(7)[-1]
