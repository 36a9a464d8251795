"""The check and the comment that the bot keeps on each commit."""

import pytest
from support.artifacts import tamper
from support.comments import only_comment, verdicts_on
from support.github import fork
from support.server import commented, finished, payload
from support.workflows import BAD, GOOD, QUIET, TRUTHS


def test_a_repeated_delivery_leaves_one_comment_and_one_check(runner, github, deliver, propose):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    run = propose(7, BAD)
    deliver(*finished(run))
    assert github.check_on(run["head_sha"]) == ("failure", "worse")
    assert "self-reported" in only_comment(github, 7)


def test_a_push_makes_the_verdict_pending(github, deliver, propose):
    propose(7, GOOD)
    github.push_to(7)
    deliver("pull_request", payload("synchronize", pull_request=github.pulls[7]))
    assert verdicts_on(github, 7) == ["pending"]


def test_a_late_delivery_for_an_older_head_changes_nothing(runner, github, deliver, propose):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    old = propose(7, BAD)
    github.push_to(7)
    new = propose(7, GOOD)
    deliver(*finished(old))
    assert verdicts_on(github, 7) == ["unchanged"]
    assert github.check_on(new["head_sha"]) == ("success", "no real change")


def test_with_the_action_commenting_too_there_is_one_comment(runner, github, deliver):
    deliver(*finished(runner.pull_request(7, GOOD).run))
    runner.pull_request(7, GOOD)
    assert len(github.bodies(7)) == 1


def test_a_new_baseline_gives_waiting_prs_their_verdict(runner, github, deliver, propose):
    head = propose(7, BAD)["head_sha"]
    assert github.check_on(head) == ("neutral", "no baseline")
    deliver(*finished(runner.on_branch("push", GOOD).run))
    assert github.check_on(head) == ("failure", "worse")
    assert verdicts_on(github, 7) == ["regressed"]


def test_settings_come_from_the_default_branch(runner, github, propose):
    runner.push(GOOD)
    github.files |= {"paretobot.toml": 'fail-on = "never"\ntemplate = "t.j2"', "t.j2": "Ours: {{ verdict }}"}
    head = propose(7, BAD)["head_sha"]
    assert github.check_on(head).conclusion == "success"
    assert "Ours: regressed" in only_comment(github, 7)


def test_a_rerequested_check_reports_a_template_that_has_broken(github, deliver, propose):
    head = propose(7, GOOD)["head_sha"]
    github.files |= {"paretobot.toml": 'fail-on = "never"\ntemplate = "t.j2"', "t.j2": "{{ broken syntax }}"}
    deliver("check_run", payload("rerequested", check_run={"head_sha": head}))
    assert github.check_on(head) == ("failure", "error")
    assert "t.j2:1" in github.checks[0]["output"]["summary"]


def test_a_refresh_passes(runner, github, propose):
    runner.push(GOOD)
    runner.set_truth([*TRUTHS, "hold"])
    github.open_pull(7)
    github.changed[7] = [".paretobot/truth.json"]
    assert github.check_on(propose(7, GOOD)["head_sha"]) == ("success", "not comparable")


@pytest.mark.parametrize(("answers", "inputs", "title"), [(GOOD, QUIET, "error, no real change"), (BAD, {}, "worse")])
def test_a_failed_run_is_an_error_unless_its_own_gate_failed_it(runner, github, deliver, answers, inputs, title):
    runner.push(GOOD)
    run = runner.pull_request(7, answers, **inputs).run
    run["conclusion"] = "failure"
    deliver(*finished(run))
    assert github.check_on(run["head_sha"]) == ("failure", title)
    assert len(github.bodies(7)) == 1


def test_a_retargeted_pr_loses_its_verdict(runner, github, deliver, propose):
    runner.push(GOOD)
    head = propose(7, GOOD)["head_sha"]
    github.pulls[7]["base"]["ref"] = "release"
    deliver("pull_request", payload("edited", pull_request=github.pulls[7], changes={"base": {}}))
    assert github.check_on(head) == ("failure", "error")
    assert "another base" in only_comment(github, 7)


def test_merge_groups_inherit_only_the_losses_that_were_accepted(runner, github, deliver, propose):
    def enqueue(number, answers, base=None):
        run = runner.merge_group(number, answers, base, **QUIET).run
        deliver(*finished(run))
        return run["head_sha"]

    holds = ["hold"] * 9
    runner.set_truth(TRUTHS + holds)
    runner.push(GOOD + holds)
    propose(7, BAD + holds)
    propose(8, GOOD + holds)
    assert github.check_on(enqueue(7, BAD + holds)).conclusion == "failure"

    deliver(*commented(github, 7, "/paretobot accept worth it"))
    accepted = enqueue(7, BAD + holds)
    same_loss_behind_it = enqueue(8, BAD + holds, accepted)
    further_loss_behind_it = enqueue(8, BAD + ["label"] * 9, accepted)
    same_loss_alone = enqueue(8, BAD + holds)
    assert github.check_on(accepted).conclusion == "success"
    assert github.check_on(same_loss_behind_it).conclusion == "success"
    assert github.check_on(further_loss_behind_it).conclusion == "failure"
    assert github.check_on(same_loss_alone).conclusion == "failure"


def test_a_pass_against_an_unreadable_baseline_is_only_neutral(runner, github, propose):
    tamper(github, runner.push(GOOD), "result.json", dict.clear)
    github.files["paretobot.toml"] = 'fail-on = "never"'
    assert github.check_on(propose(7, BAD)["head_sha"]) == ("neutral", "not comparable")
