"""What the checkout says: its origin, its workflows, and the inputs that they give."""

from typing import Final

from bot.action.settings import DeclaredInputs
from bot.checks.workflows import Step, Workflow, read_checkout_workflows
from bot.doctor.findings import Finding, failure

_ONLY_WEEKLY: Final = "${{ github.event_name == 'schedule' && 'confirmed' || 'never' }}"


def read_workflows() -> tuple[list[Workflow], list[Finding]]:
    """Return the checkout's workflows, and a finding for each file that cannot be read."""
    workflows, errors = read_checkout_workflows()
    # The companion's steps have no inputs, so only the main workflow shows an Action that goes by another name.
    action_repo = next((step.uses.partition("@")[0] for step in scoring_steps(workflows)), "")
    return read_checkout_workflows(action_repo)[0], [failure("workflows", error) for error in errors]


def inputs_of(step: Step) -> dict[str, str]:
    """Return a step's inputs. GitHub ignores the case of their names, and a `run:` step gives them as variables."""
    inputs = {}
    if not step.uses:
        for name, value in step.env.items():
            if name.startswith("INPUT_"):
                inputs[name.removeprefix("INPUT_").lower().replace("_", "-")] = str(value).strip()
    return inputs | {name.lower(): str(value).strip() for name, value in step.inputs.items()}


def is_expression(value: str) -> bool:
    """Whether only a run can tell what this value is."""
    return "${{" in value


def is_companion(workflow: Workflow) -> bool:
    """Whether the workflow only relays what other runs scored."""
    events = set(workflow.triggers)
    return bool(events) and events <= {"workflow_run", "issue_comment"}


def scoring_steps(workflows: list[Workflow]) -> list[Step]:
    return [step for workflow in workflows if not is_companion(workflow) for step in workflow.steps]


def leaves_gate_to_app(step: Step) -> bool:
    """Whether the step neither fails nor comments on a PR, as `init --bot` writes it."""
    inputs = inputs_of(step)
    fails_no_pr = inputs.get("fail-on", "").lower() in ("never", _ONLY_WEEKLY)
    return fails_no_pr and inputs.get("comment", "").lower() == "never"


def benchmark_of(step: Step | None) -> str:
    given = inputs_of(step).get("benchmark") if step else None
    return given or DeclaredInputs().benchmark
