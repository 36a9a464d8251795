"""Which events of a PR start a workflow."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from support.builders import at, event, pull
from support.replay import session_of

from bot.replay.workflow.agent import WorkflowAgent
from bot.replay.workflow.file import read_workflow_file


def events_for(trigger, session, jobs=""):
    Path("triage.yml").write_text(f"on: {{pull_request_target: {trigger}}}{jobs}")
    agent = object.__new__(WorkflowAgent)  # Choosing events needs neither act nor a sandbox.
    agent._workflow, agent._former_defaults = read_workflow_file(Path("triage.yml")), {}
    return [SimpleNamespace(**one.payload) for one in agent.events_for(session)]


@pytest.mark.parametrize(
    ("types", "expected"), [("[opened]", ("opened", True)), ("[opened, ready_for_review]", ("ready_for_review", False))]
)
def test_a_pr_that_began_as_a_draft_starts_the_workflow_once(types, expected):
    (fired,) = events_for(f"{{types: {types}}}", session_of(pull(event("ready", 2), base_branch="main")))
    assert (fired.action, fired.pull_request["draft"]) == expected


@pytest.mark.parametrize(
    ("merged_into", "starts"),
    [
        ("master release master main main main", True),
        ("master master main master main main", False),
        ("master master master main", False),
        ("main main main", False),
    ],
)
def test_a_filter_knows_the_former_default_branch_by_todays_name(merged_into, starts):
    merged = [
        pull(number=day, base_branch=base, merged_at=at(day), closed_at=at(day))
        for day, base in enumerate(merged_into.split(), 8)
    ]
    session = session_of(pull(base_branch="master"), *merged)
    assert bool(events_for("{branches: [main]}", session)) is starts
    assert session.trace.not_started == (
        "" if starts else "the workflow's branch filter leaves out the base branch master"
    )


@pytest.mark.parametrize(("passes_text_on", "expected"), [(False, "${{ 1 }}"), (True, "$\N{WORD JOINER}{{ 1 }}")])
def test_a_prs_text_is_changed_only_where_act_would_evaluate_it(passes_text_on, expected):
    jobs = "\njobs: {one: {steps: [{run: echo A=$B >> $GITHUB_ENV}]}}" if passes_text_on else ""
    (fired,) = events_for("{}", session_of(pull(title="${{ 1 }}", base_branch="main")), jobs)
    assert fired.pull_request["title"] == expected
