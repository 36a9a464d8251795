"""The generated workflows, run by act against the fake GitHub. `support.act_story` names the stand-ins."""

import pytest
from support.act_story import TASKS
from support.actions import build_action
from support.offline import run_offline
from support.outside import program


@pytest.mark.slow
def test_only_a_pr_that_breaks_a_labeler_rule_makes_calls_and_gets_a_red_comment_with_the_label(tmp_path):
    program("act")
    runs = run_offline("support.act_story", tmp_path, build_action("labeler", tmp_path))
    for name, code, calls in (("push", 0, TASKS), ("fork", 0, 0), ("broken", 1, TASKS)):
        assert runs[name]["code"] == code and f" {calls} calls" in runs[name]["log"], runs[name]["log"]
    (passed,), (failed,) = runs["fork"]["comments"], runs["broken"]["comments"]
    assert "The check passes" in passed
    assert "The check fails" in failed and "`docs`" in failed, failed
