"""Whether a check's run may be stopped early, which is only where its gate would fail a lower score."""

from pathlib import Path
from typing import Final

from msgspec import Struct

from bot.action.events import Check, MakeBaseline
from bot.action.run import ActionRun
from bot.action.settings import Inputs, read_inputs
from bot.checks.commands.acceptance import is_accepted_by_comment
from bot.checks.config import read_branch_config
from bot.checks.refresh import is_refresh
from bot.checks.workflows import WORKFLOWS_FOLDER, read_checkout_workflows
from bot.errors import ForbiddenError, InputError
from bot.formats.agent import AgentKind, parse_agent_name
from bot.formats.config import Config
from bot.formats.result import Result
from bot.scoring.gate.early_stop import EarlyStop, plan_early_stop
from bot.storage.benchmark import read_truth
from bot.storage.config import read_config

_INPUTS_OF_THE_GATE: Final = ("stop-early", "fail-on", "baseline")


class _Gate(Struct):
    """The baseline and the base branch's settings, by which this commit will be judged."""

    baseline: Result
    config: Config


def _gate_to_stop_for(run: ActionRun, job: Check | MakeBaseline, inputs: Inputs) -> _Gate | None:
    """Only the first attempt of a PR's own run stops. A re-run is how a maintainer has the rest asked."""
    if not isinstance(job, Check) or job.pull is None or run.settings.attempt > 1:
        return None
    if inputs.stop_early == "never" or (inputs.stop_early == "auto" and inputs.fail_on == "never"):
        return None
    target = job.target
    baseline = run.find_baseline(run.agent_id, target.base_branch, target.base_sha)
    if not isinstance(baseline.found, Result):
        return None
    try:
        config = read_branch_config(run.repo, target.base_branch)
        is_excused = (
            (inputs.stop_early == "app" and config.fail_on == "never")
            or is_refresh(run.repo, target, baseline, inputs.benchmark)
            or is_accepted_by_comment(run.repo, job.pull.number, target.head_sha)
        )
    except (InputError, ForbiddenError):  # The review says what is wrong, if it matters there.
        return None
    return None if is_excused else _Gate(baseline.found, config)


def early_stop_for(run: ActionRun, job: Check | MakeBaseline) -> EarlyStop | None:
    """This is for the agent that the Action runs itself. A built-in one costs nothing."""
    inputs = run.inputs
    gate = _gate_to_stop_for(run, job, inputs) if parse_agent_name(inputs.agent).kind is AgentKind.MODEL else None
    return plan_early_stop(gate.baseline, read_truth(Path(inputs.benchmark)), gate.config) if gate else None


def _inputs_of_the_gating_step(run: ActionRun) -> Inputs | None:
    """Read the later step that will judge this agent. Return None unless the workflow's text settles how it will."""
    workflows, _ = read_checkout_workflows()
    path = f"{WORKFLOWS_FOLDER}/{run.settings.workflow_file}"
    steps = [step for workflow in workflows if workflow.path == path for step in workflow.steps]
    given = next((step.inputs for step in steps if step.inputs.get("agent-id") == run.agent_id), None)
    if given is None:
        return None
    names = [name for name in _INPUTS_OF_THE_GATE if name != "fail-on" or given.get("stop-early") != "app"]
    inputs = read_inputs({f"INPUT_{name.upper()}": str(given.get(name) or "") for name in names})
    return None if inputs.problem or inputs.baseline else inputs


def baseline_to_run_against(run: ActionRun, job: Check | MakeBaseline) -> Result | None:
    """`run --against` goes by the checkout's `scope` and `[gate]`, so those must be the base branch's."""
    inputs = _inputs_of_the_gating_step(run)
    gate = _gate_to_stop_for(run, job, inputs) if inputs else None
    if gate is None:
        return None
    own = read_config(None)
    return gate.baseline if (own.scope, own.gate) == (gate.config.scope, gate.config.gate) else None
