"""What a maintainer's acceptance covers."""

from support.workflows import BAD, GOOD


def test_accepting_one_agents_loss_does_not_cover_another_agent(runner):
    runner.push(GOOD, agent_id="first")
    runner.on_branch("push", GOOD, agent_id="second")
    accepted = runner.pull_request(7, BAD, agent_id="first")
    runner.issue_comment(7, "/paretobot accept the first agent's trade")
    assert runner.rerun(accepted).code == 0
    assert runner.pull_request(7, BAD, agent_id="second").code == 1
